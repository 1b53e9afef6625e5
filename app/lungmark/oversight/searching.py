"""Searching the audit log."""

from datetime import UTC, date, datetime, time

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from lungmark.accounts.service import User, folded
from lungmark.audit.service import Act, AuditEntry, patient_code
from lungmark.core.api import MAX_ID, Output, Page, Paging, RowId
from lungmark.core.database import page_of
from lungmark.studies.service import Patient, PatientOut, Study

_COUNTED_AHEAD = 1000


class AuditQuery(Paging):
    user: str = Field("", max_length=200, description="Part of a user's name.")
    patient: str = Field("", max_length=400, description="A whole patient id, also of a deleted patient.")
    study_id: RowId | None = None
    act: Act | None = None
    since: date | None = Field(None, description="The first day, in UTC.")
    until: date | None = Field(None, description="The last.")


class AuditEntryOut(Output):
    id: int
    created_at: datetime
    user: str | None = None
    address: str
    act: Act
    what: str
    study_id: int | None
    patient_pk: int | None
    patient: PatientOut | None = Field(None, description="Null too if the patient has been deleted.")


def search(db: Session, wanted: AuditQuery) -> Page[AuditEntryOut]:
    query = sa.select(AuditEntry).where(*_conditions(db, wanted)).order_by(AuditEntry.id.desc())
    count_to = min(MAX_ID, wanted.offset + _COUNTED_AHEAD)
    entries, total = page_of(db, query, wanted.limit, wanted.offset, count_to)
    users = db.scalars(sa.select(User).where(User.id.in_({each.user_id for each in entries})))
    patients = db.scalars(sa.select(Patient).where(Patient.id.in_({each.patient_pk for each in entries})))
    names: dict[int | None, str] = {user.id: user.name for user in users}
    people: dict[int | None, PatientOut] = {each.id: PatientOut.model_validate(each) for each in patients}
    items = [
        AuditEntryOut.model_validate(each).model_copy(
            update={"user": names.get(each.user_id), "patient": people.get(each.patient_pk)}
        )
        for each in entries
    ]
    return Page(items=items, total=total)


def _conditions(db: Session, wanted: AuditQuery) -> list[sa.ColumnElement[bool]]:
    conditions: list[sa.ColumnElement[bool]] = []
    if name := folded(wanted.user):
        users = sa.select(User.id).where(User.folded_name.contains(name, autoescape=True))
        conditions.append(AuditEntry.user_id.in_(users))
    if patient_id := wanted.patient.strip():
        # A study may have been filed under another identity when it was seen.
        theirs = db.scalars(
            sa.select(Study.id).join(Study.patient).where(Patient.patient_id == patient_id)
        ).all()
        conditions.append(
            (AuditEntry.patient_code == patient_code(db, patient_id)) | AuditEntry.study_id.in_(theirs)
        )
    if wanted.study_id:
        conditions.append(AuditEntry.study_id == wanted.study_id)
    if wanted.act:
        conditions.append(AuditEntry.act == wanted.act)
    if wanted.since:
        conditions.append(AuditEntry.created_at >= datetime.combine(wanted.since, time.min, UTC))
    if wanted.until:
        conditions.append(AuditEntry.created_at <= datetime.combine(wanted.until, time.max, UTC))
    return conditions
