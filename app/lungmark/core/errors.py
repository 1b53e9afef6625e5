"""Refusals as RFC 9457 problems for programs, and as pages for people."""

import logging
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel
from sqlalchemy.exc import DataError, SQLAlchemyError
from starlette.exceptions import HTTPException

from lungmark.core.headers import POLICY
from lungmark.core.outages import as_outage
from lungmark.core.pages import render
from lungmark.problems import Invalid, Problem

FAULT = "Lungmark met a fault of its own. The server's log has the details."

log = logging.getLogger(__name__)


class ProblemDetails(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def problem_details(status: HTTPStatus, detail: str, **members: object) -> dict[str, object]:
    return ProblemDetails(title=status.phrase, status=status, detail=detail).model_dump() | members


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(Problem)
    def refused(request: Request, problem: Problem) -> Response:
        return _answer(request, problem.status, str(problem), **problem.members)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        causes = [_cause(each["loc"], each["msg"]) for each in error.errors()[:10]]
        return _answer(request, HTTPStatus.UNPROCESSABLE_ENTITY, "; ".join(causes))

    @app.exception_handler(HTTPException)
    def unroutable(request: Request, error: HTTPException) -> Response:
        response = _answer(request, HTTPStatus(error.status_code), error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(OSError)
    @app.exception_handler(SQLAlchemyError)
    def cut_off(request: Request, error: Exception) -> Response:
        if isinstance(error, DataError):
            return refused(
                request, Invalid("The request holds a value that cannot be stored, such as a NUL.")
            )
        if (outage := as_outage(error)) is None:
            raise error
        log.warning("A request met an outage", exc_info=error)
        return refused(request, outage)

    @app.exception_handler(Exception)
    def fault(request: Request, _: Exception) -> Response:
        # This answer is made outside all middleware.
        response = _answer(request, HTTPStatus.INTERNAL_SERVER_ERROR, FAULT)
        response.headers.update({"Cache-Control": "no-store", "Content-Security-Policy": POLICY})
        return response


def _cause(place: tuple[str | int, ...], message: str) -> str:
    """A rule of ours about the whole request says all that is needed."""
    said = message.removeprefix("Value error, ")
    return said if len(place) == 1 and said != message else f"{'.'.join(map(str, place))}: {said}"


def _answer(request: Request, status: HTTPStatus, detail: str, **members: object) -> Response:
    if request.url.path.startswith(("/api/", "/metrics", "/ready")):
        headers = {"WWW-Authenticate": "Bearer"} if status is HTTPStatus.UNAUTHORIZED else None
        body = problem_details(status, detail, **members)
        return JSONResponse(body, status, headers, media_type="application/problem+json")
    if status is HTTPStatus.UNAUTHORIZED:
        wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", HTTPStatus.SEE_OTHER)
    return render(request, "error.html", status, title=status.phrase, detail=detail)
