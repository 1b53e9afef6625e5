"""Placing and outlining a read's marks."""

from dataclasses import asdict

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy.orm import Session

from lungmark.analysis.service import OutlineRuns
from lungmark.core.blobs import Blobs
from lungmark.core.database import find
from lungmark.imaging.geometry import Geometry
from lungmark.imaging.nodules import correcting
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.outline import Outline
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.sphere import Point, Sphere
from lungmark.problems import Conflict, Invalid
from lungmark.reading.schemas import Description, MarkIn, Outlining, Resize, Stroke, Trace
from lungmark.reading.tables import Mark, Read
from lungmark.studies.service import Series, StoredVolume

_USUAL_DIAMETER_MM = 6
_MAX_OUTLINE_MM = 130
_ACROSS = {"sagittal": 0, "coronal": 1, "axial": 2}


class Marking:
    def __init__(self, db: Session, blobs: Blobs, read: Read) -> None:
        self._db, self._blobs, self._read = db, blobs, read

    def set(self, key: str, wanted: MarkIn | None) -> None:
        if wanted is None:
            self._read.marks.pop(key, None)
            return
        series = self._series(wanted.series_id, centre := (wanted.x_mm, wanted.y_mm, wanted.z_mm))
        if wanted.outline is None:
            self._place(key, series, Sphere(centre, wanted.diameter_mm))
            return
        given, grid = wanted.outline.decoded(), series.geometry
        _require_small(_box_mm(given))
        near = grid.cropped(grid.box_around(given.corners_mm, max(given.geometry.spacing_mm) / 2))
        self._outline(key, series, Outline.trimmed(given.on(near), near))

    def trace(self, key: str, series_id: int, otherwise: Sphere) -> None:
        series = self._series(series_id, otherwise.centre_mm)
        if outline := trace(StoredVolume(self._blobs, series), otherwise.centre_mm):
            self._outline(key, series, outline)
        else:
            self._place(key, series, otherwise)

    def outline(self, key: str, step: Outlining) -> None:
        if isinstance(step, Trace):
            is_new = key not in self._read.marks
            self.trace(key, step.series_id, Sphere(step.point_mm, _USUAL_DIAMETER_MM))
            # A second click on one nodule gives the same outline, and must not count it twice.
            outlines = [mark.outline and OutlineRuns(**mark.outline) for mark in self._read.marks.values()]
            if is_new and outlines[-1] and outlines[-1] in outlines[:-1]:
                del self._read.marks[key]
        else:
            mark = self._existing(key)
            series = self._series(step.series_id, mark.sphere.centre_mm)
            self._outline(key, series, _corrected(mark, series.geometry, step))

    def describe(self, key: str, description: Description | None) -> None:
        if description is None and key not in self._read.marks:
            return
        mark = self._existing(key)
        for name, value in (description or Description()).model_dump(exclude_unset=bool(description)).items():
            setattr(mark, name, value)

    def _existing(self, key: str) -> Mark:
        if key not in self._read.marks:
            raise Conflict("That mark is not in this read. It may have been deleted in another window.")
        return self._read.marks[key]

    def _series(self, series_id: int, point_mm: Point) -> Series:
        if series_id not in self._read.coverage:
            raise Invalid(f"Series {series_id} is not open in this read.")
        series = find(self._db, Series, series_id)
        if not series.geometry.contains(point_mm):
            raise Invalid("The mark lies outside the series. Its position is (x, y, z) in LPS millimetres.")
        return series

    def _place(self, key: str, series: Series, sphere: Sphere) -> Mark:
        mark = self._read.marks[key] = (self._read.marks.get(key) or Mark(key=key)).placed(series, sphere)
        return mark

    def _outline(self, key: str, series: Series, outline: Outline | None) -> None:
        if outline is None:
            raise Invalid("Nothing of the outline would be left. To be rid of the mark, delete it.")
        _require_small(_box_mm(outline))
        measured = measure(StoredVolume(self._blobs, series), outline)
        mark = self._place(key, series, Sphere(measured.centre_mm, max(1, measured.mean_diameter_mm)))
        mark.outline, mark.measurements = OutlineRuns.of(outline).model_dump(), asdict(measured)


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
