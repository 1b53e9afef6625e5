import secrets
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from lungmark.accounts.guard import Bearer, authenticate
from lungmark.core.api import ADMINS_ONLY, CurrentSite, Db, Page
from lungmark.core.pages import render
from lungmark.oversight import metrics, searching, status
from lungmark.problems import Unavailable

api = APIRouter(tags=["System"], dependencies=ADMINS_ONLY)
pages = APIRouter(dependencies=ADMINS_ONLY)
probes = APIRouter(include_in_schema=False)


@api.get("/audit")
def search_audit_log(
    db: Db, wanted: Annotated[searching.AuditQuery, Query()]
) -> Page[searching.AuditEntryOut]:
    """Newest first. `total` stops at a thousand past the offset."""
    return searching.search(db, wanted)


@api.get("/system")
def get_system(site: CurrentSite, db: Db) -> status.SystemOut:
    return status.system(site, db)


@api.get("/storage")
def get_storage(site: CurrentSite, db: Db) -> status.StorageOut:
    return status.storage(site, db)


@pages.get("/audit")
def audit_page(request: Request) -> Response:
    return render(request, "audit.html")


@pages.get("/system")
def system_page(request: Request) -> Response:
    return render(request, "system.html")


@probes.get("/health")
async def health() -> dict[str, str]:
    return {"status": "alive"}


@probes.get("/ready")
def ready(site: CurrentSite) -> dict[str, str]:
    with site.transaction() as db:
        db.execute(sa.select(1))
    if not status.store_answers(site):
        raise Unavailable("The store of images does not answer.")
    return {"status": "ready"}


@probes.get("/metrics")
def get_metrics(request: Request, site: CurrentSite, bearer: Bearer) -> Response:
    """For an admin, or for the bearer of a token that opens nothing else."""
    own = site.settings.metrics_token
    if not (
        own
        and bearer
        and secrets.compare_digest(bearer.credentials.encode(), own.get_secret_value().encode())
    ):
        authenticate(request, site, bearer)
        request.state.caller.require_admin()
    return Response(metrics.exposition(site), media_type=CONTENT_TYPE_PLAIN_0_0_4)
