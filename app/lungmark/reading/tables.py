from datetime import datetime
from enum import StrEnum
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, attribute_keyed_dict, mapped_column, relationship

from lungmark.core.database import LASTING_IDS, Record, Table, now, owned_by
from lungmark.imaging.nodules.density import NoduleType
from lungmark.imaging.nodules.lobes import Lobe
from lungmark.imaging.sphere import Sphere
from lungmark.studies.service import Series


class Decision(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    NOT_REPORTED = "not_reported"


class RejectReason(StrEnum):
    VESSEL = "vessel"
    SCAR = "scar"
    BONE = "bone"
    AIRWAY = "airway"
    ARTEFACT = "artefact"


class Calcification(StrEnum):
    NONE = "none"
    COMPLETE = "complete"
    CENTRAL = "central"
    POPCORN = "popcorn"
    CONCENTRIC = "concentric"
    OTHER = "other"


_OPTIONAL_JSON = sa.JSON(none_as_null=True)


class Coverage(Table):
    """A series that the reader has opened, and the analysis that they were shown on it."""

    __tablename__ = "coverage"

    read_id: Mapped[int] = mapped_column(owned_by("reads.id"), primary_key=True)
    series_id: Mapped[int] = mapped_column(owned_by("series.id"), primary_key=True)
    analysis_id: Mapped[int | None] = mapped_column(sa.ForeignKey("analyses.id"))


class Mark(Table):
    """A nodule in patient millimetres (LPS). The client chooses `key`, so saving twice makes one mark."""

    __tablename__ = "marks"

    read_id: Mapped[int] = mapped_column(owned_by("reads.id"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    series_id: Mapped[int] = mapped_column(owned_by("series.id"))
    acquisition: Mapped[str]
    x_mm: Mapped[float]
    y_mm: Mapped[float]
    z_mm: Mapped[float]
    diameter_mm: Mapped[float]
    outline: Mapped[dict[str, Any] | None] = mapped_column(_OPTIONAL_JSON)
    measurements: Mapped[dict[str, Any] | None] = mapped_column(_OPTIONAL_JSON)

    type: Mapped[NoduleType | None]
    lobe: Mapped[Lobe | None]
    calcification: Mapped[Calcification | None]
    spiculated: Mapped[bool | None]
    comment: Mapped[str | None]

    @property
    def sphere(self) -> Sphere:
        return Sphere((self.x_mm, self.y_mm, self.z_mm), self.diameter_mm)

    def placed(self, series: Series, sphere: Sphere) -> Self:
        """Moved there, as a plain ball."""
        self.series_id, self.acquisition, self.diameter_mm = series.id, series.acquisition, sphere.diameter_mm
        self.x_mm, self.y_mm, self.z_mm = sphere.centre_mm
        self.outline = self.measurements = None
        return self


class Verdict(Table):
    __tablename__ = "verdicts"

    read_id: Mapped[int] = mapped_column(owned_by("reads.id"), primary_key=True)
    finding_id: Mapped[int] = mapped_column(owned_by("findings.id"), primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    decision: Mapped[Decision]
    reason: Mapped[RejectReason | None]


class Edit(Record):
    """A change that was applied: from which window, the revision that it led to, and what takes it back."""

    __tablename__ = "edits"
    __table_args__ = (sa.UniqueConstraint("read_id", "change_id"), LASTING_IDS)

    read_id: Mapped[int] = mapped_column(owned_by("reads.id"))
    change_id: Mapped[str | None]
    window: Mapped[str | None]
    revision: Mapped[int]
    undo: Mapped[dict[str, Any]] = mapped_column(sa.JSON)


_OWNED = "all, delete-orphan"


class Read(Record):
    """One radiologist's work on one study. `revision` counts its changes, and is 0 after a mere look.

    `complete` is set by signing, unless the reader signs that there are more nodules than they marked.
    A signed read never changes: an amendment is a copy, which supersedes it once signed in turn.
    A `consensus` belongs to the study, and bears the name of whoever signs it.
    """

    __tablename__ = "reads"

    study_id: Mapped[int] = mapped_column(owned_by("studies.id"), index=True)
    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id"))
    revision: Mapped[int] = mapped_column(default=0)
    signed_at: Mapped[datetime | None]
    complete: Mapped[bool] = mapped_column(default=False)
    consensus: Mapped[bool] = mapped_column(default=False)
    amends_id: Mapped[int | None] = mapped_column(owned_by("reads.id"), unique=True)
    amendment_reason: Mapped[str | None]
    superseded: Mapped[bool] = mapped_column(default=False)
    findings_withheld: Mapped[bool] = mapped_column(default=False)
    # In second-reader mode: the marks as they were before the findings were shown.
    own_marks: Mapped[dict[str, Any] | None] = mapped_column(_OPTIONAL_JSON)
    # As it was signed. Imported marks have none.
    report: Mapped[dict[str, Any] | None] = mapped_column(_OPTIONAL_JSON, deferred=True)

    coverage: Mapped[dict[int, Coverage]] = relationship(
        collection_class=attribute_keyed_dict("series_id"), cascade=_OWNED
    )
    marks: Mapped[dict[str, Mark]] = relationship(
        collection_class=attribute_keyed_dict("key"), cascade=_OWNED, order_by=Mark.created_at
    )
    verdicts: Mapped[dict[int, Verdict]] = relationship(
        collection_class=attribute_keyed_dict("finding_id"), cascade=_OWNED
    )
