"""Assigning each patient, once and for good, to training or to the hold-out."""

from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.studies import service as studies
from lungmark.training.entries import Entry
from lungmark.training.tables import Assignment

# One patient in four is held out. Of those with marks it is the second, so that two give a first figure.
_HOLD_OUT_EVERY = 4
_HELD_OUT_TURN = {True: 1, False: 3}


def split(db: Session, entries: Sequence[Entry], *, synthetic: bool) -> tuple[list[Entry], list[Entry]]:
    """Those for training, and those held out. Pixels that both sides have are in neither.

    New patients take turns, those with marks apart from those without; but one who shares a scan with
    another is the same person, and follows them.
    """
    known = db.scalars(sa.select(Assignment)).all()
    held_out = {each.patient_pk: each.held_out for each in known}
    turns = Counter(each.had_marks for each in known if each.synthetic == synthetic)
    with_marks = {entry.patient for entry in entries if entry.has_marks}
    owners = studies.pixel_owners(db, {entry.patient for entry in entries})

    def sides(entry: Entry) -> set[bool]:
        return {held_out[owner] for owner in owners[entry.series.hu_sha256] if owner in held_out}

    for entry in entries:
        if entry.patient not in held_out:
            marked = entry.patient in with_marks
            by_turn = turns[marked] % _HOLD_OUT_EVERY == _HELD_OUT_TURN[marked]
            aliases = {each for some in owners.values() if entry.patient in some for each in some}
            held_out[entry.patient] = max(
                (held_out[each] for each in aliases if each in held_out), default=by_turn
            )
            turns[marked] += 1
            side = {"held_out": held_out[entry.patient], "had_marks": marked, "synthetic": synthetic}
            db.add(Assignment(patient_pk=entry.patient, **side))
    return [each for each in entries if sides(each) == {False}], [
        each for each in entries if sides(each) == {True}
    ]
