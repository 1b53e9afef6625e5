"""Placing and describing a read's marks."""

from sqlalchemy.orm import Session

from lungmark.analysis.service import Finding
from lungmark.core.database import find
from lungmark.imaging.sphere import Point, Sphere
from lungmark.problems import Conflict, Invalid
from lungmark.reading.outlining import Outliner, Shape
from lungmark.reading.schemas import Description, MarkIn, Outlining, Trace
from lungmark.reading.tables import Mark, Read
from lungmark.studies.service import Series

_USUAL_DIAMETER_MM = 6


class Marking:
    def __init__(self, db: Session, outliner: Outliner, read: Read) -> None:
        self._db, self._outliner, self._read = db, outliner, read

    def set(self, key: str, wanted: MarkIn | None) -> None:
        if wanted is None:
            self._read.marks.pop(key, None)
            return
        series = self._series(wanted.series_id, centre := (wanted.x_mm, wanted.y_mm, wanted.z_mm))
        ball = Sphere(centre, wanted.diameter_mm)
        self._place(key, series, self._outliner.fitted(series, wanted.outline) if wanted.outline else ball)

    def accept(self, key: str, finding: Finding) -> None:
        series = self._series(finding.analysis.series_id, finding.sphere.centre_mm)
        if finding.outline and finding.measurements:
            self._place(key, series, Shape(finding.outline, finding.measurements))
        else:
            self._place(
                key, series, self._outliner.traced(series, finding.sphere.centre_mm) or finding.sphere
            )

    def outline(self, key: str, step: Outlining) -> None:
        if not isinstance(step, Trace):
            mark = self._existing(key)
            series = self._series(step.series_id, mark.sphere.centre_mm)
            self._place(key, series, self._outliner.corrected(series, mark, step))
            return
        series = self._series(step.series_id, step.point_mm)
        shape, marks = self._outliner.traced(series, step.point_mm), self._read.marks
        # A second click on one nodule gives the same outline, and must not count it twice.
        if key in marks or shape is None or all(mark.outline != shape.outline for mark in marks.values()):
            self._place(key, series, shape or Sphere(step.point_mm, _USUAL_DIAMETER_MM))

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

    def _place(self, key: str, series: Series, form: Shape | Sphere | None) -> None:
        if form is None:
            raise Invalid("Nothing of the outline would be left. To be rid of the mark, delete it.")
        mark = self._read.marks[key] = self._read.marks.get(key) or Mark(key=key)
        if isinstance(form, Sphere):
            mark.placed(series, form)
        else:
            mark.placed(series, form.sphere)
            mark.outline, mark.measurements = form.outline, form.measurements
