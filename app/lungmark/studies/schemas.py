from datetime import date, datetime
from typing import Literal, Self

from pydantic import AliasPath, Field

from lungmark.core.api import MAX_ID, Input, Output, Paging
from lungmark.problems import Invalid
from lungmark.studies.tables import ReadingMode, ReadState, Status

SortKey = Literal["received", "date", "patient", "accession", "status", "read_state", "disagreement"]


class WorklistQuery(Paging):
    q: str = Field("", max_length=200, description="Words in the name, id, accession, description or UID.")
    status: Status | None = None
    read_state: ReadState | None = None
    mine: bool = Field(False, description="Only those assigned to you that you have not signed.")
    sort: SortKey = Field("received", description="`disagreement`, of unread studies, is what to mark next.")
    order: Literal["asc", "desc"] = "desc"
    count_to: int | None = Field(None, ge=1, le=MAX_ID, description="`total` stops here, which is quicker.")


class Mode(Input):
    mode: ReadingMode


class AssigneeOut(Output):
    user_id: int
    name: str = Field(validation_alias=AliasPath("user", "name"))
    signed: bool


class PatientOut(Output):
    id: int
    patient_id: str
    issuer: str
    name: str
    birth_date: date | None
    sex: str


class SeriesOut(Output):
    id: int
    series_uid: str
    acquisition: str = Field(description="Series with the same value share their marks.")
    number: int | None
    description: str
    thickness_mm: float | None
    shape: list[int] = Field(description="(z, y, x)")
    spacing_mm: list[float] = Field(description="(z, y, x)")
    origin_mm: list[float] = Field(description="(x, y, z) of the first voxel's centre, LPS")
    filled_slices: list[int] = Field(description="Slices that were missing, and are interpolated.")
    hu_sha256: str
    warnings: list[str]
    is_primary: bool
    late: bool = Field(
        description="It, or slices of it, arrived after signing, and no signed read covers it."
    )
    pixels_dropped_at: datetime | None = Field(description="When retention removed its images.")
    limitations: list[str] = Field(description="Why the analysis may have missed nodules.")
    status: Status
    status_reason: str | None
    finding_count: int | None = Field(description="Null until analysed, and in second-reader mode.")


class StudyOut(Output):
    """`status`, `status_reason`, `limitations` and `finding_count` are those of the primary series."""

    id: int
    study_uid: str
    patient: PatientOut
    accession: str
    description: str
    acquired_at: datetime | None
    created_at: datetime
    synthetic: bool
    is_prior: bool = Field(description="Fetched automatically, as an earlier exam of the patient.")
    late_prior: bool = Field(description="Earlier exams have changed since its report was signed.")
    sent_as: PatientOut | None = Field(description="Whom its files name, if an admin has refiled it.")
    read_state: ReadState
    assignees: list[AssigneeOut]
    blind: bool
    is_blinded: bool = Field(description="Reads are withheld, until every assignee has signed.")
    status: Status = Field(validation_alias=AliasPath("primary", "status"))
    status_reason: str | None = Field(validation_alias=AliasPath("primary", "status_reason"))
    finding_count: int | None = Field(validation_alias=AliasPath("primary", "finding_count"))
    limitations: list[str] = Field(validation_alias=AliasPath("primary", "limitations"))
    series: list[SeriesOut]


class ScannerOut(Output):
    name: str
    series: int


class SkippedOut(Output):
    what: str
    reason: str


class ImportResult(Output):
    items: list[StudyOut] = Field(description="The studies in the upload, new or already stored.")
    new_series: int = Field(description="How many series were added or completed.")
    skipped: list[SkippedOut]

    def or_refusal(self) -> Self:
        """An import in which nothing could be used is a failure, which still names each file."""
        if self.items:
            return self
        causes = "".join(f" {each.what}: {each.reason}" for each in self.skipped[:3])
        raise Invalid(f"No CT series could be imported.{causes}", skipped=self.model_dump()["skipped"])
