"""How much is in each queue. DBOS can only list jobs, so this counts in its documented table."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.database import is_sqlite, now

_COLUMNS = "queue_name", "status", "created_at", "delay_until_epoch_ms"


@dataclass(frozen=True)
class Backlog:
    job: str
    running: int
    waiting: int
    postponed: int
    longest_wait_s: float


def backlogs(db: Session) -> list[Backlog]:
    schema = None if is_sqlite(db) else "dbos"
    job, state, created_ms, due_ms = sa.table("workflow_status", *map(sa.column, _COLUMNS), schema=schema).c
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
