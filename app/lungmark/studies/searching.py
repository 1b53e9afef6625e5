"""Finding studies by any part of a name, id, accession number or description."""

import unicodedata

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.database import is_sqlite
from lungmark.studies.tables import Study

_INDEXED_FROM_LETTERS = 3
# With more matches than this, going through the studies soon fills a page.
_FEW = 500
_INDEX = sa.table("study_search", sa.column("rowid"), sa.column("search_text"))


def search_words(text: str) -> list[str]:
    """Folded so that "jerome buc" finds "Buc^Jérôme"."""
    letters = (c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return "".join(" " if c in "^=,\0" else c for c in letters).split()


def matching(db: Session, text: str) -> sa.ColumnElement[bool]:
    if not (words := search_words(text)):
        return sa.true()
    # A UID matches only whole: its long runs of digits hold most short ids by chance.
    if named := db.scalar(sa.select(Study.id).filter_by(study_uid=text.strip())):
        return Study.id == named
    holds_all = sa.and_(*(Study.search_text.contains(word, autoescape=True) for word in words))
    indexed = [word for word in words if len(word) >= _INDEXED_FROM_LETTERS]
    if indexed and is_sqlite(db):
        # PostgreSQL turns to its own index of trigrams unasked.
        phrases = " ".join('"' + word.replace('"', '""') + '"' for word in indexed)
        query = sa.select(_INDEX.c.rowid).where(_INDEX.c.search_text.match(phrases))
        if len(found := db.scalars(query.limit(_FEW)).all()) < _FEW:
            return Study.id.in_(found) & holds_all
    return holds_all


def forget_deleted(db: Session) -> None:
    """SQLite's index keeps the words of deleted rows until it is merged."""
    if is_sqlite(db):
        db.execute(sa.text("INSERT INTO study_search (study_search) VALUES ('optimize')"))
