from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints

from lungmark.analysis.service import AnalysisOut, OutlineRuns
from lungmark.core.api import MAX_ID, Input, Output, RowId
from lungmark.imaging.nodules.density import NoduleType
from lungmark.imaging.nodules.lobes import Lobe
from lungmark.imaging.nodules.measuring import Measurements
from lungmark.imaging.sphere import Point
from lungmark.reading.tables import Calcification, Decision, RejectReason

MAX_MARKS = 500
MIN_MARK_MM, MAX_MARK_MM = 1, 200
MAX_OUTLINES_A_CHANGE = 20

MarkKey = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class MarkIn(Input):
    """A ball in patient millimetres (LPS), drawn on a series. An outline decides its place and size."""

    model_config = ConfigDict(from_attributes=True)

    series_id: RowId
    x_mm: float
    y_mm: float
    z_mm: float
    diameter_mm: float = Field(ge=MIN_MARK_MM, le=MAX_MARK_MM)
    outline: OutlineRuns | None = None


class Description(Input):
    """What the reader says of a nodule. Null is "not said"."""

    model_config = ConfigDict(from_attributes=True)

    type: NoduleType | None = None
    lobe: Lobe | None = None
    calcification: Calcification | None = None
    spiculated: bool | None = None
    comment: str | None = Field(None, max_length=2000)


class MarkOut(Description, MarkIn):
    acquisition: str
    measurements: Measurements | None


class Trace(Input):
    """Outline the nodule at a point (x, y, z). If nothing stands out there, the mark is a plain ball."""

    action: Literal["trace"]
    series_id: RowId
    point_mm: Point


class Resize(Input):
    action: Literal["grow", "shrink"]
    series_id: RowId


class Stroke(Input):
    """A round brush drawn along points (x, y, z) in one section."""

    action: Literal["paint", "erase"]
    series_id: RowId
    plane: Literal["axial", "coronal", "sagittal"]
    path_mm: list[Point] = Field(min_length=1, max_length=1000)
    radius_mm: float = Field(gt=0, le=20)


Outlining = Annotated[Trace | Resize | Stroke, Field(discriminator="action")]


class Change(Input):
    """By a mark's key, which you choose, or a finding's id. Null deletes; what is not named stays."""

    marks: dict[MarkKey, MarkIn | None] = Field({}, max_length=MAX_MARKS)
    outlining: dict[MarkKey, Outlining] = Field({}, max_length=MAX_OUTLINES_A_CHANGE)
    descriptions: dict[MarkKey, Description | None] = Field({}, max_length=MAX_MARKS)
    verdicts: dict[RowId, Decision | None] = Field({}, max_length=MAX_MARKS)
    reasons: dict[RowId, RejectReason | None] = Field({}, max_length=MAX_MARKS)

    def touches(self) -> set[str | int]:
        return {*self.marks, *self.outlining, *self.descriptions, *self.verdicts, *self.reasons}


class Sending(Input):
    change_id: str | None = Field(None, max_length=64, description="Makes it safe to send a change again.")
    undoes: str | None = Field(None, max_length=64, description="A `change_id` to take back instead.")
    window: str | None = Field(None, max_length=64, description="Tells your own changes from others'.")
    seen: int | None = Field(
        None, ge=0, le=MAX_ID, description="Refuse to alter what another window changed after this revision."
    )


class Amendment(Input):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class Assigning(Input):
    user_ids: list[RowId] = Field(max_length=10)
    blind: bool = Field(True, description="Of two or more, none sees another's read until all have signed.")


class Signature(Input):
    complete: bool = Field(True, description="False says that there are more nodules than are marked.")
    revision: int | None = Field(None, description="If given, a read that has changed since is not signed.")


class ReadOut(Output):
    id: int
    study_id: int
    reader: str
    revision: int
    signed_at: datetime | None
    complete: bool
    series_ids: list[int] = Field(description="The series that the read covers.")
    marks: dict[str, MarkOut]
    verdicts: dict[int, Decision]
    reasons: dict[int, RejectReason]
    consensus: bool
    amends_id: int | None
    amendment_reason: str | None
    superseded: bool = Field(description="An amendment of it has been signed.")
    findings_withheld: bool = Field(
        description="In second-reader mode, until the reader ends their own pass."
    )
    own_marks: dict[str, MarkOut] | None = Field(description="The marks as they were when that pass ended.")
    added_by_cad: list[str] | None = Field(
        description="In second-reader mode, the marks that came of findings."
    )


class OpenedRead(Output):
    read: ReadOut
    analysis: AnalysisOut | None = Field(description="What this read is shown, below the threshold too.")


class ChangedRead(Output):
    read: ReadOut
    undo: Change = Field(description="The change that takes this one back.")


class Comparison(Output):
    """One nodule, as each reader has it."""

    marks: dict[int, str | None] = Field(
        description="By read id: the key of its mark, or null if it has none."
    )
    differences: list[str] = Field(
        description="Empty if all agree; else `presence`, `size`, `type` and so on."
    )
