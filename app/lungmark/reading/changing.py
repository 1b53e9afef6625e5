"""Each change takes effect once, and never silently over what another window did."""

from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.blobs import Blobs
from lungmark.core.database import find
from lungmark.problems import Conflict, Problem
from lungmark.reading import editing, reads
from lungmark.reading.outlining import Outliner
from lungmark.reading.schemas import Change, ChangedRead, Sending
from lungmark.reading.tables import Decision, Edit, Read
from lungmark.studies import service as studies


def change_read(
    db: Session, blobs: Blobs, user_id: int, read_id: int, change: Change, sending: Sending
) -> ChangedRead:
    outliner = Outliner(blobs)
    if sending.undoes or _may_outline(change):
        _rehearse(db, outliner, reads.require_own(db, user_id, find(db, Read, read_id)), change, sending)
    read, seen = reads.own(db, user_id, read_id), sending.seen
    if sending.change_id and (done := _edit(db, read, sending.change_id)):
        return ChangedRead(read=reads.describe(db, read), undo=Change.model_validate(done.undo))
    reads.require_draft(read)
    if sending.undoes:
        if (undone := _edit(db, read, sending.undoes)) is None:
            raise Conflict("That change was never made, so there is nothing to undo.")
        change, seen = Change.model_validate(undone.undo), undone.revision

    undo = editing.apply(db, outliner, read, change)
    if seen is not None and undo.touches() & _touched_elsewhere(db, read, sending.window, seen):
        raise Conflict(
            "That was changed in another window meanwhile. Look at it, and make your change again."
        )
    if undo.touches():
        read.revision += 1
        studies.advance_read_state(db, read.study_id, studies.ReadState.DRAFT)
    names = sending.model_dump(include={"change_id", "window"})
    db.add(Edit(read_id=read.id, revision=read.revision, undo=undo.model_dump(mode="json"), **names))
    return ChangedRead(read=reads.describe(db, read), undo=undo)


def _may_outline(change: Change) -> bool:
    has_outline = any(mark and mark.outline for mark in change.marks.values())
    return bool(change.outlining) or has_outline or Decision.ACCEPT in change.verdicts.values()


def _rehearse(db: Session, outliner: Outliner, read: Read, change: Change, sending: Sending) -> None:
    """On a copy that is never stored, so that the outliner has its answers before the read is locked.

    In SQLite that lock holds up every other writer. What is wrong with the change is told under the lock.
    """
    if sending.undoes and (undone := _edit(db, read, sending.undoes)):
        change = Change.model_validate(undone.undo)
    copy = Read(findings_withheld=read.findings_withheld, **reads.copied_contents(read))
    with suppress(Problem):
        editing.apply(db, outliner, copy, change)


def _edit(db: Session, read: Read, change_id: str) -> Edit | None:
    return db.scalar(sa.select(Edit).filter_by(read_id=read.id, change_id=change_id))


def _touched_elsewhere(db: Session, read: Read, window: str | None, seen: int) -> set[str | int]:
    later = db.scalars(sa.select(Edit).where(Edit.read_id == read.id, Edit.revision > seen))
    foreign = (edit for edit in later if window is None or edit.window != window)
    return {item for edit in foreign for item in Change.model_validate(edit.undo).touches()}
