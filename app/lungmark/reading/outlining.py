"""The work on pixels that a change to a read needs. Each answer is kept, so asking again costs nothing."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lungmark.analysis.service import OutlineRuns
from lungmark.core.blobs import Blobs
from lungmark.imaging.geometry import Geometry
from lungmark.imaging.nodules import correcting
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.outline import Outline
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.sphere import Point, Sphere
from lungmark.problems import Invalid
from lungmark.reading.schemas import Resize, Stroke
from lungmark.reading.tables import Mark
from lungmark.studies.service import Series, StoredVolume

_MAX_OUTLINE_MM = 130
_ACROSS = {"sagittal": 0, "coronal": 1, "axial": 2}


@dataclass(frozen=True)
class Shape:
    """As marks and findings store it."""

    outline: dict[str, Any]
    measurements: dict[str, Any]

    @property
    def sphere(self) -> Sphere:
        x, y, z = self.measurements["centre_mm"]
        return Sphere((x, y, z), max(1, self.measurements["mean_diameter_mm"]))


class Outliner:
    """Each method gives None if there is nothing to outline."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._known: dict[str, Shape | None] = {}

    def traced(self, series: Series, point_mm: Point) -> Shape | None:
        return self._shape(series, point_mm, lambda pixels: trace(pixels, point_mm))

    def fitted(self, series: Series, given: OutlineRuns) -> Shape | None:
        return self._shape(series, given, lambda _: _fitted(given.decoded(), series.geometry))

    def corrected(self, series: Series, mark: Mark, step: Resize | Stroke) -> Shape | None:
        question = mark.sphere, mark.outline, step
        return self._shape(series, question, lambda _: _corrected(mark, series.geometry, step))

    def _shape(
        self, series: Series, question: object, draw: Callable[[StoredVolume], Outline | None]
    ) -> Shape | None:
        if (key := repr((series.id, question))) not in self._known:
            pixels = StoredVolume(self._blobs, series)
            outline = draw(pixels)
            self._known[key] = _measured(pixels, outline) if outline else None
        return self._known[key]


def _measured(pixels: StoredVolume, outline: Outline) -> Shape:
    _require_small(_box_mm(outline))
    return Shape(OutlineRuns.of(outline).model_dump(mode="json"), asdict(measure(pixels, outline)))


def _fitted(given: Outline, grid: Geometry) -> Outline | None:
    _require_small(_box_mm(given))
    near = grid.cropped(grid.box_around(given.corners_mm, max(given.geometry.spacing_mm) / 2))
    return Outline.trimmed(given.on(near), near)


def _corrected(mark: Mark, grid: Geometry, step: Resize | Stroke) -> Outline | None:
    _require_small([0, mark.diameter_mm])
    before = OutlineRuns(**mark.outline).decoded() if mark.outline else correcting.ball(mark.sphere, grid)
    if before is None:
        return None
    if isinstance(step, Resize):
        return correcting.resized(before, grid, grow=step.action == "grow")
    _require_small(np.vstack([before.corners_mm, step.path_mm]))
    across, erase = _ACROSS[step.plane], step.action == "erase"
    return correcting.painted(before, grid, step.path_mm, across, step.radius_mm, erase=erase)


def _box_mm(outline: Outline) -> ArrayLike:
    return outline.geometry.to_patient(np.outer((0, 1), outline.geometry.shape))


def _require_small(points_mm: ArrayLike) -> None:
    if np.max(np.ptp(points_mm, axis=0)) > _MAX_OUTLINE_MM:
        raise Invalid(f"An outline spans at most {_MAX_OUTLINE_MM} mm. For a larger mass, drag out a circle.")
