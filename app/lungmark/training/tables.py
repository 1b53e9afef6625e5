from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lungmark.core.database import Record, Table, owned_by
from lungmark.detect.learners import Learner
from lungmark.detect.profiles import Profile
from lungmark.detect.verdicts import Verdict


class RunStatus(StrEnum):
    """The last three are final."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Assignment(Table):
    """Whether a patient is for training or held out. It is settled when a run first meets them, for good."""

    __tablename__ = "assignments"

    patient_pk: Mapped[int] = mapped_column(owned_by("patients.id"), primary_key=True)
    held_out: Mapped[bool]
    had_marks: Mapped[bool]
    synthetic: Mapped[bool]


class RunSeries(Table):
    """A series in a run, with its reads as they stood when the run was requested."""

    __tablename__ = "run_series"

    run_id: Mapped[int] = mapped_column(owned_by("training_runs.id"), primary_key=True)
    series_id: Mapped[int] = mapped_column(owned_by("series.id"), primary_key=True)
    held_out: Mapped[bool]
    opinions: Mapped[list[dict[str, Any]]] = mapped_column(sa.JSON)


class TrainingRun(Record):
    """It trains a model and compares it with the active one; or, given a model, only compares."""

    __tablename__ = "training_runs"

    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id"))
    profile: Mapped[Profile]
    learner: Mapped[Learner]
    learner_reason: Mapped[str]
    seed: Mapped[int]
    fine_tune: Mapped[bool] = mapped_column(server_default=sa.false())
    studies: Mapped[dict[str, Any]] = mapped_column(sa.JSON, server_default="{}")
    synthetic: Mapped[bool]
    status: Mapped[RunStatus] = mapped_column(default=RunStatus.QUEUED)
    progress: Mapped[float] = mapped_column(default=0)
    message: Mapped[str] = mapped_column(default="Waiting for a worker")
    finished_at: Mapped[datetime | None]
    model_id: Mapped[int | None] = mapped_column(sa.ForeignKey("models.id"))

    series: Mapped[list[RunSeries]] = relationship(order_by=RunSeries.series_id)

    @property
    def is_over(self) -> bool:
        return self.status not in (RunStatus.QUEUED, RunStatus.RUNNING)


class Comparison(Record):
    """The JSON columns hold the dataclasses of `detect.figures`."""

    __tablename__ = "comparisons"

    run_id: Mapped[int] = mapped_column(sa.ForeignKey("training_runs.id"), unique=True)
    model_id: Mapped[int] = mapped_column(sa.ForeignKey("models.id"), index=True)
    active_id: Mapped[int] = mapped_column(sa.ForeignKey("models.id"))
    synthetic: Mapped[bool]
    verdict: Mapped[Verdict]
    reason: Mapped[str]
    candidate: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))
    active: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))
    differences: Mapped[dict[str, Any] | None] = mapped_column(sa.JSON(none_as_null=True))


class Promotion(Record):
    """It has no user if it was automatic, and an `override` if the comparison did not allow it."""

    __tablename__ = "promotions"

    model_id: Mapped[int] = mapped_column(sa.ForeignKey("models.id"))
    replaced_id: Mapped[int] = mapped_column(sa.ForeignKey("models.id"))
    user_id: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id"))
    comparison_id: Mapped[int | None] = mapped_column(sa.ForeignKey("comparisons.id"))
    override: Mapped[str | None]
    rolled_back_at: Mapped[datetime | None]
    rolled_back_by: Mapped[int | None] = mapped_column(sa.ForeignKey("users.id"))


class PolicyChoice(Record):
    """The latest holds for the whole site."""

    __tablename__ = "policy_choices"

    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id"))
    policy: Mapped[dict[str, Any]] = mapped_column(sa.JSON)
