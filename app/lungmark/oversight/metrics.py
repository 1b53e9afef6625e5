"""For Prometheus: this process's requests, and how the whole site stands. Requests are logged here too."""

import logging
import time
from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lungmark.core import jobs
from lungmark.core.site import Site
from lungmark.oversight import status
from lungmark.studies.service import Series, Status

_BUCKETS_S = 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 60
_PROCESS = CollectorRegistry()
_REQUESTS = Histogram(
    "lungmark_request_seconds", "Time to answer.", ("route", "status"), registry=_PROCESS, buckets=_BUCKETS_S
)
ProcessCollector(registry=_PROCESS)

log = logging.getLogger("lungmark.requests")


class Measured:
    """A request is known by its route's name alone: its address may hold a patient's name or a secret."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, code = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal code
            code = message.get("status", code)
            await send(message)

        try:
            await self.app(scope, receive, noting_status)
        finally:
            if scope["type"] == "http":
                _note(scope, code, time.perf_counter() - began)


def _note(scope: Scope, code: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "name", None) or "other"
    _REQUESTS.labels(route, code).observe(seconds)
    if code >= 500 or scope["method"] != "GET":
        user = getattr(scope.get("state", {}).get("caller"), "id", None)
        fields = {"route": route, "status": code, "ms": round(1000 * seconds), "user_id": user}
        log.info("%s answered %d", route, code, extra={"fields": fields})


def exposition(site: Site) -> bytes:
    return generate_latest(_PROCESS) + generate_latest(_Standing(site))


class _Standing(Collector):
    def __init__(self, site: Site) -> None:
        self._site = site

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._site.transaction() as db:
            system = status.system(self._site, db)
            counted = (
                sa.select(Series.status, sa.func.count()).filter_by(retired_at=None).group_by(Series.status)
            )
            by_status = dict.fromkeys(Status, 0) | dict(db.execute(counted).all())
        yield GaugeMetricFamily("lungmark_workers", "Workers alive.", system.workers)
        yield GaugeMetricFamily("lungmark_store_up", "Whether the store answers.", system.store_answers)
        yield GaugeMetricFamily("lungmark_spare_bytes", "Free disk above the floor.", system.spare_bytes)

        series = GaugeMetricFamily("lungmark_series", "Series by status.", labels=["status"])
        for state, count in by_status.items():
            series.add_metric([state], count)
        held = GaugeMetricFamily("lungmark_jobs", "Unfinished jobs.", labels=["job", "state"])
        waits = GaugeMetricFamily("lungmark_longest_wait_seconds", "Of a job that is due.", labels=["job"])
        queues = {each.job: each for each in system.queues}
        for job in jobs.Job:
            for name in ("running", "waiting", "postponed"):
                held.add_metric([job, name], getattr(queues.get(job), name, 0))
            waits.add_metric([job], getattr(queues.get(job), "longest_wait_s", 0))
        yield from (series, held, waits)
