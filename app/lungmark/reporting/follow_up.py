"""Whose next scan or work-up is due."""

import csv
from collections.abc import Iterable, Sequence
from datetime import timedelta
from io import StringIO

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from lungmark.core.access import Caller, Role
from lungmark.core.database import lock, now
from lungmark.detect.spreadsheets import as_text
from lungmark.problems import Conflict, Invalid, NotFound
from lungmark.reading.service import Read, awaits_pass_of, lacks_pass_of
from lungmark.reporting.exams import CHEST_ML
from lungmark.reporting.schemas import Closing, FollowUpOut, FollowUpQuery
from lungmark.reporting.tables import FollowUp
from lungmark.reports import wording
from lungmark.reports.contents import Report
from lungmark.studies.service import Series, Study

# An entry shows this long before it is due, and is overdue this long after the latest date for it.
_LEEWAY = timedelta(days=30)
_WITHHELD = {
    "withheld": True,
    "category": None,
    "outcome": None,
    "reason": None,
    "recommendation": "Withheld in second-reader mode, until you end your own pass of this exam.",
}


def enter(db: Session, report: Report, amends_id: int | None) -> None:
    """An amendment that recommends the same takes over the entry, and with it any closing."""
    if (found := report.assessment) and found.due_on and found.due_by:
        said = found.model_dump(include={"recommendation", "due_on", "optional", "work_up"}) | {
            "study_id": report.exam.study_id,
            "category": wording.category(report),
            "overdue_on": found.due_by + _LEEWAY,
        }
        entry = db.scalar(sa.select(FollowUp).filter_by(read_id=amends_id, **said)) or FollowUp(**said)
        entry.read_id = report.read_id
        db.add(entry)


def listed(db: Session, user_id: int, wanted: FollowUpQuery) -> sa.Select[FollowUp]:
    """Work-ups first, and then the longest due."""
    query = _listed_for(db, user_id)
    if wanted.patient:
        query = query.where(Study.patient_pk == wanted.patient)
    if wanted.show == "closed":
        return query.where(FollowUp.closed_at.is_not(None)).order_by(FollowUp.closed_at.desc())
    query = query.where(_is_open())
    if wanted.show == "due":
        query = query.where(FollowUp.due_on <= now().date() + _LEEWAY)
    return query.order_by(FollowUp.work_up.desc(), FollowUp.due_on, FollowUp.id)


def described(db: Session, caller: Caller, entries: Sequence[FollowUp]) -> list[FollowUpOut]:
    """An entry whose report is withheld keeps its date, or the patient would be lost to follow-up.

    Admins, who can export every read, see it whole. So does anyone once the patient has a later exam.
    """
    later = aliased(Study)
    is_history = sa.exists().where(
        later.patient_pk == Study.patient_pk, later.acquired_at > Study.acquired_at
    )
    ids = [each.id for each in entries]
    unseen = (
        sa.select(FollowUp.study_id)
        .join(Study)
        .where(FollowUp.id.between(min(ids, default=0), max(ids, default=0)))
        .where(lacks_pass_of(db, caller.id), ~is_history)
    )
    withheld = set() if caller.role is Role.ADMIN else set(db.scalars(unseen))
    return [
        FollowUpOut.model_validate(each).model_copy(update=_WITHHELD if each.study_id in withheld else {})
        for each in entries
    ]


def studies_with_open_entries() -> sa.Select[int]:
    return sa.select(FollowUp.study_id).join(Study).join(Read, Read.id == FollowUp.read_id).where(_is_open())


def close(db: Session, user_id: int, follow_up_id: int, closing: Closing) -> FollowUp:
    entry = _locked(db, user_id, follow_up_id)
    if entry.closed_at:
        raise Conflict("This entry is closed already.")
    if entry.work_up and closing.outcome is None:
        raise Invalid("A work-up stays on the list until it has an outcome.")
    entry.closed_at, entry.closed_by_id, entry.outcome, entry.reason = (
        now(),
        user_id,
        closing.outcome,
        closing.reason,
    )
    db.flush()
    db.refresh(entry)
    return entry


def reopen(db: Session, user_id: int, follow_up_id: int) -> None:
    entry = _locked(db, user_id, follow_up_id)
    entry.closed_at = entry.closed_by_id = entry.outcome = entry.reason = None


def as_csv(entries: Iterable[FollowUpOut]) -> bytes:
    writer = csv.writer(text := StringIO())
    writer.writerow(
        (
            "patient_id",
            "name",
            "birth_date",
            "exam_date",
            "accession",
            "category",
            "recommendation",
            "due_on",
            "state",
            "outcome",
            "reason",
        )
    )
    for each in entries:
        who, exam = each.patient, (each.acquired_at and each.acquired_at.date(), each.accession)
        cells = (
            who.patient_id,
            wording.person(who.name),
            who.birth_date,
            *exam,
            each.category,
            each.recommendation,
            each.due_on,
            _state(each),
            each.outcome,
            each.reason,
        )
        writer.writerow(as_text(str(cell or "")) for cell in cells)
    # Without the mark, Excel reads names in the machine's own code page.
    return text.getvalue().encode("utf-8-sig")


def _listed_for(db: Session, user_id: int) -> sa.Select[FollowUp]:
    query = sa.select(FollowUp).join(Study).join(Read, Read.id == FollowUp.read_id)
    return query.where(~Study.is_blinded, ~awaits_pass_of(db, user_id))


def _locked(db: Session, user_id: int, follow_up_id: int) -> FollowUp:
    if db.scalar(_listed_for(db, user_id).where(FollowUp.id == follow_up_id)) is None:
        raise NotFound(f"Entry {follow_up_id} is not on your follow-up list.")
    return lock(db, FollowUp, follow_up_id)


def _state(entry: FollowUpOut) -> str:
    today = now().date()
    states = {
        "closed": entry.closed_at,
        "overdue": entry.overdue_on < today,
        "optional": entry.optional,
        "not yet due": entry.due_on > today + _LEEWAY,
    }
    return next((state for state, holds in states.items() if holds), "due")


def _is_open() -> sa.ColumnElement[bool]:
    return FollowUp.closed_at.is_(None) & ~_is_replaced() & (FollowUp.work_up | ~_has_been_followed())


def _is_replaced() -> sa.ColumnElement[bool]:
    """By an amendment or a consensus that has itself said what is to happen."""
    later = aliased(Read)
    return sa.exists().where(
        later.study_id == FollowUp.study_id,
        later.signed_at > Read.signed_at,
        later.consensus | (~Read.consensus & (later.user_id == Read.user_id)),
        _recommends(later),
    )


def _recommends(read: type[Read]) -> sa.ColumnElement[bool]:
    recommendation: sa.ColumnElement[str] = read.report["assessment"]["recommendation"].as_string()
    return recommendation.is_not(None)


def _has_been_followed() -> sa.ColumnElement[bool]:
    """A scan that cuts off some lung, as a cardiac one does, counts only if its report says what is next."""
    exam, read = aliased(Study), aliased(Read)
    return sa.exists().where(
        exam.patient_pk == Study.patient_pk,
        exam.acquired_at > Study.acquired_at,
        ~exam.is_blinded,
        read.study_id == exam.id,
        read.report.is_not(None),
        Series.study_id == exam.id,
        Series.lung_volume_ml >= CHEST_ML,
        _recommends(read) | ~Series.lacks_some_lung,
    )
