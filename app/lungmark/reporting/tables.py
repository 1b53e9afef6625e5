from datetime import date, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lungmark.accounts.service import User
from lungmark.core.database import LASTING_IDS, Record, Table, owned_by
from lungmark.studies.service import Study


class Stage(StrEnum):
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"


class Registration(Record):
    """Of a series to an earlier one of the same patient. The alignment itself is a blob."""

    __tablename__ = "registrations"
    __table_args__ = (sa.UniqueConstraint("series_id", "prior_series_id"), LASTING_IDS)

    series_id: Mapped[int] = mapped_column(owned_by("series.id"))
    prior_series_id: Mapped[int] = mapped_column(owned_by("series.id"))
    stage: Mapped[Stage] = mapped_column(default=Stage.WAITING)


class Worksheet(Table):
    """What a reader has answered for a read's report, and by mark what they have measured on a prior."""

    __tablename__ = "worksheets"

    read_id: Mapped[int] = mapped_column(owned_by("reads.id"), primary_key=True)
    answers: Mapped[dict[str, Any]] = mapped_column(sa.JSON)
    on_priors: Mapped[dict[str, Any]] = mapped_column(sa.JSON)


class FollowUp(Record):
    """What a signed report recommends."""

    __tablename__ = "follow_ups"

    read_id: Mapped[int] = mapped_column(owned_by("reads.id"), unique=True)
    study_id: Mapped[int] = mapped_column(owned_by("studies.id"), index=True)
    category: Mapped[str | None]
    recommendation: Mapped[str]
    due_on: Mapped[date] = mapped_column(index=True)
    overdue_on: Mapped[date]
    optional: Mapped[bool]
    work_up: Mapped[bool]
    closed_at: Mapped[datetime | None]
    closed_by_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id"))
    outcome: Mapped[str | None]
    reason: Mapped[str | None]

    study: Mapped[Study] = relationship(lazy="selectin")
    closed_by: Mapped[User | None] = relationship(lazy="joined")
