"""Slowing down those who guess passwords, whether or not the name exists."""

from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.accounts.service import folded
from lungmark.accounts.tables import SignInAttempt
from lungmark.core.database import now, take_turns
from lungmark.core.site_key import derived
from lungmark.problems import TooManyAttempts

_WINDOW = timedelta(minutes=5)
_MOST_FOR_A_NAME, _MOST_FROM_AN_ADDRESS = 10, 100


def count_attempt(db: Session, name: str, address: str) -> None:
    """Before the password is checked, or guesses sent all at once would all be let through."""
    take_turns(db, "sign in")
    db.execute(sa.delete(SignInAttempt).where(SignInAttempt.created_at < now() - _WINDOW))
    code, count = _code(db, name), sa.select(sa.func.count()).select_from(SignInAttempt)
    if (
        db.scalars(count.filter_by(name_code=code)).one() >= _MOST_FOR_A_NAME
        or db.scalars(count.filter_by(address=address)).one() >= _MOST_FROM_AN_ADDRESS
    ):
        raise TooManyAttempts("Too many wrong passwords. Try again in five minutes.")
    db.add(SignInAttempt(name_code=code, address=address))


def forgive(db: Session, name: str) -> None:
    db.execute(sa.delete(SignInAttempt).filter_by(name_code=_code(db, name)))


def _code(db: Session, name: str) -> str:
    """People type their password into the wrong field."""
    return derived(db, f"sign in {folded(name)}")
