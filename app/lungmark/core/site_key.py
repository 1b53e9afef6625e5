"""The secret from which a site derives pseudonyms and the UIDs of its results. A migration makes it."""

import hashlib

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, Session, mapped_column

from lungmark.core.blobs import Blobs
from lungmark.core.database import Table
from lungmark.problems import Invalid, Unavailable

STAMP_KEY = "site"


class SiteKey(Table):
    __tablename__ = "site_key"

    secret: Mapped[str] = mapped_column(primary_key=True)
    has_stamped: Mapped[bool] = mapped_column(server_default=sa.false())


def site_key(db: Session) -> bytes:
    return bytes.fromhex(db.scalars(sa.select(SiteKey.secret)).one())


def derived(db: Session, purpose: str) -> str:
    return hashlib.blake2b(purpose.encode(), key=site_key(db), digest_size=32).hexdigest()


def stamp(db: Session) -> bytes:
    """What a store holds to show whose it is."""
    return derived(db, "store").encode()


def stamp_on(blobs: Blobs) -> bytes | None:
    try:
        return blobs.get(STAMP_KEY)
    except FileNotFoundError:
        return None


def pair(db: Session, blobs: Blobs) -> None:
    """A process with the right database and the wrong store would put images where no other finds them."""
    row, where = db.scalars(sa.select(SiteKey)).one(), "LUNGMARK_S3_URL, or without it LUNGMARK_DATA_DIR"
    try:
        found = stamp_on(blobs)
        if found is None and not row.has_stamped:
            blobs.put(STAMP_KEY, found := stamp(db))
    except (Unavailable, FileNotFoundError) as error:
        raise Invalid(
            f"The store cannot be used. Check that it is up and has the bucket, and check {where}, "
            f"and the other LUNGMARK_S3_ settings. ({str(error.__cause__ or error).splitlines()[0][:300]})"
        ) from error
    if found != stamp(db):
        raise Invalid(
            f"The store ({where}) is not the one that belongs to the database (LUNGMARK_DATABASE_URL). "
            "Give every process of a site the same of both."
        )
    row.has_stamped = True
