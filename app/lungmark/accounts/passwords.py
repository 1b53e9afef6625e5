"""Setting a password through a one-time link, and signing in with it. There is no default password."""

from datetime import timedelta

import sqlalchemy as sa
from pwdlib import PasswordHash
from sqlalchemy.orm import Session

from lungmark.accounts import credentials, service
from lungmark.accounts.tables import Credential, Purpose, User
from lungmark.core.access import Role
from lungmark.core.database import find, lock, now
from lungmark.core.site import Site
from lungmark.problems import Invalid, NotFound, TooManyAttempts

MIN_PASSWORD_LENGTH = 12
MAX_ATTEMPTS = 10

_PAUSE = timedelta(minutes=1)
_hasher = PasswordHash.recommended()


def needs_first_admin(db: Session) -> bool:
    can_sign_in = sa.exists().where(User.role == Role.ADMIN, User.password_hash.is_not(None), ~User.disabled)
    return not db.scalar(sa.select(can_sign_in))


def new_link(db: Session, user_id: int | None) -> str:
    """The path at which a user sets a password; without a user, the first admin. Older links lapse."""
    user = find(db, User, user_id) if user_id else None
    credentials.withdraw(db, user, Purpose.PASSWORD_LINK)
    return f"/setup/{credentials.issue(db, Purpose.PASSWORD_LINK, user)[1]}"


def open_link(db: Session, secret: str) -> Credential:
    link = credentials.look_up(db, Purpose.PASSWORD_LINK, secret)
    if link is None or (link.user is None and not needs_first_admin(db)):
        raise NotFound("This link has been used or has expired. Sign in, or ask an admin for a new link.")
    return link


def set_password(db: Session, secret: str, name: str, password: str) -> str:
    """Use up a link, end the user's other sessions, and return the secret of a new one."""
    link = lock(db, Credential, open_link(db, secret).id)
    if len(password) < MIN_PASSWORD_LENGTH:
        raise Invalid(f"Choose a password of at least {MIN_PASSWORD_LENGTH} characters.")
    user = link.user or service.user_named(db, name) or service.create_user(db, name, Role.ADMIN)
    if link.user is None:
        user.role, user.disabled = Role.ADMIN, False
    user.password_hash, user.sign_in_attempts = _hasher.hash(password), 0
    db.delete(link)
    credentials.withdraw(db, user, Purpose.SESSION)
    return credentials.issue(db, Purpose.SESSION, user)[1]


def sign_in(site: Site, name: str, password: str) -> str:
    """The secret of a new session."""
    with site.transaction() as db:
        if user := service.user_named(db, name):
            _count_attempt(lock(db, User, user.id))
    if user is None or user.password_hash is None or user.disabled:
        # Takes as long as a real check, so that the delay does not tell which names exist.
        _hasher.hash(password)
    elif _hasher.verify(password, user.password_hash):
        with site.transaction() as db:
            user = find(db, User, user.id)
            user.sign_in_attempts = 0
            return credentials.issue(db, Purpose.SESSION, user)[1]
    raise Invalid("The name or the password is wrong.")


def sign_out(db: Session, secret: str) -> None:
    if session := credentials.look_up(db, Purpose.SESSION, secret):
        db.delete(session)


def _count_attempt(user: User) -> None:
    if (
        user.sign_in_attempts >= MAX_ATTEMPTS
        and user.last_attempt_at
        and now() - user.last_attempt_at < _PAUSE
    ):
        raise TooManyAttempts("Too many wrong passwords. Try again in a minute.")
    user.sign_in_attempts += 1
    user.last_attempt_at = now()
