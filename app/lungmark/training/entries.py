"""Studies as training sees them: one series for each acquisition, with what its readers made of it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

from sqlalchemy.orm import Session

from lungmark.analysis import service as analyses
from lungmark.detect.labels import Opinion
from lungmark.reading import service as reading
from lungmark.studies import service as studies
from lungmark.training.selection import in_scope


@dataclass(frozen=True)
class Entry:
    """`reads` are each a reader's id and their opinion."""

    patient: int
    series: studies.Series
    reads: list[tuple[int, Opinion]]

    @property
    def opinions(self) -> list[Opinion]:
        return [opinion for _, opinion in self.reads]

    @property
    def has_marks(self) -> bool:
        return any(opinion.marks for opinion in self.opinions)

    @property
    def is_complete(self) -> bool:
        return any(opinion.cleared_z_mm for opinion in self.opinions)

    def as_read_by(self, reader_ids: Collection[int]) -> Self:
        return (
            replace(self, reads=[read for read in self.reads if read[0] in reader_ids])
            if reader_ids
            else self
        )


def entries_of(db: Session, study_ids: Iterable[int]) -> list[Entry]:
    return without_copies(
        entry for study in studies.studies_by_id(db, study_ids) for entry in _entries(db, study)
    )


def without_copies(entries: Iterable[Entry]) -> list[Entry]:
    """The same pixels under two names count once: the copy that has been read furthest."""
    best: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: (not entry.is_complete, not entry.has_marks)):
        best.setdefault(entry.series.hu_sha256, entry)
    return list(best.values())


def _entries(db: Session, study: studies.Study) -> Iterator[Entry]:
    """If possible one in scope; and of those one that was read, since verdicts fit its blocks exactly."""
    reads = reading.reads_to_learn_from(db, study) if study.read_state is not studies.ReadState.UNREAD else []
    usable = [
        s for s in study.series if s.status is not studies.Status.FAILED and not analyses.lacks_lungs(s)
    ]
    for acquisition, group in groupby(sorted(usable, key=lambda s: s.acquisition), lambda s: s.acquisition):
        reconstructions = list(group)
        suited = [*filter(in_scope, reconstructions)] or reconstructions
        opened = [series for series in suited if any(series.id in read.coverage for read in reads)]
        opinions = [(read.user_id, reading.opinion_of(db, read, acquisition)) for read in reads]
        yield Entry(study.patient_pk, studies.preferred(opened or suited), opinions)
