from datetime import date, datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from lungmark.accounts.service import User
from lungmark.audit.service import Subject
from lungmark.core.database import LASTING_IDS, Record, Table, owned_by
from lungmark.imaging.dicom import PatientInfo
from lungmark.imaging.geometry import Geometry


class Status(StrEnum):
    """Where a series is in analysis. The last three are final, but for a retry."""

    QUEUED = "queued"
    ANALYSING = "analysing"
    ANALYSED = "analysed"
    NOT_ANALYSED = "not_analysed"
    FAILED = "failed"


class ReadState(StrEnum):
    """How far the furthest read of a study has come."""

    UNREAD = "unread"
    DRAFT = "draft"
    SIGNED = "signed"


class ReadingMode(StrEnum):
    """Whether readers get the findings at once, or only after their own pass."""

    CONCURRENT = "concurrent"
    SECOND_READER = "second_reader"


class ModeChoice(Record):
    """The latest holds for the whole site."""

    __tablename__ = "mode_choices"

    mode: Mapped[ReadingMode]


class Patient(Record):
    """`identity` hashes id, issuer, name and birth date, so two people who share an id stay apart."""

    __tablename__ = "patients"

    identity: Mapped[str] = mapped_column(unique=True)
    patient_id: Mapped[str] = mapped_column(index=True)
    issuer: Mapped[str]
    name: Mapped[str]
    birth_date: Mapped[date | None]
    sex: Mapped[str]
    merged_into_pk: Mapped[int | None] = mapped_column(sa.ForeignKey("patients.id"))

    merged_into: Mapped["Patient | None"] = relationship(remote_side="Patient.id")

    @property
    def info(self) -> PatientInfo:
        return PatientInfo(self.patient_id, self.issuer, self.name, self.birth_date, self.sex)

    @property
    def person(self) -> "Patient":
        """The one under whom studies with this identity are filed."""
        return self.merged_into.person if self.merged_into else self


class Study(Record):
    __tablename__ = "studies"
    __table_args__ = (sa.Index(None, "read_state", "id"), LASTING_IDS)

    patient_pk: Mapped[int] = mapped_column(owned_by("patients.id"), index=True)
    study_uid: Mapped[str] = mapped_column(unique=True)
    accession: Mapped[str] = mapped_column(index=True)
    description: Mapped[str]
    # The scanner's wall clock: DICOM seldom says in which time zone.
    acquired_at: Mapped[datetime | None] = mapped_column(sa.DateTime, index=True)
    synthetic: Mapped[bool] = mapped_column(index=True)
    read_state: Mapped[ReadState] = mapped_column(default=ReadState.UNREAD)
    search_text: Mapped[str]
    blind: Mapped[bool] = mapped_column(default=False)
    opened: Mapped[bool] = mapped_column(server_default=sa.false())
    # Fetched unasked, to compare a later exam with. It waits for no reader.
    is_prior: Mapped[bool] = mapped_column(server_default=sa.false())
    # Its signed report has not seen what is now known of earlier exams.
    late_prior: Mapped[bool] = mapped_column(server_default=sa.false())
    # Whom its files name, where an admin has filed it under someone else.
    sent_as_pk: Mapped[int | None] = mapped_column(sa.ForeignKey("patients.id"))

    patient: Mapped[Patient] = relationship(foreign_keys=patient_pk, lazy="joined", innerjoin=True)
    sent_as: Mapped[Patient | None] = relationship(foreign_keys=sent_as_pk, lazy="joined")
    series: Mapped[list["Series"]] = relationship(
        primaryjoin="and_(Series.study_id == Study.id, Series.retired_at.is_(None))",
        order_by="Series.number, Series.id",
        lazy="selectin",
        viewonly=True,
    )
    assignees: Mapped[list["Assignee"]] = relationship(
        lazy="selectin", cascade="all, delete-orphan", order_by="Assignee.user_id"
    )

    @property
    def as_sent(self) -> Patient:
        """As the PACS knows it."""
        return self.sent_as or self.patient

    @hybrid_property
    def is_blinded(self) -> bool:
        """While it is, no read of it is shown to anyone but its reader."""
        return self.blind and not all(assignee.signed for assignee in self.assignees)

    @is_blinded.inplace.expression
    @classmethod
    def _is_blinded(cls) -> sa.ColumnElement[bool]:
        return cls.blind & cls.assignees.any(~Assignee.signed)

    @property
    def as_subject(self) -> Subject:
        return Subject(self.patient.id, self.patient.patient_id, self.id)

    @property
    def primary(self) -> "Series":
        """The series that opens first, and whose status is the study's."""
        return next(series for series in self.series if series.is_primary)


class Assignee(Table):
    __tablename__ = "assignees"

    study_id: Mapped[int] = mapped_column(owned_by("studies.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(sa.ForeignKey("users.id"), primary_key=True, index=True)
    signed: Mapped[bool]

    user: Mapped[User] = relationship(lazy="joined")


class Series(Record):
    """One volume. Its pixels never change: late slices make a new row, and retire this one."""

    __tablename__ = "series"
    __table_args__ = (sa.Index(None, "status", "study_id"), LASTING_IDS)

    study_id: Mapped[int] = mapped_column(owned_by("studies.id"), index=True)
    series_uid: Mapped[str] = mapped_column(index=True)
    acquisition: Mapped[str]
    number: Mapped[int | None] = mapped_column(sa.BigInteger)
    description: Mapped[str]
    manufacturer: Mapped[str] = mapped_column(sa.String)
    model: Mapped[str] = mapped_column(sa.String)
    scanner: Mapped[str] = column_property(
        sa.func.coalesce(sa.func.nullif(sa.func.trim(manufacturer + " " + model), ""), "Unknown")
    )
    kernel: Mapped[str]
    thickness_mm: Mapped[float | None]
    reformatted: Mapped[bool]
    warnings: Mapped[list[str]] = mapped_column(sa.JSON)

    shape: Mapped[list[int]] = mapped_column(sa.JSON)
    spacing_mm: Mapped[list[float]] = mapped_column(sa.JSON)
    origin_mm: Mapped[list[float]] = mapped_column(sa.JSON)
    filled_slices: Mapped[list[int]] = mapped_column(sa.JSON)
    hu_sha256: Mapped[str]
    folder: Mapped[str]
    slice_offsets: Mapped[list[int]] = mapped_column(sa.JSON, deferred=True)

    is_primary: Mapped[bool] = mapped_column(default=False)
    retired_at: Mapped[datetime | None]
    # Arrived after a read of its study was signed, and in no signed read yet.
    late: Mapped[bool] = mapped_column(default=False)
    lung_volume_ml: Mapped[float | None]
    limitations: Mapped[list[str]] = mapped_column(sa.JSON, default=list)
    lacks_some_lung: Mapped[bool] = mapped_column(server_default=sa.false())
    status: Mapped[Status] = mapped_column(default=Status.QUEUED)
    status_reason: Mapped[str | None]
    finding_count: Mapped[int | None]
    # Another model has become active. The findings of the last one stay on show until it is scored again.
    stale: Mapped[bool] = mapped_column(server_default=sa.false(), index=True)
    # The id of the model whose findings it shows.
    scored_by: Mapped[int | None]
    disagreement: Mapped[float | None]
    pixels_back_at: Mapped[datetime | None]
    # With them went the original files. Sending those again brings both back.
    pixels_dropped_at: Mapped[datetime | None]

    study: Mapped[Study] = relationship()

    @property
    def slice_mm(self) -> float:
        return round(max(self.spacing_mm[0], self.thickness_mm or 0), 3)

    @property
    def geometry(self) -> Geometry:
        (slices, rows, columns), (dz, dy, dx), (x, y, z) = self.shape, self.spacing_mm, self.origin_mm
        return Geometry((slices, rows, columns), (dz, dy, dx), (x, y, z))


class Original(Table):
    """A file as it was received."""

    __tablename__ = "originals"

    study_id: Mapped[int] = mapped_column(owned_by("studies.id"), primary_key=True)
    series_uid: Mapped[str] = mapped_column(primary_key=True)
    sop_uid: Mapped[str] = mapped_column(primary_key=True)
    sha256: Mapped[str]


class Erasure(Record):
    """An order to remove blobs. It is kept when done, so that an import can tell that there has been one."""

    __tablename__ = "erasures"

    folder: Mapped[str] = mapped_column(index=True)
    only_pixels: Mapped[bool]
    done: Mapped[bool] = mapped_column(default=False)
