"""The secret from which a site derives pseudonyms and the UIDs of its results. A migration makes it."""

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, Session, mapped_column

from lungmark.core.database import Table


class SiteKey(Table):
    __tablename__ = "site_key"

    secret: Mapped[str] = mapped_column(primary_key=True)


def site_key(db: Session) -> bytes:
    return bytes.fromhex(db.scalars(sa.select(SiteKey.secret)).one())
