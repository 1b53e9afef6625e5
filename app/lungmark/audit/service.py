"""Adding to the log. An entry is made in the transaction of what it tells of."""

from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.audit.tables import Act, AuditEntry
from lungmark.core.access import Caller
from lungmark.core.database import now
from lungmark.core.site_key import derived

__all__ = ["Act", "AuditEntry"]

_COUNTS_ONCE = timedelta(minutes=10)


@dataclass(frozen=True)
class Actor:
    user_id: int | None
    address: str

    @classmethod
    def of(cls, caller: Caller) -> "Actor":
        return cls(caller.id, caller.address)


@dataclass(frozen=True)
class Subject:
    patient_pk: int
    patient_id: str
    study_id: int | None = None


COMMAND_LINE, WORKER = Actor(None, "command line"), Actor(None, "worker")


def record(db: Session, actor: Actor, act: Act, what: str, subject: Subject | None = None) -> None:
    entry = AuditEntry(user_id=actor.user_id, address=actor.address, act=act, what=what)
    if subject:
        entry.study_id, entry.patient_pk = subject.study_id, subject.patient_pk
        entry.patient_code = patient_code(db, subject.patient_id)
    db.add(entry)


def record_once(db: Session, actor: Actor, act: Act, what: str, subject: Subject | None = None) -> None:
    """Scrolling, polling and guessing ask again and again, so one entry stands for minutes of the same."""
    same = sa.select(AuditEntry.id).filter_by(
        user_id=actor.user_id,
        address=actor.address,
        act=act,
        what=what,
        study_id=subject and subject.study_id,
        patient_pk=subject and subject.patient_pk,
    )
    if not db.scalar(same.where(AuditEntry.created_at > now() - _COUNTS_ONCE).limit(1)):
        record(db, actor, act, what, subject)


def patient_code(db: Session, patient_id: str) -> str:
    return derived(db, f"audit {patient_id}")[:32]
