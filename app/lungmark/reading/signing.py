"""Signatures, and amendments to what was signed."""

from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import find, lock, now
from lungmark.problems import Conflict
from lungmark.reading import reads
from lungmark.reading.schemas import ReadOut, Signature
from lungmark.reading.tables import Read
from lungmark.studies import service as studies


def sign_read(db: Session, user_id: int, read_id: int, signature: Signature) -> ReadOut:
    read = reads.own_draft(db, user_id, read_id)
    if signature.revision not in (None, read.revision):
        raise Conflict("This read has been changed in another window. Check it, and sign again.")
    if read.findings_withheld:
        raise Conflict("End your own pass and look at the findings before you sign.")
    covered = [find(db, studies.Series, series_id) for series_id in read.coverage]
    for series in () if read.amends_id else covered:
        studies.require_pixels(series)
    opened = {series.series_uid for series in covered}
    seen = {s.series_uid for s in lock(db, studies.Study, read.study_id).series if s.id in read.coverage}
    if opened - seen:
        raise Conflict(
            "More slices have arrived since you opened this study. Reload it, and read them first."
        )
    read.signed_at, read.complete, read.user_id = now(), signature.complete, user_id
    read.revision += 1
    if read.amends_id:
        find(db, Read, read.amends_id).superseded = True
    studies.note_signature(db, read.study_id, None if read.consensus else user_id, list(read.coverage))
    jobs.enqueue(db, jobs.Job.CONSIDER_RETRAINING, read.id)
    jobs.enqueue(db, jobs.Job.CONSIDER_EXCHANGE, read.study_id)
    return reads.describe(db, read)


def amend(db: Session, user_id: int, read_id: int, reason: str) -> ReadOut:
    signed = reads.own(db, user_id, read_id)
    if not signed.signed_at:
        raise Conflict("This read is not signed yet, so it can simply be changed.")
    if reads.latest(db, signed.study_id, None if signed.consensus else user_id) is not signed:
        raise Conflict("This read already has an amendment. Open the study again.")
    amendment = Read(
        study_id=signed.study_id,
        user_id=user_id,
        revision=signed.revision,
        complete=signed.complete,
        consensus=signed.consensus,
        own_marks=signed.own_marks,
        amends_id=signed.id,
        amendment_reason=reason,
        **reads.copied_contents(signed),
    )
    db.add(amendment)
    db.flush()
    return reads.describe(db, amendment)


def discard_amendment(db: Session, user_id: int, read_id: int) -> None:
    amendment = reads.own_draft(db, user_id, read_id)
    if amendment.amends_id is None:
        raise Conflict("Only an amendment that is not yet signed can be discarded.")
    db.delete(amendment)
