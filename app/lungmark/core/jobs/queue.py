"""Putting jobs in the queue, and looking at what waits there."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import IntEnum, StrEnum
from functools import lru_cache

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus
from sqlalchemy.orm import Session

from lungmark.core.database import now

APPLICATION = "lungmark"
# Fixed, or DBOS would derive it from the code and strand queued jobs at each upgrade.
VERSION = "1"
WORKFLOW = "job"

_UNFINISHED = ["DELAYED", "ENQUEUED", "PENDING", "ERROR"]
_REMEMBERED_FOR = timedelta(days=2)


class Job(StrEnum):
    """Each kind has a queue of its own, so that a new study never waits behind a long training run."""

    ANALYSE = "analyse"
    COMPARE_EXAMS = "compare_exams"
    CONSIDER_RETRAINING = "consider_retraining"
    CONSIDER_EXCHANGE = "consider_exchange"
    ERASE = "erase"
    ERASE_AGAIN = "erase_again"
    EXPLAIN = "explain"
    FETCH = "fetch"
    IMPORT_ARRIVED = "import_arrived"
    IMPORT_HELD = "import_held"
    REGISTER = "register"
    RESCORE = "rescore"
    SEND = "send"
    TRAIN = "train"


class Priority(IntEnum):
    """Within a queue."""

    URGENT = 1
    USUAL = 2
    BACKLOG = 3


@dataclass(frozen=True)
class Waiting:
    job: Job
    row_id: int
    priority: Priority
    due_at: datetime

    @classmethod
    def of(cls, status: WorkflowStatus) -> "Waiting":
        assert status.input
        job, row_id, *_ = status.input["args"]
        due_at = datetime.fromtimestamp((status.delay_until_epoch_ms or status.created_at or 0) / 1000, UTC)
        priority = Priority(status.priority or Priority.USUAL)
        return cls(Job(job), row_id, priority, due_at)

    def enqueue_again(self, db: Session) -> None:
        enqueue(
            db, self.job, self.row_id, priority=self.priority, after_s=(self.due_at - now()).total_seconds()
        )


def upgrade(engine: sa.Engine) -> None:
    logging.getLogger("dbos").setLevel(logging.WARNING)
    DBOS.migrate(address_of(engine))


def address_of(engine: sa.Engine) -> str:
    if engine.name == "sqlite":
        return f"sqlite:///{engine.url.database}"
    return engine.url.render_as_string(hide_password=False)


def enqueue(
    db: Session,
    job: Job,
    row_id: int,
    *,
    priority: Priority = Priority.USUAL,
    after_s: float = 0,
    faults: int = 0,
) -> None:
    """The job exists if and only if the caller's transaction commits."""
    options: EnqueueOptions = {"workflow_name": WORKFLOW, "queue_name": job, "app_version": VERSION}
    options["priority"] = int(priority)
    if after_s > 0:
        options["delay_seconds"] = after_s
    client(db.connection().engine).enqueue_in_transaction(db, options, str(job), row_id, faults)


def unfinished_since(engine: sa.Engine, moment: datetime) -> list[Waiting]:
    """Every job that was unfinished at some time from then until now."""
    waiting = client(engine).list_workflows(status=_UNFINISHED, load_output=False)
    ended = client(engine).list_workflows(completed_after=moment.isoformat(), load_output=False)
    return [Waiting.of(each) for each in (*waiting, *ended)]


def forget_finished(engine: sa.Engine) -> None:
    before = (now() - _REMEMBERED_FOR).isoformat()
    while old := client(engine).list_workflows(
        status="SUCCESS", completed_before=before, limit=500, load_input=False, load_output=False
    ):
        client(engine).delete_workflows([each.workflow_id for each in old])


@lru_cache(maxsize=1)
def client(engine: sa.Engine) -> DBOSClient:
    return DBOSClient(
        system_database_engine=engine,
        serializer=DBOSPortableJSONSerializer(),
        application_name=APPLICATION,
        retry_connection_errors=False,
    )
