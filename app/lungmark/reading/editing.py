"""Applying a change to a read. An accepted finding always lies in a mark; these rules keep it so."""

from typing import Any

from sqlalchemy.orm import Session

from lungmark.analysis.service import Finding, series_of
from lungmark.core.database import find
from lungmark.problems import Conflict, Invalid
from lungmark.reading.marking import Marking
from lungmark.reading.outlining import Outliner
from lungmark.reading.schemas import MAX_MARKS, Change, Description, MarkIn
from lungmark.reading.tables import Decision, Read, RejectReason, Verdict

FINDING_KEY = "finding-"


def apply(db: Session, outliner: Outliner, read: Read, change: Change) -> Change:
    """Returns the change that takes this one back."""
    before, marking = _contents(read), Marking(db, outliner, read)
    for key, mark in change.marks.items():
        marking.set(key, mark)
    for key, step in change.outlining.items():
        marking.outline(key, step)
    for key, description in change.descriptions.items():
        marking.describe(key, description)
    for finding_id, decision in change.verdicts.items():
        _set_verdict(db, read, marking, finding_id, decision)
    for finding_id, reason in change.reasons.items():
        _set_reason(read, finding_id, reason)
    for finding_id, verdict in list(read.verdicts.items()):
        if verdict.decision is Decision.ACCEPT and not _is_marked(db, read, find(db, Finding, finding_id)):
            del read.verdicts[finding_id]
    if len(read.marks) > MAX_MARKS:
        raise Invalid(f"A read holds at most {MAX_MARKS} marks. Sign it as having more nodules than marked.")

    undo: dict[str, Any] = {}
    for part, new in _contents(read).items():
        old = before[part]
        undo[part] = {key: old.get(key) for key in old | new if old.get(key) != new.get(key)}
    return Change.model_construct(**undo)


def _is_marked(db: Session, read: Read, finding: Finding) -> bool:
    """By its own mark, wherever that has been moved, or by another that the reader has drawn around it."""
    if _key_of(finding) in read.marks:
        return True
    acquisition, point = series_of(db, finding.analysis_id).acquisition, finding.sphere.centre_mm
    return any(mark.acquisition == acquisition and mark.sphere.holds(point) for mark in read.marks.values())


def _contents(read: Read) -> dict[str, dict[Any, Any]]:
    described = {key: Description.model_validate(mark) for key, mark in read.marks.items()}
    return {
        "marks": {key: MarkIn.model_validate(mark) for key, mark in read.marks.items()},
        "descriptions": {key: said for key, said in described.items() if said.model_dump(exclude_none=True)},
        "verdicts": {key: verdict.decision for key, verdict in read.verdicts.items()},
        "reasons": {key: verdict.reason for key, verdict in read.verdicts.items()},
    }


def _set_verdict(
    db: Session, read: Read, marking: Marking, finding_id: int, decision: Decision | None
) -> None:
    if read.findings_withheld:
        raise Conflict("End your own pass before you judge findings.")
    finding = find(db, Finding, finding_id)
    if all(shown.analysis_id != finding.analysis_id for shown in read.coverage.values()):
        raise Conflict(f"Finding {finding_id} is not one of this read's. Open the series again.")
    if decision is None:
        read.verdicts.pop(finding_id, None)
    elif finding_id not in read.verdicts:
        read.verdicts[finding_id] = Verdict(finding_id=finding_id, decision=decision)
    elif (verdict := read.verdicts[finding_id]).decision is not decision:
        verdict.decision, verdict.reason = decision, None

    if decision is not Decision.ACCEPT:
        marking.set(_key_of(finding), None)
    elif not _is_marked(db, read, finding):
        marking.accept(_key_of(finding), finding)


def _set_reason(read: Read, finding_id: int, reason: RejectReason | None) -> None:
    verdict = read.verdicts.get(finding_id)
    if verdict and verdict.decision is Decision.REJECT:
        verdict.reason = reason
    elif reason:
        raise Invalid(f"Finding {finding_id} is not rejected, so it takes no reason.")


def _key_of(finding: Finding) -> str:
    return f"{FINDING_KEY}{finding.id}"
