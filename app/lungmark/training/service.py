"""Starting, following and cancelling a run."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.analysis import service as analyses
from lungmark.core import jobs
from lungmark.core.database import find, lock, now, page_of, take_turns
from lungmark.detect.learners import Learner
from lungmark.problems import Conflict
from lungmark.reading import service as reading
from lungmark.studies import service as studies
from lungmark.training import cohort
from lungmark.training.schemas import RunRequest
from lungmark.training.selection import Selection
from lungmark.training.tables import RunStatus, TrainingRun


def start_run(db: Session, user_id: int, request: RunRequest) -> TrainingRun:
    synthetic = not studies.has_real_studies(db)
    entries = cohort.read_entries(db, synthetic=synthetic)
    entries += cohort.unread_sample(db, request.studies, request.seed, synthetic=synthetic)
    run = _recorded(db, user_id, request, synthetic=synthetic)
    chosen = cohort.cohort_of(db, entries, request.studies, synthetic=synthetic)
    cohort.require_enough(
        chosen,
        needs_negatives=request.fine_tune or bool(request.learner and request.learner.needs_negatives),
        synthetic_left_out=not synthetic
        and not reading.read_study_ids(db).isdisjoint(studies.study_ids(db, synthetic=True)),
    )
    training = cohort.few_enough_to_tune(chosen.training) if request.fine_tune else chosen.training
    run.series = cohort.frozen(training, held_out=False) + cohort.frozen(chosen.held_out, held_out=True)
    if request.learner:
        run.learner_reason = "It was asked for."
    elif chosen.has_negatives:
        run.learner_reason = "Reads signed as complete show what normal lung looks like."
    else:
        run.learner = Learner.HD_PAN
        run.learner_reason = (
            "No training patient has a read signed as complete, so it learns from marks alone."
        )
    jobs.enqueue(db, jobs.Job.TRAIN, run.id)
    return run


def start_comparison(db: Session, user_id: int, model_id: int) -> TrainingRun:
    """A run that has its model from the start, and so only compares."""
    model, synthetic = find(db, analyses.Model, model_id), not studies.has_real_studies(db)
    analyses.require_usable(db, model)
    if model.id == analyses.model_in_use(db, synthetic=synthetic).id:
        raise Conflict(f"Model {model.id} is the one in use, so there is nothing to compare it with.")
    entries = cohort.read_entries(db, synthetic=synthetic)
    run = _recorded(
        db, user_id, RunRequest(profile=model.profile, learner=model.learner), synthetic=synthetic
    )
    run.model_id, chosen = model.id, cohort.cohort_of(db, entries, Selection(), synthetic=synthetic)
    run.series = cohort.frozen(chosen.held_out, held_out=True)
    jobs.enqueue(db, jobs.Job.TRAIN, run.id)
    return run


def _recorded(db: Session, user_id: int, request: RunRequest, *, synthetic: bool) -> TrainingRun:
    settings = request.model_dump(mode="json") | {"learner": request.learner or Learner.PL_TRI_TRAINING}
    # Or two requests could assign one patient to both sides.
    take_turns(db, "training")
    db.add(run := TrainingRun(user_id=user_id, synthetic=synthetic, learner_reason="", **settings))
    db.flush()
    return run


def list_runs(db: Session, limit: int, offset: int) -> tuple[Sequence[TrainingRun], int]:
    return page_of(db, sa.select(TrainingRun).order_by(TrainingRun.id.desc()), limit, offset)


def cancel_run(db: Session, run_id: int) -> TrainingRun:
    """The worker notices at its next report of progress, and stores no model."""
    run = lock(db, TrainingRun, run_id)
    if run.is_over:
        raise Conflict(f"Run {run.id} has already ended: {run.status}.")
    end_run(run, RunStatus.CANCELLED, "Cancelled. The active model is unchanged.")
    return run


def end_run(run: TrainingRun, status: RunStatus, message: str) -> None:
    run.status, run.message, run.finished_at = status, message, now()
