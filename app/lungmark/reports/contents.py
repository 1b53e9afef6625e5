"""What a report says. Signed ones are stored in this form, so fields may only be added, with defaults."""

import datetime
from enum import StrEnum

from pydantic import BaseModel, Field

from lungmark.guidelines.cases import Category, Form, Guideline
from lungmark.guidelines.growth import Size
from lungmark.imaging.dicom import PatientInfo
from lungmark.imaging.nodules.density import NoduleType
from lungmark.imaging.nodules.lobes import Lobe
from lungmark.imaging.nodules.side import Side
from lungmark.imaging.sphere import Point, Sphere


class Course(StrEnum):
    NEW = "new"
    GROWING = "growing"
    STABLE = "stable"
    SMALLER = "smaller"
    GONE = "gone"
    # There is no prior, or it does not show the place.
    FIRST_SEEN = "first_seen"
    NOT_SHOWN = "not_shown"
    UNCONFIRMED = "unconfirmed"


class Sighting(BaseModel):
    """A nodule on one exam. A circle has a diameter and nothing more."""

    study_id: int
    series_id: int
    date: datetime.date | None
    slice_mm: float
    point_mm: Point
    diameter_mm: float
    long_axis_mm: float | None = None
    short_axis_mm: float | None = None
    volume_mm3: float | None = None
    solid_mm: float | None = None
    type: NoduleType | None = None
    category: Category | None = None

    @property
    def size(self) -> Size:
        return Size(self.diameter_mm, self.volume_mm3, self.solid_mm)

    @property
    def sphere(self) -> Sphere:
        return Sphere(self.point_mm, self.diameter_mm)


class Nodule(BaseModel):
    id: str = Field(description="The same on all of the patient's exams, as `number` is.")
    number: int
    course: Course
    mark_key: str | None = None
    now: Sighting | None = None
    earlier: list[Sighting] = Field([], description="Latest first.")
    series_number: int | None = None
    image_number: int | None = None
    lobe: Lobe | None = None
    side: Side | None = None
    form: Form | None = None
    spiculated: bool | None = None
    comment: str | None = None
    volume_percent: float | None = None
    doubling_days: float | None = None
    by_overlay: bool = Field(
        False, description="The outlines and the overlaid images disagree, and these count."
    )
    lacks_images: bool = Field(False, description="The images are gone, so the outlines alone count.")
    rule: str | None = None
    brock_percent: float | None = None

    @property
    def sightings(self) -> list[Sighting]:
        return [self.now, *self.earlier] if self.now else self.earlier


class Facts(BaseModel):
    """Null is "not known"."""

    age_years: int | None = Field(None, ge=0, le=130)
    female: bool | None = None
    family_history: bool | None = None
    emphysema: bool | None = None
    high_risk: bool | None = None
    cancer_or_immunosuppression: bool | None = None


class Age(BaseModel):
    years: int
    on: datetime.date


class Assessment(BaseModel):
    category: Category | None = None
    rule: str
    recommendation: str
    due_on: datetime.date | None
    due_by: datetime.date | None
    optional: bool
    work_up: bool = Field(description="It stays on the follow-up list until it has an outcome.")
    override_reason: str | None = None


class Exam(BaseModel):
    study_id: int
    date: datetime.date | None
    description: str


class Report(BaseModel):
    read_id: int
    version: int
    signed_by: str | None = None
    signed_at: datetime.datetime | None = None
    amendment_reason: str | None = None
    patient: PatientInfo
    accession: str
    exam: Exam
    technique: list[str]
    compared_with: list[Exam]
    earlier_study_ids: list[int] = Field(description="All earlier chest CTs that were here at the time.")
    remarks: list[str]
    nodules: list[Nodule]
    summary: str | None = Field(None, description="How many nodules there are, and the largest.")
    last_number: int | None = Field(
        None, description="The highest given to a nodule, here or on an earlier exam."
    )
    facts: Facts
    carried_age: Age | None = Field(
        None, description="What the age is counted from, if it was carried forward."
    )
    guideline: Guideline | None
    assessment: Assessment | None = Field(description="Null without a guideline, or while facts are missing.")
    other_finding: str | None = Field(None, description="Lung-RADS's modifier S.")
    text: str | None = None
