"""How much is in each queue. DBOS can only list jobs, so this counts in its documented table."""

from dataclasses import dataclass
from functools import cache

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.database import is_sqlite, now
from lungmark.core.jobs.queue import Job

_COLUMNS = "queue_name", "status", "created_at", "delay_until_epoch_ms"


@dataclass(frozen=True)
class Backlog:
    job: str
    running: int
    waiting: int
    postponed: int
    longest_wait_s: float


def backlogs(db: Session) -> list[Backlog]:
    job, state, created_ms, due_ms = _table(is_sqlite(db)).c
    states = "PENDING", "ENQUEUED", "DELAYED"
    since_ms = sa.func.min(sa.func.coalesce(due_ms, created_ms)).filter(state == "ENQUEUED")
    query = sa.select(job, *(sa.func.count().filter(state == each) for each in states), since_ms)
    rows = db.execute(query.where(state.in_(states)).group_by(job).order_by(job))
    return [
        Backlog(
            str(name), running, waiting, postponed, max(0, now().timestamp() - since / 1000) if since else 0
        )
        for name, running, waiting, postponed, since in map(tuple, rows)
    ]


def with_work(db: Session) -> list[Job]:
    """The queues in which a job is due."""
    return [*map(Job, db.scalars(_with_work(is_sqlite(db))))]


@cache
def _with_work(in_sqlite: bool) -> sa.CompoundSelect[str]:
    # SQLite uses DBOS's partial index only where a query repeats its condition to the letter.
    is_due = sa.text("status IN ('ENQUEUED', 'PENDING') AND status = 'ENQUEUED'")
    queue = _table(in_sqlite).c.queue_name
    names = [sa.literal_column(f"'{job}'", sa.String) for job in Job]
    return sa.union_all(*(sa.select(name).where(sa.exists().where(queue == name, is_due)) for name in names))


def _table(in_sqlite: bool) -> sa.TableClause:
    return sa.table("workflow_status", *map(sa.column, _COLUMNS), schema=None if in_sqlite else "dbos")
