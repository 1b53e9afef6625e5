from pydantic import Field

from lungmark.analysis.outlines import OutlineRuns
from lungmark.core.api import Output
from lungmark.imaging.nodules.measuring import Measurements


class FindingOut(Output):
    """A point in patient millimetres (LPS), a size and a score."""

    id: int
    model_id: int
    x_mm: float
    y_mm: float
    z_mm: float
    diameter_mm: float
    score: float = Field(description="From 0 to 1: an estimate of the chance that it is a nodule.")
    blocks: list[list[int]] = Field(description="(slice, row, column) of each of its 32×32 blocks.")
    texture: dict[str, float] = Field(description="The five texture features of its best block.")
    outline: OutlineRuns | None = Field(description="The best 20 that reach the threshold come outlined.")
    measurements: Measurements | None


class AnalysisOut(Output):
    id: int
    series_id: int
    model_id: int
    threshold: float = Field(description="The score from which the model puts a finding up for review.")
    blocks: int = Field(description="Blocks scored.")
    flags: int = Field(description="Blocks flagged.")
    limitations: list[str] = Field(description="Why nodules may have been missed. Show it with the items.")
    items: list[FindingOut] = Field(description="Best first.")


class HeatMap(Output):
    items: list[tuple[int, int, int, float]] = Field(description="(slice, row, column, score) of each block.")


class SaliencyOut(Output):
    """A square of the axial plane, centred on a finding."""

    width_mm: float
    falls: list[list[float]] = Field(description="How far the log-odds fall when each cell is made lung.")


class Workers(Output):
    alive: bool = Field(description="If false, queued work waits until a worker is started.")
    rescoring: int = Field(description="Series that still show the findings of the model before.")
