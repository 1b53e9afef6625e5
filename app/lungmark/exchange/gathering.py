"""What a signed read or an analysis has to say, gathered from the site's rows and files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from lungmark.accounts import service as accounts
from lungmark.analysis import service as analyses
from lungmark.core.database import find
from lungmark.imaging.dicom.research import CONVERTED, NO_IMAGES
from lungmark.imaging.nodules.measuring import Measurements
from lungmark.problems import Conflict
from lungmark.reading.service import Mark, Read, has_later_images, remarks_on
from lungmark.reports import contents
from lungmark.reports.contents import Report
from lungmark.results.contents import MOST_FINDINGS, Nodule
from lungmark.results.wording import surplus
from lungmark.studies.service import Series, Status, Study, preferred

_MEASUREMENTS = TypeAdapter(Measurements)


@dataclass(frozen=True)
class Subject:
    """`name` and `amends` tell it from every other subject of the site, for good."""

    study: Study
    nodules: dict[Series, list[Nodule]]
    remarks: list[str]
    made_at: datetime
    name: str
    model: str = ""
    not_analysed: str | None = None
    signer: str | None = None
    amends: str | None = None
    report: Report | None = None


def of_read(db: Session, read: Read) -> Subject:
    if read.signed_at is None:
        raise Conflict("This read is not signed yet.")
    study = find(db, Study, read.study_id)
    report = Report.model_validate(read.report) if read.report else None
    reported = {each.mark_key: each for each in report.nodules} if report else {}
    nodules = {
        _exportable(series): [_marked(mark, reported.get(mark.key)) for mark in marks]
        for series, marks in _marks_by_series(db, read).items()
    }
    remarks = {
        "An amendment has replaced this read.": read.superseded,
        "Images arrived after signing, and this read does not cover them.": has_later_images(read, study),
    }
    return Subject(
        study,
        nodules,
        [*remarks_on(read), *(remark for remark, holds in remarks.items() if holds)],
        read.signed_at,
        f"read {read.id}",
        signer=accounts.name_of(db, read.user_id),
        amends=f"read {read.amends_id}" if read.amends_id else None,
        report=report,
    )


def of_findings(db: Session, series: Series) -> Subject:
    study = find(db, Study, _exportable(series).study_id)
    if series.status in (Status.QUEUED, Status.ANALYSING):
        raise Conflict("The analysis has not finished.")
    if (analysis := analyses.current_analysis(db, series)) is None:
        name = f"series {series.id} {series.status}"
        return Subject(study, {series: []}, [], series.created_at, name, not_analysed=series.status_reason)
    return Subject(
        study,
        {series: list(map(_found, analysis.flagged[:MOST_FINDINGS]))},
        surplus(len(analysis.flagged)),
        analysis.created_at,
        f"analysis {analysis.id}",
        model=f"Model {analysis.model_id}.",
    )


def _marks_by_series(db: Session, read: Read) -> dict[Series, list[Mark]]:
    """On the best reconstruction of each acquisition that was read, or else the best that holds the mark."""
    seen = [
        find(db, Series, each) for each in {*read.coverage, *(mark.series_id for mark in read.marks.values())}
    ]

    def best(acquisition: str, suits: Callable[[Series], bool]) -> Series:
        of_it = [series for series in seen if series.acquisition == acquisition]
        suited = [*filter(suits, of_it)] or of_it
        return preferred([series for series in suited if not series.retired_at] or suited)

    marks: dict[Series, list[Mark]] = {best(each, bool): [] for each in sorted({s.acquisition for s in seen})}
    for mark in read.marks.values():
        marks.setdefault(best(mark.acquisition, partial(_shows, mark)), []).append(mark)
    return marks


def _shows(mark: Mark, series: Series) -> bool:
    geometry, centre_mm = series.geometry, mark.sphere.centre_mm
    return geometry.contains(centre_mm) and round(geometry.to_index(centre_mm)[0]) not in series.filled_slices


def _exportable(series: Series) -> Series:
    if series.model == CONVERTED:
        raise Conflict(NO_IMAGES)
    return series


def _marked(mark: Mark, reported: contents.Nodule | None) -> Nodule:
    described = {
        name: getattr(mark, name) for name in ("type", "lobe", "calcification", "spiculated", "comment")
    }
    nodule = replace(
        _outlined(reported.id if reported else f"mark {mark.read_id} {mark.key}", mark), **described
    )
    if reported is None or reported.now is None:
        return nodule
    return replace(nodule, number=reported.number, type=reported.now.type, lobe=reported.lobe)


def _found(finding: analyses.Finding) -> Nodule:
    return replace(_outlined(f"finding {finding.id}", finding), score=finding.score)


def _outlined(key: str, row: Mark | analyses.Finding) -> Nodule:
    outline = analyses.OutlineRuns.model_validate(row.outline).decoded() if row.outline else None
    return Nodule(
        key,
        row.sphere,
        outline,
        _MEASUREMENTS.validate_python(row.measurements) if row.measurements else None,
    )
