"""Running jobs, and taking over those of workers that have died."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer
from sqlalchemy.orm import Session

from lungmark.core.jobs import heartbeats, queue
from lungmark.core.jobs.attempts import MAX_ATTEMPTS, insist
from lungmark.core.jobs.queue import Job, Priority, Waiting
from lungmark.core.outages import is_outage
from lungmark.problems import NotFound

Handlers = Mapping[Job, Callable[[int], None]]

_GRACE_S = 8
# A job that raises is run again after growing pauses: for about a day, or for as long as an outage lasts.
_MOST_FAULTS, _LONGEST_PAUSE_S, _LONGEST_PAUSE_IN_OUTAGE_S = 35, 3600, 15
# Each look at a queue costs a little, so only those that a reader waits for are watched closely.
_POLL_S = {Job.ANALYSE: 0.15, Job.EXPLAIN: 0.25}
_SUSPECT_FROM_START = 3
# They take much memory, and have no row in which to count their attempts.
_WITHOUT_A_COUNT = Job.EXPLAIN, Job.IMPORT_HELD

log = logging.getLogger(__name__)


def work(
    engine: sa.Engine,
    handlers: Handlers,
    timeout_s: float,
    stop: threading.Event,
    on_beat: Callable[[], object] = lambda: None,
) -> None:
    """Run jobs until `stop` is set, taking over those of any worker that has been silent for `timeout_s`."""
    worker = _Worker(engine, handlers, timeout_s)
    worker.launch()
    in_touch_since = -float("inf")
    while not stop.is_set():
        try:
            with Session(engine) as db, db.begin():
                heartbeats.beat(db, worker.name)
            on_beat()
            # While the database was away no one could beat, so silence just after means nothing.
            if time.monotonic() - in_touch_since > timeout_s:
                worker.take_over()
        except Exception as error:
            if time.monotonic() - in_touch_since > timeout_s:
                log.warning("The worker cannot report to the database", exc_info=error)
            in_touch_since = time.monotonic()
        stop.wait(timeout_s / 10)
    # A job that is cut short has used up an attempt, so one that is nearly done may finish.
    DBOS.destroy(workflow_completion_timeout_sec=_GRACE_S)
    with Session(engine) as db, db.begin():
        heartbeats.sign_off(db, worker.name)


class _Worker:
    def __init__(self, engine: sa.Engine, handlers: Handlers, timeout_s: float) -> None:
        self.name = uuid.uuid4().hex
        self._engine, self._handlers, self._timeout_s = engine, handlers, timeout_s
        self._running: set[str] = set()
        self._idle_since: dict[str, float] = {}
        self._one_suspect = threading.Lock()

    def launch(self) -> None:
        DBOS(
            config={
                "name": queue.APPLICATION,
                "application_version": queue.VERSION,
                "executor_id": self.name,
                "system_database_url": queue.address_of(self._engine),
                "system_database_engine": self._engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "ERROR",
            }
        )

        @DBOS.step()
        def handle(job: str, row_id: int, faults: int) -> None:
            self._running.add(workflow := str(DBOS.workflow_id))
            try:
                self._handle(workflow, Job(job), row_id, faults)
            finally:
                self._running.discard(workflow)

        @DBOS.workflow(name=queue.WORKFLOW)
        def run(job: str, row_id: int, faults: int = 0) -> None:
            handle(job, row_id, faults)

        # The heartbeat comes first, or another worker would take this one for dead.
        insist(self._engine, partial(heartbeats.beat, worker=self.name))
        DBOS.launch()
        for job in self._handlers:
            DBOS.register_queue(job, worker_concurrency=1, polling_interval_sec=_POLL_S.get(job, 1))

    def take_over(self) -> None:
        """Also what the queue itself let fall, as it can when it cannot write."""
        client = queue.client(self._engine)
        taken = client.list_workflows(status=["PENDING", "ERROR"], load_output=False)
        with Session(self._engine) as db:
            alive = heartbeats.live_workers(db, self._timeout_s)
        dead = {str(each.executor_id) for each in taken if each.status == "PENDING"} - alive
        if dead and (resumed := DBOS.recover_workflows(list(dead))):
            log.info("Resuming %d jobs of a worker that stopped", len(resumed))

        idle = {
            each.workflow_id: each
            for each in taken
            if (each.status == "ERROR" or each.executor_id == self.name)
            and each.workflow_id not in self._running
        }
        self._idle_since = {each: self._idle_since.get(each, time.monotonic()) for each in idle}
        for workflow, since in self._idle_since.items():
            if time.monotonic() - since > self._timeout_s:
                with Session(self._engine) as db, db.begin():
                    Waiting.of(idle[workflow]).enqueue_again(db)
                client.delete_workflow(workflow)

    def _handle(self, workflow: str, job: Job, row_id: int, faults: int) -> None:
        priority = Priority.USUAL
        try:
            (status,) = queue.client(self._engine).list_workflows(workflow_ids=[workflow], load_output=False)
            priority = Waiting.of(status).priority
            if job in _WITHOUT_A_COUNT and (status.recovery_attempts or 0) > MAX_ATTEMPTS:
                log.error("Job %s %d is given up, since the worker stopped during each attempt", job, row_id)
                return
            # A crash ends every job in hand. Those that were in two run one by one, so only its cause fails.
            is_suspect = (status.recovery_attempts or 0) >= _SUSPECT_FROM_START
            with self._one_suspect if is_suspect else nullcontext():
                self._handlers[job](row_id)
        except NotFound:
            log.info("Job %s %d is dropped, since its subject has been deleted", job, row_id)
        except Exception as error:
            log.exception("Job %s %d met a fault", job, row_id)
            if is_outage(error) or faults < _MOST_FAULTS:
                longest_s = _LONGEST_PAUSE_IN_OUTAGE_S if is_outage(error) else _LONGEST_PAUSE_S
                faults = min(faults + 1, _MOST_FAULTS)
                again = partial(queue.enqueue, job=job, row_id=row_id, priority=priority, faults=faults)
                insist(self._engine, partial(again, after_s=min(2**faults, longest_s)))
