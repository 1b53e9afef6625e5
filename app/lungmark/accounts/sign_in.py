"""The only pages that are served without signing in."""

import re
from http import HTTPStatus
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from lungmark.accounts import passwords
from lungmark.accounts.guard import SESSION_COOKIE
from lungmark.core.api import CurrentSite, Db
from lungmark.core.pages import render
from lungmark.problems import Forbidden, Invalid, TooManyAttempts

Field = Annotated[str, Form(max_length=1000)]


async def _from_our_own_page(request: Request) -> None:
    """There is no session yet to hold a CSRF token, but browsers say where a form was sent from."""
    if site := request.headers.get("sec-fetch-site"):
        foreign = site not in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        foreign = origin is not None and urlsplit(origin).netloc != request.url.netloc
    if request.method == "POST" and foreign:
        raise Forbidden("This form was sent from another site.")


router = APIRouter(include_in_schema=False, dependencies=[Depends(_from_our_own_page)])


@router.get("/sign-in")
def sign_in_page(request: Request, db: Db) -> Response:
    return render(request, "sign_in.html", needs_first_admin=passwords.needs_first_admin(db))


@router.post("/sign-in")
def sign_in(
    request: Request,
    site: CurrentSite,
    name: Field = "",
    password: Field = "",
    wanted: Annotated[str, Query(alias="next")] = "/",
) -> Response:
    try:
        secret = passwords.sign_in(site, name, password)
    except (Invalid, TooManyAttempts) as problem:
        return render(request, "sign_in.html", problem.status, error=str(problem), name=name)
    return _enter(request, secret, wanted if re.fullmatch(r"/(?!/)[\w/?&=%+.,:~*-]*", wanted) else "/")


@router.get("/setup/{secret}")
def setup_page(request: Request, db: Db, secret: str) -> Response:
    return _setup_form(request, db, secret)


@router.post("/setup/{secret}")
def set_password(request: Request, db: Db, secret: str, name: Field = "", password: Field = "") -> Response:
    try:
        return _enter(request, passwords.set_password(db, secret, name, password), "/")
    except Invalid as problem:
        return _setup_form(request, db, secret, problem.status, error=str(problem), name=name)


def _setup_form(request: Request, db: Db, secret: str, status: int = 200, **context: str) -> Response:
    user = passwords.open_link(db, secret).user
    return render(request, "setup.html", status, user=user, length=passwords.MIN_PASSWORD_LENGTH, **context)


def _enter(request: Request, secret: str, path: str) -> Response:
    response = RedirectResponse(path, HTTPStatus.SEE_OTHER)
    response.set_cookie(SESSION_COOKIE, secret, httponly=True, secure=request.url.scheme == "https")
    return response
