"""Marks and measurements as a report has them, and the nodules that earlier exams have left open."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from lungmark.core.database import find
from lungmark.guidelines.growth import tenths
from lungmark.imaging.sphere import Sphere
from lungmark.reading.service import Mark, Read
from lungmark.reporting import exams
from lungmark.reports.contents import Course, Nodule, Report, Sighting
from lungmark.studies.service import Series, Study


def sighting(series: Series, sphere: Sphere, measured: Mapping[str, Any] | None) -> Sighting:
    acquired_at, sizes = series.study.acquired_at, measured or {}
    return Sighting(
        study_id=series.study_id,
        series_id=series.id,
        date=acquired_at.date() if acquired_at else None,
        slice_mm=series.slice_mm,
        point_mm=sphere.centre_mm,
        diameter_mm=tenths(sphere.diameter_mm) / 10,
        solid_mm=sizes.get("solid_diameter_mm"),
        **{name: sizes.get(name) for name in ("long_axis_mm", "short_axis_mm", "volume_mm3")},
    )


def as_first_seen(db: Session, mark: Mark, number: int) -> Nodule:
    series = find(db, Series, mark.series_id)
    return Nodule(
        id=f"{series.study_id}-{mark.key}",
        number=number,
        course=Course.FIRST_SEEN,
        mark_key=mark.key,
        now=sighting(series, mark.sphere, mark.measurements).model_copy(update={"type": mark.type}),
        side=(mark.measurements or {}).get("side"),
        **{name: getattr(mark, name) for name in ("lobe", "spiculated", "comment")},
    )


def nodules_of(db: Session, read: Read) -> list[Nodule]:
    """Imported marks have no report."""
    if read.report:
        return Report.model_validate(read.report).nodules
    return [as_first_seen(db, mark, number) for number, mark in enumerate(read.marks.values(), 1)]


def last_reads(db: Session, earlier: list[Study]) -> list[Read]:
    """Of the latest earlier exam that was read. One that is no chest CT counts only with nodules."""
    for exam in earlier:
        reads = exams.standing_reads(db, exam)
        if reads and (exams.shows_chest(exam) or any(read.marks for read in reads)):
            return reads
    return []


def last_number(db: Session, earlier: list[Study]) -> int:
    """That of a nodule that is long gone is not given again."""
    numbers = [0]
    for exam in earlier:
        reports = [
            Report.model_validate(read.report) for read in exams.standing_reads(db, exam) if read.report
        ]
        counted = [report.last_number for report in reports if report.last_number is not None]
        numbers += [*counted, *(each.number for report in reports for each in report.nodules)]
        if counted and not exam.late_prior:
            break
    return max(numbers)


def known_nodules(db: Session, earlier: list[Study], reads: list[Read]) -> list[Nodule]:
    """What any of one exam's readers has reported, each nodule once and with a number of its own.

    One that a reader has marked is there, though another has called it gone.
    """
    own = {each.id for each in earlier}
    reported = [(read, nodule) for read in reads for nodule in nodules_of(db, read)]
    known: list[tuple[Read, Nodule]] = []
    for read, nodule in sorted(reported, key=lambda each: (not each[1].now, each[1].course is Course.GONE)):
        # An exam may since have proved to be another patient's.
        nodule.earlier = [each for each in nodule.earlier if each.study_id in own]
        if nodule.sightings and not any(_coincide(nodule, other) for by, other in known if by is not read):
            if any(other.number == nodule.number or other.id == nodule.id for _, other in known):
                nodule.number = max(other.number for _, other in known) + 1
                nodule.id = f"{nodule.id}-{read.id}"
            known.append((read, nodule))
    return [nodule for _, nodule in known]


def _coincide(one: Nodule, other: Nodule) -> bool:
    a, b = one.sightings[0], other.sightings[0]
    if one.id == other.id and (one.earlier or not one.now):
        return True
    return a.study_id == b.study_id and (a.sphere.holds(b.point_mm) or b.sphere.holds(a.point_mm))
