"""What a site lets happen without an admin."""

import logging

from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import newest
from lungmark.core.site import Site
from lungmark.problems import Conflict
from lungmark.reading import service as reading
from lungmark.training import service
from lungmark.training.schemas import Policy
from lungmark.training.tables import PolicyChoice, TrainingRun

log = logging.getLogger(__name__)


def current(db: Session) -> Policy:
    choice = newest(db, PolicyChoice)
    return Policy.model_validate(choice.policy if choice else {})


def choose(db: Session, user_id: int, policy: Policy) -> None:
    db.add(PolicyChoice(user_id=user_id, policy=policy.model_dump(mode="json")))
    jobs.enqueue(db, jobs.Job.CONSIDER_RETRAINING, 0)


def consider_retraining(site: Site, _: int) -> None:
    """In the worker, after each signature and each run."""
    try:
        with site.transaction() as db:
            if (choice := newest(db, PolicyChoice)) and _is_due(db, policy := current(db)):
                run = service.start_run(db, choice.user_id, policy.run)
                # Another worker may have come to the same conclusion.
                if not _is_due(db, policy, but_for=run.id):
                    raise Conflict("A run has just been started.")
    except Conflict as refusal:
        log.info("Retraining was due, and did not start. %s", refusal)


def _is_due(db: Session, policy: Policy, but_for: int = 0) -> bool:
    last = newest(db, TrainingRun, TrainingRun.id != but_for, TrainingRun.series.any(held_out=False))
    if policy.retrain_every is None or (last and not last.is_over):
        return False
    return reading.signatures_since(db, last.created_at if last else None) >= policy.retrain_every
