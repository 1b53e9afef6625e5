"""Freezing the data of a run: which series, on which side of the split, with which reads."""

import random
from dataclasses import dataclass

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from lungmark.detect.examples import MAX_READ_TO_TUNE, MAX_UNREAD_TO_TUNE
from lungmark.detect.labels import Opinion
from lungmark.problems import Conflict
from lungmark.reading import service as reading
from lungmark.studies import service as studies
from lungmark.training.entries import Entry, entries_of, without_copies
from lungmark.training.selection import Selection, in_scope
from lungmark.training.split import split
from lungmark.training.tables import RunSeries

MAX_UNREAD_SERIES = 200
OPINIONS = TypeAdapter(list[Opinion])


@dataclass(frozen=True)
class Cohort:
    """`left_out` are training patients' series that the selection does not admit."""

    training: list[Entry]
    held_out: list[Entry]
    left_out: list[Entry]
    selection: Selection

    @property
    def has_negatives(self) -> bool:
        return any(entry.is_complete for entry in self.training)


def read_entries(db: Session, *, synthetic: bool) -> list[Entry]:
    return entries_of(db, reading.read_study_ids(db).intersection(studies.study_ids(db, synthetic=synthetic)))


def unread_sample(db: Session, selection: Selection, seed: int, *, synthetic: bool) -> list[Entry]:
    """Only series that have been analysed, so that an archive which is still arriving holds up no run."""
    read = reading.read_study_ids(db)
    unread = [study_id for study_id in studies.study_ids(db, synthetic=synthetic) if study_id not in read]
    random.Random(seed).shuffle(unread)
    sample: list[Entry] = []
    while unread and (wanted := MAX_UNREAD_SERIES - len(sample)) > 0:
        some, unread = entries_of(db, unread[:MAX_UNREAD_SERIES]), unread[MAX_UNREAD_SERIES:]
        analysed = [entry for entry in some if entry.series.status is studies.Status.ANALYSED]
        sample += [entry for entry in analysed if selection.admits(entry.series)][:wanted]
    return sample


def cohort_of(db: Session, entries: list[Entry], selection: Selection, *, synthetic: bool) -> Cohort:
    training, held_out = split(db, without_copies(entries), synthetic=synthetic)
    return Cohort(
        [entry.as_read_by(selection.reader_ids) for entry in training if selection.admits(entry.series)],
        [entry for entry in held_out if entry.is_complete or entry.has_marks],
        [entry for entry in training if not selection.admits(entry.series)],
        selection,
    )


def few_enough_to_tune(entries: list[Entry]) -> list[Entry]:
    """Those with marks first, then the newest."""
    ranked = sorted(entries, key=lambda entry: (not entry.has_marks, -entry.series.id))
    read, unread = ([entry for entry in ranked if bool(entry.reads) == is_read] for is_read in (True, False))
    return read[:MAX_READ_TO_TUNE] + unread[:MAX_UNREAD_TO_TUNE]


def frozen(entries: list[Entry], *, held_out: bool) -> list[RunSeries]:
    return [
        RunSeries(
            series_id=entry.series.id,
            held_out=held_out,
            opinions=OPINIONS.dump_python(entry.opinions, mode="json"),
        )
        for entry in entries
    ]


def require_enough(cohort: Cohort, *, needs_negatives: bool, synthetic_left_out: bool) -> None:
    missing = []
    if not any(entry.has_marks for entry in cohort.training):
        missing.append("a marked nodule")
    if needs_negatives and not cohort.has_negatives:
        missing.append("a read signed as complete, which shows what normal lung looks like")
    if not missing:
        return
    message = f"There are too few marks to train on. Still needed: {', and '.join(missing)}."
    if cohort.held_out:
        message += " Reads of held-out patients do not count: read another patient."
    if not cohort.selection.include_out_of_scope and not all(
        in_scope(each.series) for each in cohort.left_out
    ):
        message += " Scans of children, or with slices over 3 mm, count only if you include them."
    elif cohort.left_out:
        message += " The chosen dates and scanners leave out studies that have been read."
    if synthetic_left_out:
        message += " Reads of synthetic studies do not count, now that there are real ones."
    raise Conflict(message)
