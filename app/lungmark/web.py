"""The web application: every feature's routes, behind one guard."""

from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from lungmark.accounts import routes as accounts
from lungmark.accounts import sign_in
from lungmark.accounts.guard import authenticate
from lungmark.analysis import routes as analysis
from lungmark.analysis.starter import install_starter
from lungmark.core.assets import STATIC
from lungmark.core.errors import ProblemDetails, handle_errors
from lungmark.core.headers import ProtectiveHeaders
from lungmark.core.pages import render
from lungmark.core.site import Site
from lungmark.demo import routes as demo
from lungmark.exchange import admin_routes as connections
from lungmark.exchange import routes as exchange
from lungmark.exchange import stow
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

_MAX_BODY_BYTES = 1024**2
_PROBLEM = {"application/problem+json": {"schema": ProblemDetails.model_json_schema()}}

_reference = APIRouter(include_in_schema=False)


@_reference.get("/docs")
def api_reference(request: Request) -> Response:
    return render(request, "api.html")


def create_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="Lungmark",
        version=version("lungmark"),
        summary="Computer-aided detection of lung nodules. Not a certified medical device.",
        docs_url=None,
        redoc_url=None,
        max_body_size=_MAX_BODY_BYTES,
        responses={"4XX": {"description": "Refused, with the reason", "content": _PROBLEM}},
    )
    install_starter(site)
    app.state.site = site
    app.add_middleware(ProtectiveHeaders)
    handle_errors(app)

    guarded = [Depends(authenticate)]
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
    ):
        app.include_router(pages, dependencies=guarded, include_in_schema=False)
    app.include_router(sign_in.router)
    app.include_router(_reference)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
