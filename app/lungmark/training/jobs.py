"""In the worker: seeing a run through to its end, exactly once."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy.orm import Session

from lungmark.analysis import service as analyses
from lungmark.core import jobs
from lungmark.core.database import find, lock
from lungmark.core.outages import is_outage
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

log = logging.getLogger(__name__)


class _RunIsOver(Exception):
    """It was cancelled, or another worker has finished it."""


def train(site: Site, run_id: int) -> None:
    with suppress(_RunIsOver):
        with _unfinished(site, run_id) as (db, run):
            run.attempts += 1
            if run.attempts > jobs.MAX_ATTEMPTS:
                end_run(
                    run, RunStatus.FAILED, f"The worker stopped during each of {jobs.MAX_ATTEMPTS} attempts."
                )
                return
            run.status = RunStatus.RUNNING
            given = find(db, analyses.Model, run.model_id) if run.model_id else None
            training, held_out = (
                [each for each in run.series if each.held_out == side] for side in (False, True)
            )
        making = Making(site, run, training, held_out, partial(_progress, site, run_id))
        try:
            with jobs.uncounted_if_cut_off(site.engine, TrainingRun.attempts, run_id):
                model = given or making.model()
                _store(site, run_id, model, making.comparison(model))
        except _RunIsOver:
            raise
        except TooFewExamples as error:
            _fail(site, run_id, str(error))
        except Exception as error:
            if is_outage(error):
                raise
            log.exception("Training run %d failed", run_id)
            _fail(
                site, run_id, f"Training failed ({type(error).__name__}). The worker's log has the details."
            )
    policy.consider_retraining(site, run_id)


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


def _fail(site: Site, run_id: int, message: str) -> None:
    with _unfinished(site, run_id) as (_, run):
        end_run(run, RunStatus.FAILED, message)
