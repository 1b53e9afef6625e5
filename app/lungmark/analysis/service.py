"""Stored blocks, models and analyses, for this feature's jobs and for other features."""

import hashlib
from collections.abc import Sequence
from pathlib import PurePosixPath

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis.outlines import OutlineRuns
from lungmark.analysis.schemas import AnalysisOut, FindingOut, HeatMap, SaliencyOut
from lungmark.analysis.tables import Analysis, Finding, Model
from lungmark.core import jobs
from lungmark.core.blobs import Blobs, unsealed
from lungmark.core.database import find, lock, page_of, take_turns
from lungmark.detect.profiles import Profile
from lungmark.detect.scope import MIN_LUNG_ML
from lungmark.problems import Conflict
from lungmark.studies import service as studies

__all__ = ["Analysis", "AnalysisOut", "Finding", "HeatMap", "Model", "OutlineRuns", "SaliencyOut"]

MODEL_FOLDER = "models"


def lacks_lungs(series: studies.Series) -> bool:
    return series.lung_volume_ml is not None and series.lung_volume_ml < MIN_LUNG_ML


def store_model_file(blobs: Blobs, data: bytes) -> str:
    sha256 = hashlib.sha256(data).hexdigest()
    blobs.put(model_key(sha256), data)
    return sha256


def model_file(blobs: Blobs, sha256: str) -> bytes:
    return blobs.get(model_key(sha256))


def model_key(sha256: str) -> str:
    return f"{MODEL_FOLDER}/{sha256}.safetensors"


def sha256_in(key: str) -> str:
    return PurePosixPath(key).stem


def blocks_key(series: studies.Series, networks_sha256: str | None) -> str:
    return f"{series.folder}/blocks-{networks_sha256 or 'paper'}.safetensors"


def heat_map_key(series: studies.Series, model_id: int) -> str:
    return f"{series.folder}/scores-{model_id}.json"


def list_models(db: Session, limit: int, offset: int) -> tuple[Sequence[Model], int]:
    return page_of(db, sa.select(Model).order_by(Model.active.desc(), Model.id.desc()), limit, offset)


def active_model(db: Session) -> Model | None:
    return db.scalar(sa.select(Model).where(Model.active))


def newest_starter(db: Session) -> Model:
    return _newest(db, Model.starter_sha256.is_not(None))


def networks_for(db: Session, profile: Profile) -> str | None:
    """The hash of those that describe blocks for a new model of this profile."""
    return newest_starter(db).networks_sha256 if profile is Profile.CONTEXT else None


def lock_active(db: Session) -> Model:
    """Changes of model take turns from here to the end of the transaction."""
    take_turns(db, "models")
    db.expire_all()
    return _newest(db, Model.active.is_(True))


def model_in_use(db: Session, *, synthetic: bool) -> Model:
    """The active one; but a model of synthetic chests never judges a real one, which gets the starter."""
    active = _newest(db, Model.active.is_(True))
    return newest_starter(db) if active.synthetic and not synthetic else active


def model_for(db: Session, series: studies.Series) -> Model:
    return model_in_use(db, synthetic=series.study.synthetic)


def _newest(db: Session, condition: sa.ColumnElement[bool]) -> Model:
    return db.scalars(sa.select(Model).where(condition).order_by(Model.id.desc()).limit(1)).one()


def require_usable(db: Session, model: Model) -> None:
    if model.synthetic and studies.has_real_studies(db):
        raise Conflict(f"Model {model.id} knows only synthetic studies, and this site has real ones.")


def activate(db: Session, model_id: int) -> None:
    """Use this model from now on, and score again the studies that no one has opened."""
    take_turns(db, "models")
    db.execute(sa.update(Model).where(Model.active).values(active=False))
    lock(db, Model, model_id).active = True
    studies.mark_stale(db)
    queue_rescoring(db)


def queue_rescoring(db: Session) -> None:
    for series_id in studies.stale_series(db)[:1]:
        jobs.enqueue(db, jobs.Job.RESCORE, series_id)


def current_analysis(db: Session, series: studies.Series) -> Analysis | None:
    """None unless the series stands as analysed. After a rollback, the earlier one is back at once."""
    if series.status is not studies.Status.ANALYSED:
        return None
    in_use = series.stale and analysis_by(db, series, model_for(db, series).id)
    return in_use or analysis_by(db, series, series.scored_by)


def analysis_by(db: Session, series: studies.Series, model_id: int | None) -> Analysis | None:
    return db.scalar(sa.select(Analysis).filter_by(series_id=series.id, model_id=model_id))


def show(series: studies.Series, analysis: Analysis) -> None:
    studies.set_status(series, studies.Status.ANALYSED, findings=len(analysis.flagged))
    series.scored_by = analysis.model_id


def note_opening(db: Session, study: studies.Study) -> None:
    """From now on its findings stay, so that all its readers review the same ones."""
    study.opened = True
    for series in study.series:
        if series.stale and (analysis := current_analysis(db, lock(db, studies.Series, series.id))):
            show(series, analysis)


def findings_of(db: Session, series: studies.Series, min_score: float | None) -> AnalysisOut:
    """Refuses rather than answer with an empty list, which would read as "no nodules"."""
    analysis = current_analysis(db, series)
    if analysis is None:
        reason = series.status_reason or "The analysis has not finished."
        raise Conflict(f"Not analysed. {reason}", analysis_status=series.status)
    return describe(db, analysis, min_score)


def describe(db: Session, analysis: Analysis, min_score: float | None) -> AnalysisOut:
    """With the findings that reach `min_score`, or else the model's threshold."""
    least = analysis.model.threshold if min_score is None else min_score
    return AnalysisOut(
        id=analysis.id,
        series_id=analysis.series_id,
        model_id=analysis.model_id,
        threshold=analysis.model.threshold,
        blocks=analysis.blocks,
        flags=analysis.flags,
        limitations=find(db, studies.Series, analysis.series_id).limitations,
        items=[FindingOut.model_validate(each) for each in analysis.findings if each.score >= least],
    )


def series_of(db: Session, analysis_id: int) -> studies.Series:
    return find(db, studies.Series, find(db, Analysis, analysis_id).series_id)


def heat_map(db: Session, blobs: Blobs, analysis_id: int) -> bytes:
    analysis = find(db, Analysis, analysis_id)
    return unsealed(blobs.get(heat_map_key(series_of(db, analysis_id), analysis.model_id)))


def request_saliency(db: Session, finding_id: int) -> None:
    if (finding := find(db, Finding, finding_id)).saliency is None:
        studies.require_pixels(series_of(db, finding.analysis_id))
        jobs.enqueue(db, jobs.Job.EXPLAIN, finding_id)


def retry(db: Session, series_id: int) -> None:
    series = lock(db, studies.Series, series_id)
    if series.status is not studies.Status.FAILED:
        raise Conflict("Only an analysis that failed can be tried again.")
    studies.require_pixels(series)
    studies.set_status(series, studies.Status.QUEUED)
    jobs.enqueue(db, jobs.Job.ANALYSE, series.id)
