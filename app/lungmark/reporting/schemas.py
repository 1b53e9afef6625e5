from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AliasPath, Field, StringConstraints, model_validator

from lungmark.core.api import Input, Output, Paging, RowId
from lungmark.guidelines.cases import Category, CystChange, Form, Guideline
from lungmark.guidelines.lung_rads import Hindrance
from lungmark.imaging.sphere import Point
from lungmark.reading.service import MAX_MARKS, MarkKey, Signature
from lungmark.reporting.tables import Stage
from lungmark.reports.contents import Facts, Nodule, Report
from lungmark.reports.wording import Wording
from lungmark.studies.service import PatientOut, StudyOut

Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
NoduleId = Annotated[str, StringConstraints(max_length=100)]


class Same(Input):
    """The mark is this nodule of an earlier exam."""

    verdict: Literal["same"]
    nodule_id: NoduleId


class Unlinked(Input):
    verdict: Literal["unlinked"]


class Unseen(Input):
    """The prior does not have it, which makes it new; or does not show the place."""

    verdict: Literal["absent", "not_shown"]
    series_id: RowId


class Present(Input):
    """It is on the prior, at this point, and is measured there unless a diameter is given."""

    verdict: Literal["present"]
    series_id: RowId
    point_mm: Point
    diameter_mm: float | None = Field(None, ge=1, le=200)


class NoduleAnswers(Input):
    on_prior: Annotated[Same | Unlinked | Unseen | Present, Field(discriminator="verdict")] | None = None
    form: Form | None = None
    solid_mm: float | None = Field(None, ge=0, le=200, description="In place of the measured solid part.")
    added_signs: bool | None = None
    slow_growth: bool | None = None
    cyst_change: CystChange | None = None
    assigned: Category | None = Field(None, description="Used only where no row of Lung-RADS fits.")


class Override(Input):
    reason: Sentence
    category: Category | None = None
    recommendation: Sentence | None = Field(None, description="That of the category, unless given.")
    months: int | None = Field(None, ge=0, le=120, description="Until the next scan; 0 is a work-up now.")
    marks_mm: dict[MarkKey, float] = Field(
        {}, max_length=MAX_MARKS, description="Set by the server: the marks that it was given for."
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.category and not self.recommendation:
            raise ValueError("give a category, a recommendation or both")
        return self


class Answers(Input, Facts):
    """Null takes an answer back, and what is not named stays. `nodules` are by a mark's key."""

    guideline: Guideline | None = None
    hindrance: Hindrance | None = Field(None, description="What makes it Lung-RADS 0.")
    other_finding: Sentence | None = Field(
        None, description="Significant, and no lung cancer: the modifier S."
    )
    text: str | None = Field(None, max_length=20_000)
    override: Override | None = None
    nodules: dict[MarkKey, NoduleAnswers] = Field({}, max_length=MAX_MARKS)
    unmatched: dict[NoduleId, Literal["gone", "not_shown"] | None] = Field(
        {}, max_length=MAX_MARKS, description="Of each earlier nodule that has no mark."
    )


class Question(Output):
    """`name` is that of an answer, or of a mark's description."""

    name: str
    text: str
    nodule_id: str | None = None


class Place(Output):
    """Where a nodule is, or is expected, on this exam and a prior. Null until they are aligned."""

    point_mm: Point | None
    series_id: int
    prior_point_mm: Point | None
    prior_series_id: int | None


class ReportOut(Output):
    report: Report
    wording: Wording
    flags: list[str] = Field([], description="What has happened since it was signed.")
    questions: list[Question] = Field(
        [], description="With a guideline, it cannot be signed until they are answered."
    )
    answers: Answers | None = Field(None, description="Of a draft.")
    places: dict[str, Place] = Field({}, description="By a nodule's id.")
    aligning: bool = False
    unreviewed: int = Field(0, description="Flagged findings that have no verdict.")
    complete: bool = Field(True, description="False if what it starts from had more nodules than marks.")
    digest: str = Field("", description="Changes whenever the draft does.")


class ReportSignature(Signature):
    digest: str | None = Field(None, description="If given, a report that has changed since is not signed.")


class Priors(Output):
    items: list[StudyOut] = Field(description="Earlier chest CTs, latest first.")
    total: int
    preferred_id: int | None = Field(
        description="The one to compare with: a whole chest before a part of one."
    )
    awaited: bool = Field(description="One is still being fetched or analysed.")


class AlignmentOut(Output):
    """On a grid like a series', row by row: the shift (x, y, z) from each point to the prior."""

    stage: Stage
    trustworthy: bool = False
    shape: list[int] = Field([])
    spacing_mm: list[float] = Field([])
    origin_mm: list[float] = Field([])
    shifts_mm: list[float] = Field([])


class ReportSummary(Output):
    read_id: int
    signed_by: str | None
    impression: list[str]
    flags: list[str]


class ExamOut(Output):
    study: StudyOut
    reports: list[ReportSummary]


class NoduleHistory(Output):
    read_id: int = Field(description="The latest report that has it.")
    site: str
    change: list[str]
    nodule: Nodule


class History(Output):
    patient: PatientOut
    exams: list[ExamOut] = Field(description="Latest first, by the date of acquisition.")
    nodules: list[NoduleHistory]


class FollowUpQuery(Paging):
    show: Literal["due", "open", "closed"] = Field(
        "due", description="`due` is overdue, or due within 30 days."
    )
    patient: RowId | None = None


class Outcome(StrEnum):
    CANCER = "cancer"
    BENIGN = "benign"
    UNDER_OTHER_CARE = "under_other_care"
    DECLINED = "declined"
    DIED = "died"
    LOST = "lost"


class Closing(Input):
    reason: Sentence
    outcome: Outcome | None = Field(None, description="Needed for a work-up, such as that of a 4B or 4X.")


class FollowUpOut(Output):
    id: int
    read_id: int
    study_id: int
    patient: PatientOut = Field(validation_alias=AliasPath("study", "patient"))
    acquired_at: datetime | None = Field(validation_alias=AliasPath("study", "acquired_at"))
    accession: str = Field(validation_alias=AliasPath("study", "accession"))
    late_prior: bool = Field(validation_alias=AliasPath("study", "late_prior"))
    category: str | None
    recommendation: str
    withheld: bool = Field(False, description="The category and recommendation are, in second-reader mode.")
    due_on: date
    overdue_on: date
    optional: bool
    work_up: bool
    closed_at: datetime | None
    closed_by: str | None = Field(None, validation_alias=AliasPath("closed_by", "name"))
    outcome: str | None
    reason: str | None
