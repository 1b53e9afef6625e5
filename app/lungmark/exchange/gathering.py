"""What a signed read or an analysis has to say, gathered from the site's rows and files."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from lungmark.accounts import service as accounts
from lungmark.analysis import service as analyses
from lungmark.core.database import find
from lungmark.imaging.dicom.research_formats import CONVERTED, NO_IMAGES
from lungmark.imaging.nodules.measuring import Measurements
from lungmark.problems import Conflict
from lungmark.reading.service import Mark, Read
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


def of_read(db: Session, read: Read) -> Subject:
    if read.signed_at is None:
        raise Conflict("This read is not signed yet.")
    study = find(db, Study, read.study_id)
    seen = {*read.coverage, *(mark.series_id for mark in read.marks.values())}
    covered = sorted((find(db, Series, each) for each in seen), key=lambda series: series.acquisition)
    nodules = {}
    for acquisition, group in groupby(covered, lambda series: series.acquisition):
        marks = [mark for mark in read.marks.values() if mark.acquisition == acquisition]
        nodules[_exportable(preferred(list(group)))] = list(map(_marked, marks))
    remarks = {
        "This is the consensus of several readers.": read.consensus,
        "An amendment has replaced this read.": read.superseded,
        "There are more nodules than are marked.": not read.complete,
        "No model analysed this read's images.": not any(each.analysis_id for each in read.coverage.values()),
        "Images arrived after signing, and this read does not cover them.": any(
            series.created_at > read.signed_at for series in study.series
        ),
    }
    return Subject(
        study,
        nodules,
        [remark for remark, holds in remarks.items() if holds],
        read.signed_at,
        f"read {read.id}",
        signer=accounts.name_of(db, read.user_id),
        amends=f"read {read.amends_id}" if read.amends_id else None,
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


def _exportable(series: Series) -> Series:
    if series.model == CONVERTED:
        raise Conflict(NO_IMAGES)
    return series


def _marked(mark: Mark) -> Nodule:
    described = {
        name: getattr(mark, name) for name in ("type", "lobe", "calcification", "spiculated", "comment")
    }
    return replace(_outlined(f"mark {mark.key} {mark.created_at}", mark), **described)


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
