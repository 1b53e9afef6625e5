"""The check that stands before every route but those for signing in."""

import secrets
from datetime import timedelta
from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from lungmark.accounts import credentials
from lungmark.accounts.tables import Credential, Purpose
from lungmark.audit import service as audit
from lungmark.core.access import Caller
from lungmark.core.api import CurrentSite
from lungmark.core.database import now
from lungmark.core.site import Site
from lungmark.problems import Forbidden, NotSignedIn

SESSION_COOKIE = "lungmark_session"
_SIGNS_OF_LIFE = ("POST", "/api/v1/session"), ("POST", "/api/v1/studies")

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def authenticate(request: Request, site: CurrentSite, bearer: Bearer) -> None:
    try:
        _identify(request, site, bearer)
    except NotSignedIn:
        if bearer:
            enter_refusal(request, site, "Use a token that is not valid")
        raise


def enter_refusal(request: Request, site: Site, what: str) -> None:
    with site.transaction() as db:
        audit.record_once(db, audit.Actor(None, address_of(request)), audit.Act.REFUSED, what)


def _identify(request: Request, site: Site, bearer: HTTPAuthorizationCredentials | None) -> None:
    """Find the caller by token or by session. A browser sends its cookie unasked, so changes need more."""
    secret = bearer.credentials if bearer else request.cookies.get(SESSION_COOKIE, "")
    csrf_token = None if bearer else credentials.digest(f"csrf {secret}")
    with site.transaction() as db:
        credential = credentials.look_up(db, Purpose.TOKEN if bearer else Purpose.SESSION, secret)
        if credential is None or credential.user is None:
            raise NotSignedIn("Sign in, or send a valid token as `Authorization: Bearer TOKEN`.")
        if csrf_token:
            _check_session(request, site, db, credential, csrf_token)
    user = credential.user
    expires_at = credentials.works_until(credential) if bearer else None
    if expires_at and expires_at < now():
        raise NotSignedIn(
            f"This token's owner has not signed in for {credentials.VOUCHED_FOR.days} days. "
            "It works again once they do."
        )
    request.state.caller = Caller(user.id, user.name, user.role, csrf_token, address_of(request), expires_at)


def address_of(request: Request) -> str:
    return request.client.host[:64] if request.client else ""


def _check_session(request: Request, site: Site, db: Session, session: Credential, csrf_token: str) -> None:
    idle = now() - (session.active_at or session.created_at)
    limit = timedelta(minutes=site.settings.idle_minutes)
    if idle > limit:
        raise NotSignedIn("Your session was left idle, and has ended. Sign in again.")
    is_change, sent = request.method not in ("GET", "HEAD"), request.headers.get("x-csrf-token", "")
    if (is_change or sent) and not secrets.compare_digest(sent.encode(), csrf_token.encode()):
        raise Forbidden("This page belongs to another session. Reload it.")
    # Pages poll the API by themselves, which shows no one at the screen.
    is_sign_of_life = (request.method, request.url.path) in _SIGNS_OF_LIFE
    if (is_sign_of_life or not request.url.path.startswith("/api/")) and idle > limit / 60:
        db.execute(sa.update(Credential).filter_by(id=session.id).values(active_at=now()))
