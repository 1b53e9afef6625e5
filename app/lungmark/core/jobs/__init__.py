"""The one door to the durable job queue.

A job is a kind and the id of a row. It is queued in the transaction that makes that row, and runs at least
once: a handler makes it exactly once by writing its whole result in one transaction that checks the row.
"""

from lungmark.core.jobs.backlogs import backlogs
from lungmark.core.jobs.heartbeats import live_workers
from lungmark.core.jobs.queue import (
    Job,
    Priority,
    enqueue,
    forget_finished,
    unfinished_since,
    upgrade,
)

__all__ = [
    "Job",
    "Priority",
    "backlogs",
    "enqueue",
    "forget_finished",
    "live_workers",
    "unfinished_since",
    "upgrade",
]
