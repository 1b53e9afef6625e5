"""The check that stands before every route but those for signing in."""

import secrets
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from lungmark.accounts import credentials
from lungmark.accounts.tables import Purpose
from lungmark.core.access import Caller
from lungmark.core.api import CurrentSite
from lungmark.problems import Forbidden, NotSignedIn

SESSION_COOKIE = "lungmark_session"

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def authenticate(request: Request, site: CurrentSite, bearer: Bearer) -> None:
    """Find the caller by token or by session. A browser sends its cookie unasked, so changes need more."""
    secret = bearer.credentials if bearer else request.cookies.get(SESSION_COOKIE, "")
    with site.transaction() as db:
        credential = credentials.look_up(db, Purpose.TOKEN if bearer else Purpose.SESSION, secret)
    if credential is None or credential.user is None:
        raise NotSignedIn("Sign in, or send a valid token as `Authorization: Bearer TOKEN`.")

    csrf_token = None if bearer else credentials.digest(f"csrf {secret}")
    if csrf_token and request.method not in ("GET", "HEAD"):
        sent = request.headers.get("x-csrf-token", "")
        if not secrets.compare_digest(sent.encode(), csrf_token.encode()):
            raise Forbidden("This page belongs to another session. Reload it.")
    user = credential.user
    request.state.caller = Caller(user.id, user.name, user.role, csrf_token)
