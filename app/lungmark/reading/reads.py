"""Which read is meant, who may change it, and what is told of it."""

from typing import Any, TypeVar

from sqlalchemy.orm import Session

from lungmark.accounts import service as accounts
from lungmark.analysis.service import Analysis
from lungmark.core.database import Table, find, lock, newest
from lungmark.problems import Conflict, Forbidden
from lungmark.reading.editing import FINDING_KEY
from lungmark.reading.schemas import MarkOut, ReadOut
from lungmark.reading.tables import Read
from lungmark.studies.service import ReadingMode, Study, reading_mode

OTHERS_WITHHELD = "Others' reads are withheld until all blind reads are signed and your own pass has ended."

Part = TypeVar("Part", bound=Table)


def latest(db: Session, study_id: int, user_id: int | None) -> Read | None:
    """A reader's read of a study, or with no reader its consensus; the amendment, if there is one."""
    whose = Read.consensus if user_id is None else ~Read.consensus & (Read.user_id == user_id)
    return newest(db, Read, (Read.study_id == study_id) & whose)


def findings_withheld(db: Session, user_id: int, study_id: int) -> bool:
    read = latest(db, study_id, user_id)
    return read.findings_withheld if read else reading_mode(db) is ReadingMode.SECOND_READER


def sees_others(db: Session, user_id: int, study: Study) -> bool:
    """Another's read would give away the findings too, so it waits for the end of one's own pass."""
    return not (study.is_blinded or findings_withheld(db, user_id, study.id))


def require_sight_of_others(db: Session, user_id: int, study: Study) -> Study:
    if not sees_others(db, user_id, study):
        raise Conflict(OTHERS_WITHHELD)
    return study


def own(db: Session, user_id: int, read_id: int) -> Read:
    """Locked. A consensus is everyone's."""
    return require_own(db, user_id, lock(db, Read, read_id))


def require_own(db: Session, user_id: int, read: Read) -> Read:
    if read.consensus:
        require_sight_of_others(db, user_id, find(db, Study, read.study_id))
    elif read.user_id != user_id:
        raise Forbidden("This is another radiologist's read.")
    return read


def require_draft(read: Read) -> Read:
    if read.signed_at:
        raise Conflict("This read is signed. It can be changed only by an amendment.")
    return read


def own_draft(db: Session, user_id: int, read_id: int) -> Read:
    return require_draft(own(db, user_id, read_id))


def copy_of(part: Part, **changes: object) -> Part:
    """Of a mark, verdict or coverage, for another read."""
    names = [column.name for column in part.__table__.columns if column.name != "read_id"]
    return type(part)(**{name: getattr(part, name) for name in names} | changes)


def copied_contents(read: Read) -> dict[str, Any]:
    """To begin another read with."""
    return {
        name: {key: copy_of(part) for key, part in getattr(read, name).items()}
        for name in ("coverage", "marks", "verdicts")
    }


def describe(db: Session, read: Read) -> ReadOut:
    computed = {
        "reader": accounts.name_of(db, read.user_id),
        "series_ids": list(read.coverage),
        "marks": {key: MarkOut.model_validate(mark) for key, mark in read.marks.items()},
        "verdicts": {key: verdict.decision for key, verdict in read.verdicts.items()},
        "reasons": {key: verdict.reason for key, verdict in read.verdicts.items() if verdict.reason},
        "added_by_cad": _added_by_cad(db, read),
    }
    stored = {name: getattr(read, name) for name in ReadOut.model_fields if name not in computed}
    return ReadOut.model_validate(stored | computed)


def _added_by_cad(db: Session, read: Read) -> list[str] | None:
    if read.own_marks is None:
        return None
    added = {key: mark for key, mark in read.marks.items() if key not in read.own_marks}
    unaided = [(own["x_mm"], own["y_mm"], own["z_mm"]) for own in read.own_marks.values()]
    shown = [
        find(db, Analysis, each.analysis_id) for each in read.coverage.values() if each.analysis_id and added
    ]
    found = [finding.sphere.centre_mm for analysis in shown for finding in analysis.findings]
    return [
        key
        for key, mark in added.items()
        if (key.startswith(FINDING_KEY) or any(map(mark.sphere.holds, found)))
        and not any(map(mark.sphere.holds, unaided))
    ]
