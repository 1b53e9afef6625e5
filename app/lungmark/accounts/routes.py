from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lungmark.accounts import credentials, passwords, service
from lungmark.accounts.guard import SESSION_COOKIE
from lungmark.accounts.schemas import (
    IssuedToken,
    NewToken,
    NewUser,
    PasswordLink,
    TokenOut,
    UserChange,
    UserOut,
)
from lungmark.core.api import ADMINS_ONLY, CurrentCaller, Db, Id, Page, Paging, paged
from lungmark.core.pages import render
from lungmark.problems import Conflict

api = APIRouter(tags=["Accounts"])
pages = APIRouter()


@api.get("/users", dependencies=ADMINS_ONLY)
def list_users(db: Db, paging: Annotated[Paging, Query()]) -> Page[UserOut]:
    return paged(UserOut, *service.list_users(db, paging.limit, paging.offset))


@api.post("/users", dependencies=ADMINS_ONLY, status_code=201)
def create_user(request: Request, db: Db, user: NewUser) -> UserOut:
    """The user has no password until they follow a password link."""
    return _audited(request, service.create_user(db, user.name, user.role))


@api.patch("/users/{user_id}", dependencies=ADMINS_ONLY)
def change_user(request: Request, db: Db, caller: CurrentCaller, user_id: Id, change: UserChange) -> UserOut:
    """Disabling a user also ends their sessions and tokens."""
    return _audited(request, service.change_user(db, caller, user_id, change.role, change.disabled))


@api.post("/users/{user_id}/password-link", dependencies=ADMINS_ONLY, status_code=201)
def create_password_link(db: Db, user_id: Id) -> PasswordLink:
    return PasswordLink(path=passwords.new_link(db, user_id))


@api.post("/users/{user_id}/password-reset", dependencies=ADMINS_ONLY, status_code=201)
def reset_password(db: Db, caller: CurrentCaller, user_id: Id) -> PasswordLink:
    """A password link, and the end of the user's password, sessions and tokens."""
    if user_id == caller.id:
        raise Conflict("To change your own password, use a password link.")
    return PasswordLink(path=passwords.reset(db, user_id))


@api.get("/tokens")
def list_tokens(db: Db, caller: CurrentCaller, paging: Annotated[Paging, Query()]) -> Page[TokenOut]:
    """Your own tokens; for an admin, everyone's."""
    return paged(TokenOut, *service.list_tokens(db, caller, paging.limit, paging.offset))


@api.post("/tokens", status_code=201)
def create_token(db: Db, caller: CurrentCaller, token: NewToken) -> IssuedToken:
    """One that is made with a token expires no later than that."""
    credential, secret = service.create_token(db, caller.id, token.label, token.days)
    credential.expires_at = min(filter(None, (credential.expires_at, caller.expires_at)))
    return IssuedToken(id=credential.id, token=secret)


@api.delete("/tokens/{token_id}", status_code=204)
def revoke_token(db: Db, caller: CurrentCaller, token_id: Id) -> None:
    service.revoke_token(db, caller, token_id)


@api.api_route("/session", methods=["GET", "POST"], status_code=204, include_in_schema=False)
def touch_session() -> None:
    """Whether it still stands. A POST also says that someone is at the screen."""


@api.delete("/session", status_code=204, include_in_schema=False)
def sign_out(request: Request, response: Response, db: Db) -> None:
    passwords.sign_out(db, request.cookies.get(SESSION_COOKIE, ""))
    response.delete_cookie(SESSION_COOKIE)


@pages.get("/accounts")
def accounts_page(request: Request) -> Response:
    return render(request, "accounts.html", vouched_days=credentials.VOUCHED_FOR.days)


def _audited(request: Request, user: service.User) -> UserOut:
    request.state.audit_detail = f": {user.name} is {'disabled' if user.disabled else user.role}"
    return UserOut.model_validate(user)
