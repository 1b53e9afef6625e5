"""Finding studies, and what is told of them."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.database import is_sqlite, newest, page_of
from lungmark.problems import Conflict
from lungmark.studies.schemas import ScannerOut, SortKey, StudyOut, WorklistQuery
from lungmark.studies.searching import matching
from lungmark.studies.tables import Assignee, ModeChoice, Patient, ReadingMode, Series, Study

_SORT_COLUMNS: dict[SortKey, sa.SQLColumnExpression[object]] = {
    "date": Study.acquired_at,
    # It starts with the name, without case or accents; where there is no name, with the id.
    "patient": sa.func.substr(Study.search_text, sa.text("1"), sa.text("100")),
    "accession": Study.accession,
    "status": Series.status,
    "read_state": Study.read_state,
    "disagreement": Series.disagreement,
}


def list_studies(db: Session, user_id: int, wanted: WorklistQuery) -> tuple[Sequence[Study], int]:
    query, study_id = sa.select(Study).where(matching(db, wanted.q)), Study.id
    if wanted.status or wanted.sort in ("status", "disagreement"):
        query = query.join(Series, (Series.study_id == Study.id) & Series.is_primary)
        # The same number, but the one that the indexes of series end in.
        study_id = Series.study_id if wanted.sort in ("received", "status", "disagreement") else study_id
    if wanted.status:
        query = query.where(Series.status == wanted.status)
    if wanted.read_state:
        is_chosen = Study.read_state == wanted.read_state
        # SQLite takes any such test to leave few rows, and would sort half the archive.
        is_hinted = is_sqlite(db) and wanted.sort == "disagreement"
        query = query.where(sa.func.likely(is_chosen) if is_hinted else is_chosen)
    if wanted.mine:
        query = query.where(awaits(user_id))
    direction = sa.asc if wanted.order == "asc" else sa.desc
    if wanted.sort in _SORT_COLUMNS:
        first = direction(_SORT_COLUMNS[wanted.sort])
        # Where there are no nulls, asking for them last only keeps PostgreSQL from its index.
        query = query.order_by(first.nulls_last() if wanted.sort in ("date", "disagreement") else first)
    return page_of(db, query.order_by(direction(study_id)), wanted.limit, wanted.offset, wanted.count_to)


def patients_matching(db: Session, text: str) -> sa.Select[Patient]:
    with_a_match = Patient.id.in_(sa.select(Study.patient_pk).where(matching(db, text)))
    return sa.select(Patient).where(with_a_match).order_by(Patient.id.desc())


def awaits(user_id: int) -> sa.ColumnElement[bool]:
    """Whether a study is assigned to this reader, who has yet to sign it."""
    return Study.id.in_(sa.select(Assignee.study_id).filter_by(user_id=user_id, signed=False))


def studies_named(db: Session, accession: str, uid: str) -> Sequence[int]:
    """The ids of at most two, which is enough to tell whether a link is ambiguous."""
    wanted = [
        column == text for column, text in ((Study.accession, accession), (Study.study_uid, uid)) if text
    ]
    return db.scalars(sa.select(Study.id).where(*wanted).limit(2)).all() if wanted else []


def scanners(db: Session) -> list[ScannerOut]:
    query = sa.select(Series.scanner, sa.func.count()).where(Series.retired_at.is_(None))
    rows = db.execute(query.group_by(Series.scanner).order_by(Series.scanner))
    return [ScannerOut(name=name, series=count) for name, count in rows]


def reading_mode(db: Session) -> ReadingMode:
    choice = newest(db, ModeChoice)
    return choice.mode if choice else ReadingMode.CONCURRENT


def require_concurrent_reading(db: Session) -> None:
    if reading_mode(db) is ReadingMode.SECOND_READER:
        raise Conflict(
            "This order would hint at the findings. In second-reader mode, an admin assigns from it."
        )


def describe(db: Session, studies: Iterable[Study]) -> list[StudyOut]:
    described = [StudyOut.model_validate(study) for study in studies]
    # Even how many there are would steer a reader's own pass.
    for study in described if reading_mode(db) is ReadingMode.SECOND_READER else ():
        study.finding_count = None
        for series in study.series:
            series.finding_count = None
    return described
