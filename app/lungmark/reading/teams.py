"""Who reads what next, and who may see whose reads."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.accounts.service import User
from lungmark.core import jobs
from lungmark.core.database import find, lock, now
from lungmark.problems import Conflict
from lungmark.reading.reads import sees_others
from lungmark.reading.schemas import Assigning
from lungmark.reading.tables import Read
from lungmark.studies.service import Assignee, ReadState, Study, awaits

_TAKEN_FOR = timedelta(minutes=30)


def assign(db: Session, study_id: int, wanted: Assigning) -> Study:
    study = lock(db, Study, study_id)
    signed = {read.user_id for read in signed_reads(db, study) if not read.consensus}
    kept = {assignee.user_id: assignee for assignee in study.assignees}
    users = [find(db, User, user_id) for user_id in sorted(set(wanted.user_ids))]
    for user in users:
        if user.disabled and user.id not in kept:
            raise Conflict(f'"{user.name}" is disabled, and cannot read.')
    study.assignees = [kept.get(user.id) or Assignee(user=user, signed=user.id in signed) for user in users]
    study.blind = wanted.blind and len(users) > 1
    jobs.enqueue(db, jobs.Job.CONSIDER_EXCHANGE, study.id)
    db.flush()
    return study


def next_study_id(db: Session, user_id: int, after: int) -> int | None:
    """Those assigned to the reader; then those that are nobody's and that no one else has just opened.

    Within each, the oldest that came in after study `after`, and then round from the start.
    """
    drafts = sa.select(Read.study_id).where(Read.signed_at.is_(None))
    taken = drafts.where(Read.user_id != user_id, Read.created_at > now() - _TAKEN_FOR)
    begun = drafts.where(Read.user_id == user_id, Read.revision > 0)
    unread = (Study.read_state == ReadState.UNREAD) & ~Study.is_prior & Study.id.not_in(taken)
    has_images = Study.series.any(pixels_dropped_at=None)
    nobodys = ~Study.assignees.any()
    own_draft = Study.id.in_(begun) & (Study.read_state == ReadState.DRAFT)
    # Many small questions, each of which an index answers.
    for kinds in ([awaits(user_id)], [nobodys & unread, nobodys & own_draft]):
        for side in (Study.id > after, Study.id < after):
            first = sa.select(Study.id).where(side, has_images).order_by(Study.id).limit(1)
            if found := [each for kind in kinds for each in db.scalars(first.where(kind))]:
                return min(found)
    return None


def signed_reads(db: Session, study: Study) -> Sequence[Read]:
    query = sa.select(Read).where(Read.study_id == study.id, Read.signed_at.is_not(None))
    return db.scalars(query.order_by(Read.signed_at)).all()


def reads_shown_to(db: Session, user_id: int, study: Study) -> list[Read]:
    sees_all = sees_others(db, user_id, study)
    return [
        read
        for read in signed_reads(db, study)
        if sees_all or (read.user_id == user_id and not read.consensus)
    ]
