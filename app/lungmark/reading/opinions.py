"""Reads, put into the terms that labelling uses."""

from datetime import datetime

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis.service import Analysis
from lungmark.core.database import find
from lungmark.detect.labels import Opinion
from lungmark.imaging.blocks import centres_mm
from lungmark.reading.tables import Decision, Read
from lungmark.studies.service import Series, Study


def reads_to_learn_from(db: Session, study: Study) -> list[Read]:
    """The consensus, unless a read was signed after it; else each reader's.

    None while the study is blinded, or the model would pass one reader's opinion on to the other.
    """
    query = sa.select(Read).where(Read.study_id == study.id, Read.revision > 0, ~Read.superseded)
    reads = [] if study.is_blinded else list(db.scalars(query.order_by(Read.signed_at)))
    signed = [read for read in reads if read.signed_at]
    if signed and signed[-1].consensus:
        return signed[-1:]
    return [read for read in reads if not read.consensus and (read.signed_at or not read.amends_id)]


def read_study_ids(db: Session) -> set[int]:
    return set(db.scalars(sa.select(Read.study_id).where(Read.revision > 0)))


def signatures_since(db: Session, moment: datetime | None) -> int:
    is_new = Read.signed_at > moment if moment else Read.signed_at.is_not(None)
    return db.scalar(sa.select(sa.func.count()).where(is_new, ~Read.superseded)) or 0


def opinion_of(db: Session, read: Read, acquisition: str) -> Opinion:
    opinion = Opinion(marks=[mark.sphere for mark in read.marks.values() if mark.acquisition == acquisition])
    by_decision = {
        Decision.REJECT: opinion.rejected,
        Decision.ACCEPT: opinion.real,
        Decision.NOT_REPORTED: opinion.real,
        None: opinion.unreviewed,
    }
    for shown in read.coverage.values():
        series = find(db, Series, shown.series_id)
        if series.acquisition != acquisition:
            continue
        if read.complete:
            opinion.cleared_z_mm.extend(_scanned_z_mm(series))
        if shown.analysis_id is None:
            continue
        analysis = find(db, Analysis, shown.analysis_id)
        for finding in analysis.findings:
            verdict = read.verdicts.get(finding.id)
            # One below the threshold was not put up for review, and is lung like any other.
            if verdict or finding.score >= analysis.model.threshold:
                points = centres_mm(np.array(finding.blocks, dtype=np.int32), series.geometry)
                by_decision[verdict.decision if verdict else None].extend(map(tuple, points.tolist()))
    return opinion


def _scanned_z_mm(series: Series) -> list[tuple[float, float]]:
    """The stretches of slices that were there to be read, and not interpolated across a gap."""
    scanned = np.ones(series.shape[0], dtype=np.int8)
    scanned[series.filled_slices] = 0
    edges = np.flatnonzero(np.diff(scanned, prepend=0, append=0))
    edges_mm = series.origin_mm[2] + (edges - 0.5) * series.spacing_mm[0]
    return [(low, high) for low, high in edges_mm.reshape(-1, 2).tolist()]
