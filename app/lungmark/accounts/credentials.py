"""Issuing and checking the secrets behind sessions, tokens and password links."""

import hashlib
import secrets
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.accounts.tables import Credential, Purpose, User
from lungmark.core.database import now

LIFETIME = {
    Purpose.SESSION: timedelta(hours=12),
    Purpose.TOKEN: timedelta(days=365),
    Purpose.PASSWORD_LINK: timedelta(days=3),
}
# A provider does not tell when it removes someone. That shows only in their no longer signing in.
VOUCHED_FOR = timedelta(days=7)


def digest(secret: str) -> str:
    """256 random bits cannot be guessed, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(
    db: Session, purpose: Purpose, user: User | None, label: str = "", lifetime: timedelta | None = None
) -> tuple[Credential, str]:
    db.execute(sa.delete(Credential).where(Credential.expires_at < now()))
    secret, expires_at = f"lm_{secrets.token_urlsafe(32)}", now() + (lifetime or LIFETIME[purpose])
    credential = Credential(
        purpose=purpose, secret_hash=digest(secret), user=user, label=label, expires_at=expires_at
    )
    db.add(credential)
    db.flush()
    return credential, secret


def look_up(db: Session, purpose: Purpose, secret: str) -> Credential | None:
    """The credential, if it is still good."""
    credential = db.scalar(sa.select(Credential).filter_by(purpose=purpose, secret_hash=digest(secret)))
    if credential is None or (credential.expires_at and credential.expires_at < now()):
        return None
    return None if credential.user and credential.user.disabled else credential


def vouch_for(db: Session, user: User) -> None:
    db.execute(
        sa.update(Credential).filter_by(user_id=user.id, purpose=Purpose.TOKEN).values(active_at=now())
    )


def works_until(token: Credential) -> datetime | None:
    """Signing in again extends this for a user of single sign-on, up to the token's expiry."""
    if not (token.user and token.user.single_sign_on):
        return token.expires_at
    return min(filter(None, (token.expires_at, (token.active_at or token.created_at) + VOUCHED_FOR)))


def withdraw(db: Session, user: User | None, *purposes: Purpose) -> None:
    owned = Credential.user_id == (user.id if user else None)
    db.execute(sa.delete(Credential).where(owned, Credential.purpose.in_(purposes)))
