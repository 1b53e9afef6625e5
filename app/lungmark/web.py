"""The web application: every feature's routes, behind one guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio.to_thread
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.middleware.sessions import SessionMiddleware

from lungmark.accounts import oidc, sign_in
from lungmark.accounts import routes as accounts
from lungmark.accounts.guard import authenticate
from lungmark.analysis import routes as analysis
from lungmark.analysis.starter import install_starter
from lungmark.core.assets import STATIC
from lungmark.core.errors import ProblemDetails, handle_errors
from lungmark.core.headers import ProtectiveHeaders
from lungmark.core.hosts import KnownHosts
from lungmark.core.pages import render
from lungmark.core.site import Site
from lungmark.core.site_key import derived
from lungmark.demo import routes as demo
from lungmark.exchange import admin_routes as connections
from lungmark.exchange import routes as exchange
from lungmark.exchange import stow
from lungmark.oversight import routes as oversight
from lungmark.oversight.metrics import Measured
from lungmark.oversight.trail import audited, recent_looks
from lungmark.reading import finding_routes as findings
from lungmark.reading import routes as reading
from lungmark.reading import team_routes as teams
from lungmark.reading.labels import routes as labels
from lungmark.reporting import follow_up_routes as follow_up
from lungmark.reporting import routes as reports
from lungmark.studies import routes as studies
from lungmark.studies.identity import routes as patients
from lungmark.training import model_routes as models
from lungmark.training import routes as training
from lungmark.upkeep import routes as upkeep

_MAX_BODY_BYTES, _MOST_THREADS = 1024**2, 1000
_PROBLEM = {"application/problem+json": {"schema": ProblemDetails.model_json_schema()}}

_reference = APIRouter(include_in_schema=False)


@_reference.get("/docs")
def api_reference(request: Request) -> Response:
    return render(request, "api.html")


@asynccontextmanager
async def _with_enough_threads(_: FastAPI) -> AsyncIterator[None]:
    """A request that holds a lock needs a thread to end. Those that wait for it must not have them all."""
    anyio.to_thread.current_default_thread_limiter().total_tokens = _MOST_THREADS
    yield


def create_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="Lungmark",
        version=version("lungmark"),
        summary="Computer-aided detection of lung nodules. Not a certified medical device.",
        lifespan=_with_enough_threads,
        docs_url=None,
        redoc_url=None,
        max_body_size=_MAX_BODY_BYTES,
        responses={"4XX": {"description": "Refused, with the reason", "content": _PROBLEM}},
    )
    install_starter(site)
    app.state.site, app.state.recent_looks = site, recent_looks()
    _add_middleware(app, site)
    handle_errors(app)

    guarded = [Depends(authenticate), Depends(audited, scope="function")]
    for api in (
        studies.api,
        demo.api,
        analysis.api,
        findings.api,
        reading.api,
        reports.api,
        follow_up.api,
        teams.api,
        labels.api,
        exchange.api,
        stow.api,
        connections.api,
        patients.api,
        training.api,
        models.api,
        accounts.api,
        upkeep.api,
        oversight.api,
    ):
        app.include_router(api, prefix="/api/v1", dependencies=guarded)
    for pages in (
        studies.pages,
        reading.pages,
        teams.pages,
        reports.pages,
        follow_up.pages,
        exchange.pages,
        connections.pages,
        patients.pages,
        models.pages,
        accounts.pages,
        oversight.pages,
    ):
        app.include_router(pages, dependencies=guarded, include_in_schema=False)
    app.include_router(sign_in.router)
    app.include_router(_reference)
    app.include_router(oversight.probes)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


def _add_middleware(app: FastAPI, site: Site) -> None:
    settings = site.settings
    app.state.provider = oidc.Provider(settings) if settings.oidc_issuer else None
    if app.state.provider:
        with site.transaction() as db:
            key = derived(db, "single sign-on")
        # A signed cookie, so that any server can take the answer to another's question.
        app.add_middleware(
            SessionMiddleware,
            key,
            "lungmark_sign_in",
            max_age=600,
            path=oidc.PATH,
            https_only=settings.is_behind_tls,
        )
    app.add_middleware(KnownHosts, settings)
    app.add_middleware(Measured)
    app.add_middleware(ProtectiveHeaders, is_behind_tls=settings.is_behind_tls)
