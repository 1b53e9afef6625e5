"""Setting a password through a one-time link, and signing in with it. There is no default password."""

import threading

import sqlalchemy as sa
from pwdlib import PasswordHash
from sqlalchemy.orm import Session

from lungmark.accounts import credentials, service, throttle
from lungmark.accounts.tables import Credential, Purpose, User
from lungmark.audit import service as audit
from lungmark.core.access import Role
from lungmark.core.database import find, lock
from lungmark.core.site import Site
from lungmark.problems import Conflict, Invalid, NotFound

MIN_PASSWORD_LENGTH = 12

_hasher = PasswordHash.recommended()
# Each check takes 64 MB.
_hashing = threading.Semaphore(4)


def needs_first_admin(db: Session) -> bool:
    can_sign_in = User.password_hash.is_not(None) | User.oidc_identity.is_not(None)
    return not db.scalar(sa.select(sa.exists().where(User.role == Role.ADMIN, can_sign_in, ~User.disabled)))


def new_link(db: Session, user_id: int | None) -> str:
    """The path at which a user sets a password; without a user, the first admin. Older links lapse."""
    user = find(db, User, user_id) if user_id else None
    if user and user.single_sign_on:
        raise Conflict(f'"{user.name}" comes by single sign-on, and has no password here.')
    credentials.withdraw(db, user, Purpose.PASSWORD_LINK)
    return f"/setup/{credentials.issue(db, Purpose.PASSWORD_LINK, user)[1]}"


def open_link(db: Session, secret: str) -> Credential:
    link = credentials.look_up(db, Purpose.PASSWORD_LINK, secret)
    if link is None or (link.user is None and not needs_first_admin(db)):
        raise NotFound("This link has been used or has expired. Sign in, or ask an admin for a new link.")
    return link


def set_password(db: Session, secret: str, name: str, password: str, address: str) -> str:
    """Use up a link, end the user's other sessions, and return the secret of a new one."""
    link = lock(db, Credential, open_link(db, secret).id)
    if len(password) < MIN_PASSWORD_LENGTH:
        raise Invalid(f"Choose a password of at least {MIN_PASSWORD_LENGTH} characters.")
    user = link.user or service.user_named(db, name) or service.create_user(db, name, Role.ADMIN)
    if user.single_sign_on:
        raise Invalid(f'"{user.name}" comes by single sign-on. Choose another name.')
    if link.user is None:
        user.role, user.disabled = Role.ADMIN, False
    user.password_hash = _hasher.hash(password)
    throttle.forgive(db, user.name)
    audit.record(db, audit.Actor(user.id, address), audit.Act.SIGNED_IN, "Set a password through a link")
    db.delete(link)
    credentials.withdraw(db, user, Purpose.SESSION)
    return credentials.issue(db, Purpose.SESSION, user)[1]


def sign_in(site: Site, name: str, password: str, address: str) -> str:
    """The secret of a new session."""
    with site.transaction() as db:
        throttle.count_attempt(db, name, address)
        user = service.user_named(db, name)
    # Without a user it takes as long as a real check, so that the delay does not tell which names exist.
    stored = user.password_hash if user and not user.disabled else None
    with _hashing:
        is_right = _hasher.verify(password, stored) if stored else not _hasher.hash(password)
    with site.transaction() as db:
        act = audit.Act.SIGNED_IN if is_right else audit.Act.REFUSED
        audit.record(db, audit.Actor(user.id if user else None, address), act, "Sign in with a password")
        if user and is_right:
            throttle.forgive(db, name)
            return credentials.issue(db, Purpose.SESSION, find(db, User, user.id))[1]
    raise Invalid("The name or the password is wrong.")


def reset(db: Session, user_id: int) -> str:
    """The old password, sessions and tokens end now, in case someone else has them. Returns a new link."""
    path = new_link(db, user_id)
    (user := find(db, User, user_id)).password_hash = None
    credentials.withdraw(db, user, Purpose.SESSION, Purpose.TOKEN)
    return path


def sign_out(db: Session, secret: str) -> None:
    if session := credentials.look_up(db, Purpose.SESSION, secret):
        db.delete(session)
