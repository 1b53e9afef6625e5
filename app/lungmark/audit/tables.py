from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from lungmark.core.database import LASTING_IDS, Record


class Act(StrEnum):
    SAW = "saw"
    CHANGED = "changed"
    EXPORTED = "exported"
    DELETED = "deleted"
    SIGNED_IN = "signed_in"
    REFUSED = "refused"


class AuditEntry(Record):
    """The database refuses to change or delete one.

    It outlives its patient, so it holds no identifier: `patient_code` is a keyed hash of their id.
    """

    __tablename__ = "audit_entries"
    __table_args__ = (sa.Index(None, "user_id", "created_at"), LASTING_IDS)

    user_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id"))
    address: Mapped[str]
    act: Mapped[Act]
    what: Mapped[str]
    study_id: Mapped[int | None] = mapped_column(index=True)
    patient_pk: Mapped[int | None]
    patient_code: Mapped[str | None] = mapped_column(index=True)
