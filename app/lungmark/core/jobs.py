"""The one door to the durable job queue.

A job is a kind and the id of a row. It is queued in the transaction that makes that row, and runs at least
once: a handler makes it exactly once by writing its whole result in one transaction that checks the row.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from enum import IntEnum, StrEnum
from functools import lru_cache

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy.orm import Mapped, Session, mapped_column

from lungmark.core.database import Table, now

# A job that has killed its worker this often is failed, so that it cannot do so for ever.
MAX_ATTEMPTS = 4

_APPLICATION = "lungmark"
# Fixed, or DBOS would derive it from the code and strand queued jobs at each upgrade.
_VERSION = "1"
_WORKFLOW = "job"
_GRACE_S = 8
# A job that raises is run again after growing pauses, for about a day.
_MOST_FAULTS, _LONGEST_PAUSE_S = 35, 3600

log = logging.getLogger(__name__)


class Job(StrEnum):
    """Each kind has a queue of its own, so that a new study never waits behind a long training run."""

    ANALYSE = "analyse"
    COMPARE_EXAMS = "compare_exams"
    CONSIDER_RETRAINING = "consider_retraining"
    CONSIDER_EXCHANGE = "consider_exchange"
    EXPLAIN = "explain"
    FETCH = "fetch"
    IMPORT_ARRIVED = "import_arrived"
    IMPORT_HELD = "import_held"
    REGISTER = "register"
    RESCORE = "rescore"
    SEND = "send"
    TRAIN = "train"


# Each look at a queue costs a little, so only those that a reader waits for are watched closely.
_POLL_S = {Job.ANALYSE: 0.15, Job.EXPLAIN: 0.25}


class Priority(IntEnum):
    """Within a queue."""

    URGENT = 1
    USUAL = 2
    BACKLOG = 3


class Heartbeat(Table):
    __tablename__ = "heartbeats"

    worker: Mapped[str] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]


def upgrade(engine: sa.Engine) -> None:
    logging.getLogger("dbos").setLevel(logging.WARNING)
    DBOS.migrate(f"sqlite:///{engine.url.database}")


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
    options: EnqueueOptions = {"workflow_name": _WORKFLOW, "queue_name": job, "app_version": _VERSION}
    options["priority"] = int(priority)
    if after_s > 0:
        options["delay_seconds"] = after_s
    _client(db.connection().engine).enqueue_in_transaction(db, options, str(job), row_id, faults)


@lru_cache(maxsize=1)
def _client(engine: sa.Engine) -> DBOSClient:
    return DBOSClient(
        system_database_engine=engine, serializer=DBOSPortableJSONSerializer(), application_name=_APPLICATION
    )


def any_worker_alive(db: Session, timeout_s: float) -> bool:
    recently = now() - timedelta(seconds=timeout_s)
    return bool(db.scalar(sa.select(sa.exists().where(Heartbeat.seen_at >= recently))))


def work(
    engine: sa.Engine, handlers: Mapping[Job, Callable[[int], None]], timeout_s: float, stop: threading.Event
) -> None:
    """Run jobs until `stop` is set, taking over those of any worker that has been silent for `timeout_s`."""
    worker = uuid.uuid4().hex
    DBOS(
        config={
            "name": _APPLICATION,
            "application_version": _VERSION,
            "executor_id": worker,
            "system_database_url": f"sqlite:///{engine.url.database}",
            "system_database_engine": engine,
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "log_level": "WARNING",
        }
    )

    @DBOS.step()
    def handle(job: str, row_id: int, faults: int) -> None:
        try:
            handlers[Job(job)](row_id)
        except Exception:
            log.exception("Job %s %d met a fault", job, row_id)
            if faults < _MOST_FAULTS:
                _put_back(engine, Job(job), row_id, faults + 1)

    @DBOS.workflow(name=_WORKFLOW)
    def run(job: str, row_id: int, faults: int = 0) -> None:
        handle(job, row_id, faults)

    # The heartbeat comes first, or a worker killed just after taking a job would never be missed.
    _beat(engine, worker, now())
    DBOS.launch()
    for job in handlers:
        DBOS.register_queue(job, worker_concurrency=1, polling_interval_sec=_POLL_S.get(job, 1))
    while not stop.is_set():
        _beat(engine, worker, now())
        _take_over(engine, now() - timedelta(seconds=timeout_s))
        stop.wait(timeout_s / 10)
    # A job that is cut short has used up an attempt, so one that is nearly done may finish.
    DBOS.destroy(workflow_completion_timeout_sec=_GRACE_S)
    # Signing off as long silent hands unfinished jobs to the next worker at once.
    _beat(engine, worker, now() - timedelta(days=1))


def _put_back(engine: sa.Engine, job: Job, row_id: int, faults: int) -> None:
    """A full disk or a locked database passes, and may be what keeps this from working too."""
    while True:
        try:
            with Session(engine) as db, db.begin():
                enqueue(db, job, row_id, after_s=min(2**faults, _LONGEST_PAUSE_S), faults=faults)
            return
        except sa.exc.OperationalError:
            time.sleep(_GRACE_S)


def _beat(engine: sa.Engine, worker: str, at: datetime) -> None:
    with Session(engine) as db, db.begin():
        db.merge(Heartbeat(worker=worker, seen_at=at))


def _take_over(engine: sa.Engine, silent_since: datetime) -> None:
    silent = Heartbeat.seen_at < silent_since
    with Session(engine) as db, db.begin():
        if workers := list(db.scalars(sa.select(Heartbeat.worker).where(silent))):
            if resumed := DBOS.recover_workflows(workers):
                log.info("Resuming %d jobs of a worker that stopped", len(resumed))
            db.execute(sa.delete(Heartbeat).where(silent, Heartbeat.worker.in_(workers)))
