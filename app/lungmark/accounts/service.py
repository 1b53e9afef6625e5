"""Users and their API tokens."""

import unicodedata
from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.accounts import credentials
from lungmark.accounts.tables import Credential, Purpose, User
from lungmark.core.access import Caller, Role
from lungmark.core.database import find, page_of, take_turns
from lungmark.problems import Conflict, Invalid, NotFound

__all__ = ["User"]

MAX_NAME_LENGTH = 64


def user_named(db: Session, name: str) -> User | None:
    return db.scalar(sa.select(User).filter_by(folded_name=folded(name)))


def name_of(db: Session, user_id: int) -> str:
    return find(db, User, user_id).name


def create_user(db: Session, name: str, role: Role, *, disabled: bool = False) -> User:
    name = name.strip()
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise Invalid(f"A user name has 1 to {MAX_NAME_LENGTH} printable characters.")
    take_turns(db, "users")
    if user_named(db, name):
        raise Conflict(f'There is already a user named "{name}".')
    user = User(name=name, folded_name=folded(name), role=role, disabled=disabled)
    db.add(user)
    db.flush()
    return user


def list_users(db: Session, limit: int, offset: int) -> tuple[Sequence[User], int]:
    return page_of(db, sa.select(User).order_by(User.folded_name), limit, offset)


def change_user(db: Session, caller: Caller, user_id: int, role: Role | None, disabled: bool | None) -> User:
    if user_id == caller.id:
        raise Conflict("You cannot change your own role or disable yourself. Ask another admin.")
    user = find(db, User, user_id)
    if user.single_sign_on and role not in (None, user.role):
        raise Conflict(f'The role of "{user.name}" comes from their groups at the sign-in service.')
    user.role = role or user.role
    user.disabled = user.disabled if disabled is None else disabled
    if user.disabled:
        credentials.withdraw(db, user, *Purpose)
    return user


def create_token(db: Session, user_id: int, label: str, days: int | None) -> tuple[Credential, str]:
    return credentials.issue(db, Purpose.TOKEN, find(db, User, user_id), label, timedelta(days=days or 0))


def token_for(db: Session, name: str, role: Role | None, label: str, days: int | None = None) -> str:
    """A token for the named user, who is created if needed. It never changes an existing user's role."""
    user = user_named(db, name) or create_user(db, name, role or Role.RADIOLOGIST)
    if role and user.role is not role:
        raise Conflict(f'"{user.name}" has the role {user.role}, not {role}. An admin can change it.')
    if user.disabled:
        raise Conflict(f'"{user.name}" is disabled. An admin can enable the user again.')
    return create_token(db, user.id, label, days)[1]


def list_tokens(
    db: Session, caller: Caller | None, limit: int, offset: int
) -> tuple[Sequence[Credential], int]:
    return page_of(db, _tokens(caller).order_by(Credential.id), limit, offset)


def revoke_token(db: Session, caller: Caller | None, token_id: int) -> None:
    token = db.scalar(_tokens(caller).filter_by(id=token_id))
    if token is None:
        raise NotFound(f"Token {token_id} does not exist.")
    db.delete(token)


def _tokens(caller: Caller | None) -> sa.Select[Credential]:
    """Admins and the command line, which has no caller, see every token; others see their own."""
    query = sa.select(Credential).filter_by(purpose=Purpose.TOKEN)
    return query if caller is None or caller.role is Role.ADMIN else query.filter_by(user_id=caller.id)


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name.strip().replace("\0", "\ufffd")).casefold()
