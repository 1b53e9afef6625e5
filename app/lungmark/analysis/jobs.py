"""In the worker: scoring a series with whichever model is in use."""

import logging
from contextlib import suppress
from dataclasses import asdict

from sqlalchemy.orm import Session

from lungmark.analysis import service
from lungmark.analysis.outlines import OutlineRuns
from lungmark.analysis.schemas import HeatMap
from lungmark.analysis.tables import Analysis, Finding, Model
from lungmark.analysis.tiling import blocks_of, describer_of
from lungmark.core import jobs
from lungmark.core.blobs import Blobs
from lungmark.core.database import find, lock
from lungmark.core.jobs import MAX_ATTEMPTS
from lungmark.core.outages import is_outage
from lungmark.core.site import Site
from lungmark.detect.detector import Detector
from lungmark.detect.finder import Finder
from lungmark.detect.findings import block_scores
from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.scope import NO_LUNGS
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.volume import Pixels
from lungmark.problems import Conflict, NotFound
from lungmark.studies import service as studies
from lungmark.studies.service import Series, Status

_PENDING = (Status.QUEUED, Status.ANALYSING)
_OUTLINED = 20

log = logging.getLogger(__name__)


def analyse(site: Site, series_id: int) -> None:
    _attempt(site, series_id)
    with site.transaction() as db:
        for job in (jobs.Job.CONSIDER_EXCHANGE, jobs.Job.COMPARE_EXAMS):
            jobs.enqueue(db, job, find(db, Series, series_id).study_id)


def rescore(site: Site, model_id: int) -> None:
    with site.transaction() as db:
        waiting = studies.stale_series(db)
    log.info("Scoring %d series with model %d", len(waiting), model_id)
    for series_id in waiting:
        with suppress(NotFound):
            _attempt(site, series_id)


def _attempt(site: Site, series_id: int) -> None:
    with site.transaction() as db:
        series = lock(db, Series, series_id)
        if not _wants_scoring(series):
            return
        series.attempts += 1
        if series.attempts > MAX_ATTEMPTS:
            _fail(
                series,
                f"The worker stopped during each of {MAX_ATTEMPTS} attempts. It may have run out of memory.",
            )
            return
        if series.status in _PENDING:
            studies.set_status(series, Status.ANALYSING)
    try:
        with jobs.uncounted_if_cut_off(site.engine, Series.attempts, series_id):
            _score(site, series_id)
    except Exception as error:
        if is_outage(error):
            raise
        with site.transaction() as db:
            series = lock(db, Series, series_id)
            log.exception("The analysis of series %d failed", series_id)
            _fail(series, f"The analysis failed ({type(error).__name__}). The worker's log has the details.")


def _fail(series: Series, reason: str) -> None:
    if series.stale:
        reason = f"These are an earlier model's findings. {reason}"
        studies.set_status(series, Status.ANALYSED, reason, series.finding_count)
    elif series.status in _PENDING:
        studies.set_status(series, Status.FAILED, reason)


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
        blocks = blocks_of(site, series_id, model.networks_sha256, is_new=not series.stale)
        analysis, disagreement, detector = None, None, detector_of(site.blobs, model)
        if blocks is not None:
            analysis = _detect(site.blobs, series, blocks, model, detector)
            disagreement = detector.disagreement(blocks.features)
            _outline(analysis.findings, model.threshold, pixels)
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
    blobs.put(service.heat_map_key(series, model.id), heat_map.model_dump_json().encode())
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


def _outline(findings: list[Finding], threshold: float, pixels: Pixels) -> None:
    for finding in findings[:_OUTLINED]:
        if finding.score >= threshold and (outline := trace(pixels, finding.sphere.centre_mm)):
            finding.outline = OutlineRuns.of(outline).model_dump()
            finding.measurements = asdict(measure(pixels, outline))


def detector_of(blobs: Blobs, model: Model) -> Detector:
    return Detector.from_bytes(model.profile, service.model_file(blobs, model.weights_sha256))


def _record(db: Session, series: Series, analysis: Analysis | None) -> None:
    if analysis is None:
        studies.set_status(series, Status.NOT_ANALYSED, NO_LUNGS)
        return
    # A model that is made active again has scored the series before.
    stored = service.analysis_by(db, series, analysis.model_id)
    if stored is None:
        db.add(stored := analysis)
        db.flush()
    service.show(series, stored)
