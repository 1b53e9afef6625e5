"""Running jobs, and taking over those of workers that have died."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from dbos import DBOS, DBOSPortableJSONSerializer
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from lungmark.core.jobs import heartbeats, queue
from lungmark.core.jobs.backlogs import with_work
from lungmark.core.jobs.failures import FailsVisibly, Handler
from lungmark.core.jobs.queue import Job, Priority, Waiting
from lungmark.core.outages import is_outage
from lungmark.core.site import Site
from lungmark.problems import NotFound

_GRACE_S = 8
# A job that raises is run again after growing pauses: for about a day, or for as long as an outage lasts.
_MOST_FAULTS, _LONGEST_PAUSE_S, _LONGEST_PAUSE_IN_OUTAGE_S = 35, 3600, 15
# DBOS would poll each queue by itself. One query for them all takes far less of an idle machine.
_WATCH_EVERY_S, _DBOS_POLL_S = 0.15, 60
# A crash ends every job in hand. Those that were in two run one by one, so that only its cause is given up.
_ATTEMPTS_TOGETHER, _ATTEMPTS_APART = 2, 2
_CRASHED = (
    f"The worker stopped during each of {_ATTEMPTS_TOGETHER + _ATTEMPTS_APART} attempts. "
    "It may have run out of memory."
)

log = logging.getLogger(__name__)


def work(site: Site, handlers: Mapping[Job, Handler], stop: threading.Event) -> None:
    """Run jobs until `stop` is set, taking over those of any worker that has fallen silent."""
    worker, timeout_s = _Worker(site, handlers), site.settings.worker_timeout_s
    worker.launch()
    (watcher := threading.Thread(target=worker.watch_queues, args=[stop], daemon=True)).start()
    in_touch_since = -float("inf")
    while not stop.is_set():
        try:
            with site.transaction() as db:
                heartbeats.beat(db, worker.name)
            (site.folder / "worker-alive").touch()
            # While the database was away no one could beat, so silence just after means nothing.
            if time.monotonic() - in_touch_since > timeout_s:
                worker.take_over()
        except Exception as error:
            if time.monotonic() - in_touch_since > timeout_s:
                log.warning("The worker cannot report to the database", exc_info=error)
            in_touch_since = time.monotonic()
        stop.wait(timeout_s / 10)
    watcher.join(1)
    # A job that is cut short has used up an attempt, so one that is nearly done may finish.
    DBOS.destroy(workflow_completion_timeout_sec=_GRACE_S)
    with site.transaction() as db:
        heartbeats.sign_off(db, worker.name)


class _Worker:
    def __init__(self, site: Site, handlers: Mapping[Job, Handler]) -> None:
        self.name = uuid.uuid4().hex
        self._site, self._handlers = site, handlers
        self._engine, self._timeout_s = site.engine, site.settings.worker_timeout_s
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
        self._insist(partial(heartbeats.beat, worker=self.name))
        DBOS.launch()
        for job in self._handlers:
            DBOS.register_queue(job, worker_concurrency=1, polling_interval_sec=_DBOS_POLL_S)

    def watch_queues(self, stop: threading.Event) -> None:
        while not stop.wait(_WATCH_EVERY_S):
            # The heartbeat tells of a database that is away.
            with suppress(SQLAlchemyError), self._site.transaction() as db:
                for job in with_work(db):
                    DBOS.wake_queue(job)

    def take_over(self) -> None:
        """Also what the queue itself let fall, as it can when it cannot write."""
        client = queue.client(self._engine)
        taken = client.list_workflows(status=["PENDING", "ERROR"], load_output=False)
        with self._site.transaction() as db:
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
                with self._site.transaction() as db:
                    Waiting.of(idle[workflow]).enqueue_again(db)
                client.delete_workflow(workflow)

    def _handle(self, workflow: str, job: Job, row_id: int, faults: int) -> None:
        priority = Priority.USUAL
        try:
            (status,) = queue.client(self._engine).list_workflows(workflow_ids=[workflow], load_output=False)
            priority = Waiting.of(status).priority
            # DBOS counts the first start among its recovery attempts.
            if (status.recovery_attempts or 0) <= _ATTEMPTS_TOGETHER:
                self._handlers[job](self._site, row_id)
            else:
                self._handle_apart(workflow, job, row_id)
        except NotFound:
            log.info("Job %s %d is dropped, since its subject has been deleted", job, row_id)
        except Exception as error:
            log.exception("Job %s %d met a fault", job, row_id)
            if is_outage(error) or faults < _MOST_FAULTS:
                longest_s = _LONGEST_PAUSE_IN_OUTAGE_S if is_outage(error) else _LONGEST_PAUSE_S
                faults = min(faults + 1, _MOST_FAULTS)
                again = partial(queue.enqueue, job=job, row_id=row_id, priority=priority, faults=faults)
                self._insist(partial(again, after_s=min(2**faults, longest_s)))

    def _handle_apart(self, workflow: str, job: Job, row_id: int) -> None:
        """DBOS's own count will not do here: it also rises for a job that was only waiting for its turn."""
        handler = self._handlers[job]
        with self._one_suspect:
            if (attempts := DBOS.get_all_events(workflow).get("attempts", 0)) < _ATTEMPTS_APART:
                DBOS.set_event("attempts", attempts + 1)
                handler(self._site, row_id)
                return
        log.error("Job %s %d is given up. %s", job, row_id, _CRASHED)
        if isinstance(handler, FailsVisibly):
            handler.fail(self._site, row_id, _CRASHED)

    def _insist(self, write: Callable[[Session], object]) -> None:
        """For a write that must outlast an outage."""
        while True:
            try:
                with self._site.transaction() as db:
                    write(db)
                return
            except Exception as error:
                if not is_outage(error):
                    raise
                time.sleep(1)
