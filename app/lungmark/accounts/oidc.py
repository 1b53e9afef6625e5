"""Signing in at the hospital's OpenID Connect provider, whose groups decide the role."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

import httpx2
import sqlalchemy as sa
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import Request, Response
from joserfc.errors import JoseError
from sqlalchemy.orm import Session

from lungmark.accounts import credentials, service
from lungmark.accounts.tables import Purpose, User
from lungmark.audit import service as audit
from lungmark.core.access import Role
from lungmark.core.database import take_turns
from lungmark.core.settings import Settings
from lungmark.core.site import Site
from lungmark.problems import Forbidden, NoAnswer

PATH = "/sign-in/oidc"


class Provider:
    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_client_secret
        self._callback = f"{settings.origin}{PATH}/callback"
        self._client = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret.get_secret_value(),
            server_metadata_url=f"{str(settings.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": settings.oidc_scopes, "code_challenge_method": "S256", "timeout": 10},
        )

    async def redirect(self, request: Request) -> Response:
        """It must ask who is there, or at a shared workstation the last reader's session would come back."""
        with _asking():
            response: Response = await self._client.authorize_redirect(
                request, self._callback, prompt="login"
            )
        return response

    async def claims(self, request: Request) -> dict[str, Any]:
        """Of the checked ID token, and of the UserInfo endpoint, where some providers put the groups."""
        with _asking():
            token = await self._client.authorize_access_token(request)
            if not (claims := dict(token.get("userinfo") or {})):
                raise NoAnswer("The sign-in service sent no ID token. LUNGMARK_OIDC_SCOPES must hold openid.")
            if "userinfo_endpoint" not in self._client.server_metadata:
                return claims
            more = dict(await self._client.userinfo(token=token))
        return more | claims if more.get("sub") == claims["sub"] else claims


def sign_in(site: Site, claims: Mapping[str, Any], address: str) -> str:
    """The secret of a new session. Whoever has left the groups loses their sessions and tokens here."""
    identity, role = f"{claims['iss']} {claims['sub']}", _role(site.settings, claims)
    with site.transaction() as db:
        take_turns(db, "users")
        user = db.scalar(sa.select(User).filter_by(oidc_identity=identity))
        if role and not (user and user.disabled):
            user = user or service.create_user(db, _free_name(db, claims), role)
            user.oidc_identity, user.role = identity, role
            credentials.vouch_for(db, user)
            audit.record(db, audit.Actor(user.id, address), audit.Act.SIGNED_IN, f"Single sign-on, as {role}")
            return credentials.issue(db, Purpose.SESSION, user)[1]
        if user:
            credentials.withdraw(db, user, *Purpose)
        audit.record(db, audit.Actor(user.id if user else None, address), audit.Act.REFUSED, "Single sign-on")
    raise Forbidden("Your account is disabled." if role else "You are in no group that may use Lungmark.")


def _role(settings: Settings, claims: Mapping[str, Any]) -> Role | None:
    claimed = claims.get(settings.oidc_groups_claim, [])
    groups = claimed if isinstance(claimed, list) else [claimed]
    roles = {Role.ADMIN: settings.oidc_admin_groups, Role.RADIOLOGIST: settings.oidc_radiologist_groups}
    return next((role for role, its in roles.items() if any(each in its for each in groups)), None)


def _free_name(db: Session, claims: Mapping[str, Any]) -> str:
    """The same name never gives the same account: at some providers, users choose their own."""
    given = str(claims.get("name") or claims.get("preferred_username") or claims["sub"])
    name = "".join(filter(str.isprintable, given)).strip()[: service.MAX_NAME_LENGTH - 8] or "User"
    names = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return next(each for each in names if not service.user_named(db, each))


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        raise Forbidden(f"Single sign-on did not succeed ({error.error}). Try again.") from error
    except (httpx2.HTTPError, ValueError) as error:
        raise NoAnswer(
            "The sign-in service does not answer as it should. Try again, or tell an admin."
        ) from error
