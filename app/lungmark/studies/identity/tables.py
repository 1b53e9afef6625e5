from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lungmark.accounts.service import User
from lungmark.core.database import Record, owned_by
from lungmark.studies.tables import Patient, Study


class Act(StrEnum):
    MERGED = "merged"
    SPLIT = "split"
    CORRECTED = "corrected"
    DECLINED = "declined"


class Correction(Record):
    """A stored study came again, as another patient's. `files` are its new images' checksums, by UID."""

    __tablename__ = "corrections"

    study_id: Mapped[int] = mapped_column(owned_by("studies.id"), index=True)
    claimed_pk: Mapped[int] = mapped_column(owned_by("patients.id"))
    files: Mapped[dict[str, str]] = mapped_column(sa.JSON)
    accepted: Mapped[bool | None]

    study: Mapped[Study] = relationship(lazy="selectin")
    claimed: Mapped[Patient] = relationship(lazy="joined")

    @property
    def new_images(self) -> int:
        return len(self.files)


class IdentityChange(Record):
    """The audit trail, which is only ever added to. A patient's name, id and birth date never change."""

    __tablename__ = "identity_changes"

    act: Mapped[Act]
    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id"))
    reason: Mapped[str]
    before_pk: Mapped[int] = mapped_column(sa.ForeignKey("patients.id"))
    after_pk: Mapped[int] = mapped_column(sa.ForeignKey("patients.id"))
    study_ids: Mapped[list[int]] = mapped_column(sa.JSON)

    user: Mapped[User] = relationship(lazy="joined")
    before: Mapped[Patient] = relationship(foreign_keys=before_pk, lazy="joined")
    after: Mapped[Patient] = relationship(foreign_keys=after_pk, lazy="joined")
