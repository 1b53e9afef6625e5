"""The only pages that are served without signing in."""

import re
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from lungmark.accounts import oidc, passwords
from lungmark.accounts.guard import SESSION_COOKIE, address_of, enter_refusal
from lungmark.core.api import CurrentSite, Db
from lungmark.core.pages import render
from lungmark.problems import Forbidden, Invalid, NoAnswer, NotFound, TooManyAttempts

Field = Annotated[str, Form(max_length=1000)]
Wanted = Annotated[str, Query(alias="next", max_length=2000)]


async def _from_our_own_page(request: Request, site: CurrentSite) -> None:
    """There is no session yet to hold a CSRF token, but browsers say where a form was sent from."""
    if source := request.headers.get("sec-fetch-site"):
        foreign = source not in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        foreign = origin is not None and origin not in (
            site.settings.origin,
            f"{request.url.scheme}://{request.url.netloc}",
        )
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
    wanted: Wanted = "/",
) -> Response:
    try:
        secret = passwords.sign_in(site, name, password, address_of(request))
    except (Invalid, TooManyAttempts) as problem:
        if isinstance(problem, TooManyAttempts):
            enter_refusal(request, site, "Sign in after too many wrong passwords")
        return render(request, "sign_in.html", problem.status, error=str(problem), name=name)
    return _enter(request, secret, wanted)


@router.get(oidc.PATH)
async def go_to_provider(request: Request, wanted: Wanted = "/") -> Response:
    provider = _provider(request)
    request.session["next"] = wanted
    return await provider.redirect(request)


@router.get(f"{oidc.PATH}/callback")
async def return_from_provider(request: Request, site: CurrentSite) -> Response:
    try:
        claims = await _provider(request).claims(request)
        secret = await run_in_threadpool(oidc.sign_in, site, claims, address_of(request))
    except (Forbidden, NoAnswer) as problem:
        return render(request, "sign_in.html", problem.status, error=str(problem))
    return _enter(request, secret, request.session.pop("next", "/"))


@router.get("/setup/{secret}")
def setup_page(request: Request, db: Db, secret: str) -> Response:
    return _setup_form(request, db, secret)


@router.post("/setup/{secret}")
def set_password(request: Request, db: Db, secret: str, name: Field = "", password: Field = "") -> Response:
    try:
        return _enter(request, passwords.set_password(db, secret, name, password, address_of(request)), "/")
    except Invalid as problem:
        return _setup_form(request, db, secret, problem.status, error=str(problem), name=name)


def _setup_form(request: Request, db: Db, secret: str, status: int = 200, **context: str) -> Response:
    user = passwords.open_link(db, secret).user
    return render(request, "setup.html", status, user=user, length=passwords.MIN_PASSWORD_LENGTH, **context)


def _provider(request: Request) -> oidc.Provider:
    provider: oidc.Provider | None = request.app.state.provider
    if provider is None:
        raise NotFound("This site has no single sign-on.")
    return provider


def _enter(request: Request, secret: str, wanted: str) -> Response:
    is_ours = re.fullmatch(r"/(?!/)[\w/?&=%+.,:~*-]*", wanted)
    response = RedirectResponse(wanted if is_ours else "/", HTTPStatus.SEE_OTHER)
    secure = request.url.scheme == "https" or request.app.state.site.settings.is_behind_tls
    response.set_cookie(SESSION_COOKIE, secret, httponly=True, secure=secure, samesite="lax")
    return response
