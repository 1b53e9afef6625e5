"""In the worker: seeing a run through to its end, exactly once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy.orm import Session

from lungmark.analysis import service as analyses
from lungmark.core import jobs
from lungmark.core.database import find, lock
from lungmark.core.site import Site
from lungmark.detect.examples import TooFewExamples
from lungmark.problems import Conflict
from lungmark.progress import Progress
from lungmark.training import policy, promotion
from lungmark.training.making import Making
from lungmark.training.service import end_run
from lungmark.training.tables import Comparison, RunStatus, TrainingRun

# Each report is a write, for which readers' marks would have to wait.
_REPORT_EVERY_S = 0.25


class _RunIsOver(Exception):
    """It was cancelled, or another worker has finished it."""


def train(site: Site, run_id: int) -> None:
    with suppress(_RunIsOver):
        with _unfinished(site, run_id) as (db, run):
            run.status = RunStatus.RUNNING
            given = find(db, analyses.Model, run.model_id) if run.model_id else None
            training, held_out = (
                [each for each in run.series if each.held_out == side] for side in (False, True)
            )
        making = Making(site, run, training, held_out, partial(_progress, site, run_id))
        try:
            model = given or making.model()
            _store(site, run_id, model, making.comparison(model))
        except TooFewExamples as error:
            fail(site, run_id, str(error))
    policy.consider_retraining(site, run_id)


def fail(site: Site, run_id: int, reason: str) -> None:
    with suppress(_RunIsOver), _unfinished(site, run_id) as (db, run):
        end_run(run, RunStatus.FAILED, reason)
        jobs.enqueue(db, jobs.Job.CONSIDER_RETRAINING, run_id)


@contextmanager
def _unfinished(site: Site, run_id: int) -> Iterator[tuple[Session, TrainingRun]]:
    with site.transaction() as db:
        run = lock(db, TrainingRun, run_id)
        if run.is_over:
            raise _RunIsOver
        yield db, run


def _progress(site: Site, run_id: int, start: float, end: float) -> Progress:
    due = 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            with _unfinished(site, run_id) as (_, run):
                run.message, run.progress = stage, start + (end - start) * done / total
            due = time.monotonic() + _REPORT_EVERY_S

    return report


def _store(site: Site, run_id: int, model: analyses.Model, comparison: Comparison) -> None:
    with _unfinished(site, run_id) as (db, run):
        is_new = run.model_id is None
        if is_new:
            db.add(model)
            db.flush()
        run.model_id, run.progress, comparison.model_id = model.id, 1, model.id
        db.add(comparison)
        message = f"Model {model.id} against model {comparison.active_id}: {comparison.verdict.in_words}."
        if is_new and policy.current(db).auto_promote:
            with suppress(Conflict):
                promotion.promote(db, None, model.id)
                message += " It was promoted."
        end_run(run, RunStatus.SUCCEEDED, message)
