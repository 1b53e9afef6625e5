"""Trying a fetch or a delivery again and again, for as long as the peer may only be down."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import lock, now
from lungmark.core.jobs.failures import own_fault
from lungmark.core.site import Site
from lungmark.exchange.tables import Delivery, Fetch, State
from lungmark.problems import Conflict, NoAnswer, NotFound, Problem, Unavailable

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 2, 600
# With those pauses, about four days: longer than any holiday weekend.
_MOST_ATTEMPTS = 600

Some = TypeVar("Some", Fetch, Delivery)

log = logging.getLogger(__name__)


class Superfluous(Exception):
    """The errand should no longer be run. The message says why."""


def start(db: Session, errand: Some) -> Some:
    db.add(errand)
    db.flush()
    _enqueue(db, errand, 0)
    return errand


def attempt(site: Site, table: type[Some], row_id: int, work: Callable[[Site, Some], None]) -> None:
    with site.transaction() as db:
        errand = lock(db, table, row_id)
        # Asking for a retry leaves a second job behind, which finds the time put off.
        if errand.state is not State.WAITING or errand.due_at > now() + timedelta(seconds=1):
            return
        errand.attempts += 1
    _settle(site, table, row_id, *_outcome(site, errand, work))


def fail(table: type[Some], site: Site, row_id: int, reason: str) -> None:
    _settle(site, table, row_id, State.FAILED, reason)


def retry(db: Session, errand: Some) -> None:
    _require_undone(errand)
    if isinstance(errand, Fetch) and errand.state is State.CANCELLED:
        errand.fetched_series = []
    errand.state, errand.attempts = State.WAITING, 0
    _enqueue(db, errand, 0)


def cancel(errand: Some) -> None:
    _require_undone(errand)
    errand.state = State.CANCELLED


def listed(table: type[Some], troubled: bool) -> sa.Select[Some]:
    return sa.select(table).where(is_troubled(table) if troubled else sa.true()).order_by(table.id.desc())


def is_troubled(table: type[Some]) -> sa.ColumnElement[bool]:
    return table.state.in_((State.WAITING, State.FAILED)) & table.fault.is_not(None)


def _require_undone(errand: Some) -> None:
    if errand.state is State.DONE:
        raise Conflict("This is done already.")


def _outcome(site: Site, errand: Some, work: Callable[[Site, Some], None]) -> tuple[State, str | None]:
    later = State.WAITING if errand.attempts < _MOST_ATTEMPTS else State.FAILED
    try:
        work(site, errand)
    except (NoAnswer, Unavailable) as problem:
        return later, str(problem)
    except Problem as problem:
        return State.FAILED, str(problem)
    except Superfluous as reason:
        return State.CANCELLED, str(reason)
    except Exception as error:
        log.exception("%s %d failed", type(errand).__name__, errand.id)
        return later, own_fault(error)
    return State.DONE, None


def _settle(site: Site, table: type[Some], row_id: int, state: State, fault: str | None) -> None:
    # The errand is gone if its peer has been removed meanwhile.
    with suppress(NotFound), site.transaction() as db:
        errand = lock(db, table, row_id)
        if errand.state is State.WAITING or state is State.DONE:
            errand.state, errand.fault = state, fault
        if errand.state is State.WAITING:
            _enqueue(db, errand, min(_FIRST_PAUSE_S * 2 ** (errand.attempts - 1), _LONGEST_PAUSE_S))


def _enqueue(db: Session, errand: Some, after_s: float) -> None:
    """What is tried again, or was asked for by no one, lets the rest go first."""
    errand.due_at = now() + timedelta(seconds=after_s)
    job = jobs.Job.FETCH if isinstance(errand, Fetch) else jobs.Job.SEND
    can_wait = errand.attempts or (isinstance(errand, Fetch) and errand.prior_of_id)
    priority = jobs.Priority.BACKLOG if can_wait else jobs.Priority.USUAL
    jobs.enqueue(db, job, errand.id, priority=priority, after_s=after_s)
