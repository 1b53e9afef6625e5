"""Where signed reads of one study differ, and the start of their consensus."""

import math
from collections.abc import Iterator
from itertools import combinations

from sqlalchemy.orm import Session

from lungmark.problems import Conflict
from lungmark.reading.reads import copy_of
from lungmark.reading.schemas import Comparison
from lungmark.reading.tables import Decision, Mark, Read
from lungmark.reading.teams import signed_reads
from lungmark.studies.service import Study

# What Lung-RADS would call growth.
_SIZES_DIFFER_MM = 1.5
_DESCRIPTORS = ("type", "lobe", "calcification", "spiculated")


def compare(db: Session, study: Study) -> list[Comparison]:
    reads = _compared_reads(db, study)
    return [
        Comparison(
            marks={read.id: None for read in reads} | {mark.read_id: mark.key for mark in nodule},
            differences=list(_differences(nodule, len(reads))),
        )
        for nodule in _nodules(reads)
    ]


def begin_consensus(db: Session, study: Study, user_id: int) -> Read:
    """With each nodule that all have marked, and each finding that all have dismissed."""
    reads = _compared_reads(db, study)
    agreed = [nodule for nodule in _nodules(reads) if len(nodule) == len(reads)]
    # The first reader's findings where theirs differ, since it is their verdicts that are copied.
    coverage = {key: copy_of(shown) for read in reversed(reads) for key, shown in read.coverage.items()}
    verdicts = {
        key: copy_of(verdict)
        for key, verdict in reads[0].verdicts.items()
        if verdict.decision is not Decision.ACCEPT
        and all(key in read.verdicts and read.verdicts[key].decision is verdict.decision for read in reads)
    }
    marks = {(key := f"agreed-{number}"): _merged(nodule, key) for number, nodule in enumerate(agreed, 1)}
    complete = all(read.complete for read in reads)
    contents = {"coverage": coverage, "marks": marks, "verdicts": verdicts, "complete": complete}
    return Read(study_id=study.id, user_id=user_id, consensus=True, **contents)


def _merged(nodule: list[Mark], key: str) -> Mark:
    """The first reader's mark, with what any of them said of it unless another said otherwise."""
    said = {name: _said(nodule, name) for name in _DESCRIPTORS}
    return copy_of(
        nodule[0], key=key, **{name: each.pop() if len(each) == 1 else None for name, each in said.items()}
    )


def _said(nodule: list[Mark], name: str) -> set[object]:
    return {getattr(mark, name) for mark in nodule} - {None}


def _compared_reads(db: Session, study: Study) -> list[Read]:
    reads = [read for read in signed_reads(db, study) if not (read.consensus or read.superseded)]
    if len(reads) < 2:
        raise Conflict("A comparison needs the signed reads of two radiologists.")
    return reads


def _nodules(reads: list[Read]) -> list[list[Mark]]:
    """Marks gathered by nodule, with at most one from each read. The closest are joined first."""
    marks = [mark for read in reads for mark in read.marks.values()]
    groups = {mark: [mark] for mark in marks}
    for a, b in sorted(filter(_overlap, combinations(marks, 2)), key=_apart_mm):
        joined = groups[a] + groups[b]
        if len({mark.read_id for mark in joined}) == len(joined):
            groups |= dict.fromkeys(joined, joined)
    return sorted((group for mark, group in groups.items() if group[0] is mark), key=lambda g: -g[0].z_mm)


def _apart_mm(pair: tuple[Mark, Mark]) -> float:
    return math.dist(pair[0].sphere.centre_mm, pair[1].sphere.centre_mm)


def _overlap(pair: tuple[Mark, Mark]) -> bool:
    a, b = pair
    return a.acquisition == b.acquisition and _apart_mm(pair) < (a.diameter_mm + b.diameter_mm) / 2


def _differences(nodule: list[Mark], readers: int) -> Iterator[str]:
    sizes = [mark.diameter_mm for mark in nodule]
    if len(nodule) < readers:
        yield "presence"
    if round(max(sizes) - min(sizes), 1) > _SIZES_DIFFER_MM:
        yield "size"
    yield from (name for name in _DESCRIPTORS if len(_said(nodule, name)) > 1)
