"""In the worker: scoring a series with whichever model is in use."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis import service
from lungmark.analysis.outlines import OutlineRuns
from lungmark.analysis.schemas import HeatMap
from lungmark.analysis.tables import Analysis, Finding, Model
from lungmark.analysis.tiling import blocks_of, describer_of
from lungmark.core import jobs
from lungmark.core.blobs import Blobs, sealed
from lungmark.core.database import find, lock
from lungmark.core.jobs.failures import faults_told_to
from lungmark.core.site import Site
from lungmark.detect.detector import Detector
from lungmark.detect.finder import Finder
from lungmark.detect.findings import block_scores
from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.scope import NO_LUNGS
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.sphere import Point
from lungmark.imaging.volume import Pixels
from lungmark.problems import Conflict, NotFound
from lungmark.studies import service as studies
from lungmark.studies.service import Series, Status

_PENDING = (Status.QUEUED, Status.ANALYSING)
_OUTLINED = 20


def analyse(site: Site, series_id: int) -> None:
    with site.transaction() as db:
        if (series := lock(db, Series, series_id)).status in _PENDING:
            studies.set_status(series, Status.ANALYSING)
    _score(site, series_id)
    with site.transaction() as db:
        _pass_on(db, series)


def fail(site: Site, series_id: int, reason: str) -> None:
    with site.transaction() as db:
        if (series := lock(db, Series, series_id)).status in _PENDING:
            studies.set_status(series, Status.FAILED, reason)
        _pass_on(db, series)


def _pass_on(db: Session, series: Series) -> None:
    for job in (jobs.Job.CONSIDER_EXCHANGE, jobs.Job.COMPARE_EXAMS):
        jobs.enqueue(db, job, series.study_id)


def rescore(site: Site, series_id: int) -> None:
    """Every stale series, if the job's own is the first.

    After a crash that one is done, and the series that was in hand gets a job, which can fail for it alone.
    """
    with site.transaction() as db:
        waiting = studies.stale_series(db)
    for each in waiting if series_id in waiting[:1] else ():
        with faults_told_to(partial(fail_rescoring, site, each)), suppress(NotFound):
            _score(site, each)
    with site.transaction() as db:
        service.queue_rescoring(db)


def fail_rescoring(site: Site, series_id: int, reason: str) -> None:
    with site.transaction() as db:
        with suppress(NotFound):
            if (series := lock(db, Series, series_id)).stale:
                reason = f"These are an earlier model's findings. {reason}"
                studies.set_status(series, Status.ANALYSED, reason, series.finding_count)
        service.queue_rescoring(db)


def finder_of(site: Site, model_id: int, *, for_real_scans: bool = False) -> Finder:
    with site.transaction() as db:
        model = find(db, Model, model_id)
    if for_real_scans and model.synthetic:
        raise Conflict(f"Model {model.id} knows only synthetic studies. Leave out --model for the starter.")
    return Finder(describer_of(site.blobs, model.networks_sha256), detector_of(site.blobs, model))


def _score(site: Site, series_id: int) -> None:
    while True:
        with site.transaction() as db:
            series = find(db, Series, series_id)
            if not _wants_scoring(series):
                return
            model, pixels = service.model_for(db, series), studies.StoredVolume(site.blobs, series)
            # A model that is made active again may have scored the series before.
            analysis, outlined = service.analysis_by(db, series, model.id), _outlined(db, series)
        blocks = blocks_of(site, series_id, model.networks_sha256, is_new=not series.stale)
        disagreement, detector = None, detector_of(site.blobs, model)
        if blocks is not None:
            disagreement = detector.disagreement(blocks.features)
            if analysis is None:
                analysis = _detect(site.blobs, series, blocks, model, detector)
                _outline(analysis.findings, model.threshold, pixels, outlined)
        with site.transaction() as db:
            service.lock_active(db)
            series = lock(db, Series, series_id)
            if not _wants_scoring(series):
                return
            # If another model has become active meanwhile, go round again with that one.
            if service.model_for(db, series).id == model.id:
                series.disagreement = disagreement
                _record(db, series, analysis)
                return


def _wants_scoring(series: Series) -> bool:
    return series.status in _PENDING or series.stale


def _detect(blobs: Blobs, series: Series, blocks: LungBlocks, model: Model, detector: Detector) -> Analysis:
    detection = detector.detect(blocks)
    scores = block_scores(blocks, detection.scores)
    heat_map = HeatMap(items=[(*index, round(score, 4)) for index, score in scores.items()])
    blobs.put(service.heat_map_key(series, model.id), sealed(heat_map.model_dump_json().encode()))
    findings = []
    for merged in detection.findings:
        x, y, z = merged.sphere.centre_mm
        place = {"x_mm": x, "y_mm": y, "z_mm": z, "diameter_mm": merged.sphere.diameter_mm}
        findings.append(
            Finding(**place, score=merged.score, blocks=merged.blocks.tolist(), texture=merged.texture)
        )
    flags = sum(score >= model.threshold for score in scores.values())
    return Analysis(
        series_id=series.id, model_id=model.id, findings=findings, blocks=len(scores), flags=flags
    )


def _outlined(db: Session, series: Series) -> dict[Point, Finding]:
    """Another head finds the same points, and tracing them again would be most of a rescoring."""
    earlier = sa.select(Finding).join(Analysis).where(Analysis.series_id == series.id)
    return {each.sphere.centre_mm: each for each in db.scalars(earlier.where(Finding.outline.is_not(None)))}


def _outline(findings: list[Finding], threshold: float, pixels: Pixels, known: dict[Point, Finding]) -> None:
    for finding in (each for each in findings[:_OUTLINED] if each.score >= threshold):
        if same := known.get(finding.sphere.centre_mm):
            finding.outline, finding.measurements = same.outline, same.measurements
        elif outline := trace(pixels, finding.sphere.centre_mm):
            finding.outline = OutlineRuns.of(outline).model_dump()
            finding.measurements = asdict(measure(pixels, outline))


def detector_of(blobs: Blobs, model: Model) -> Detector:
    return Detector.from_bytes(model.profile, service.model_file(blobs, model.weights_sha256))


def _record(db: Session, series: Series, analysis: Analysis | None) -> None:
    if analysis is None:
        studies.set_status(series, Status.NOT_ANALYSED, NO_LUNGS)
        return
    stored = service.analysis_by(db, series, analysis.model_id)
    if stored is None:
        db.add(stored := analysis)
        db.flush()
    service.show(series, stored)
