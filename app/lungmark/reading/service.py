"""Opening a read, with the findings that it may be shown."""

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from lungmark.analysis import service as analyses
from lungmark.core.database import find, lock
from lungmark.problems import Conflict
from lungmark.reading import reads
from lungmark.reading.consensus import begin_consensus
from lungmark.reading.labels.importing import Marked, is_imported, record
from lungmark.reading.opinions import opinion_of, read_study_ids, reads_to_learn_from, signatures_since
from lungmark.reading.reads import OTHERS_WITHHELD, own_draft, require_own
from lungmark.reading.remarks import count_unreviewed, has_later_images, remarks_on
from lungmark.reading.schemas import MAX_MARKS, MarkKey, OpenedRead, ReadOut, Signature
from lungmark.reading.signing import sign_read
from lungmark.reading.tables import Calcification, Coverage, Mark, Read
from lungmark.reading.teams import reads_shown_to, signed_reads
from lungmark.studies import service as studies

__all__ = [
    "MAX_MARKS",
    "OTHERS_WITHHELD",
    "Calcification",
    "Mark",
    "MarkKey",
    "Marked",
    "Read",
    "ReadOut",
    "Signature",
    "count_unreviewed",
    "has_later_images",
    "is_imported",
    "opinion_of",
    "own_draft",
    "read_study_ids",
    "reads_shown_to",
    "reads_to_learn_from",
    "record",
    "remarks_on",
    "require_own",
    "sign_read",
    "signatures_since",
    "signed_reads",
]


def open_read(db: Session, user_id: int, series_id: int, *, consensus: bool = False) -> OpenedRead:
    """The user's read of the series' study, or the study's consensus, begun if need be.

    A read keeps the findings that it was first given, whatever model comes later.
    """
    series = find(db, studies.Series, series_id)
    study = lock(db, studies.Study, series.study_id)
    if consensus:
        reads.require_sight_of_others(db, user_id, study)
        read = reads.latest(db, study.id, None) or begin_consensus(db, study, user_id)
    else:
        read = reads.latest(db, study.id, user_id) or Read(
            study_id=study.id,
            user_id=user_id,
            findings_withheld=reads.findings_withheld(db, user_id, study.id),
        )
    db.add(read)
    analyses.note_opening(db, study)
    shown = read.coverage.get(series.id)
    if not read.signed_at:
        shown = read.coverage[series.id] = shown or Coverage(series_id=series.id)
        if shown.analysis_id is None and (new := analyses.current_analysis(db, series)):
            shown.analysis_id = new.id
    db.flush()
    analysis = None
    if shown and shown.analysis_id and not read.findings_withheld:
        analysis = analyses.describe(db, find(db, analyses.Analysis, shown.analysis_id), 0)
    return OpenedRead(read=reads.describe(db, read), analysis=analysis)


def end_own_pass(db: Session, user_id: int, read_id: int) -> ReadOut:
    read = reads.own_draft(db, user_id, read_id)
    if read.findings_withheld:
        read.findings_withheld, read.own_marks = (
            False,
            reads.describe(db, read).model_dump(mode="json")["marks"],
        )
        read.revision += 1
        studies.advance_read_state(db, read.study_id, studies.ReadState.DRAFT)
    return reads.describe(db, read)


def require_findings_shown(db: Session, user_id: int, series: studies.Series) -> studies.Series:
    if reads.findings_withheld(db, user_id, series.study_id):
        raise Conflict(
            "In second-reader mode, findings are withheld until you open the study and end your own pass."
        )
    return series


def require_read_shown(db: Session, user_id: int, read: Read) -> Read:
    if read.signed_at and read not in reads_shown_to(db, user_id, find(db, studies.Study, read.study_id)):
        raise Conflict(reads.OTHERS_WITHHELD)
    return read


def revise(db: Session, user_id: int, read_id: int) -> Read:
    """For a change that another feature keeps."""
    read = own_draft(db, user_id, read_id)
    read.revision += 1
    studies.advance_read_state(db, read.study_id, studies.ReadState.DRAFT)
    return read


def lacks_pass_of(db: Session, user_id: int) -> sa.ColumnElement[bool]:
    """Of a study: whether opening it would begin a pass of this reader's own, in second-reader mode."""
    if studies.reading_mode(db) is not studies.ReadingMode.SECOND_READER:
        return sa.false()
    read = aliased(Read)
    return studies.Study.id.not_in(sa.select(read.study_id).where(read.user_id == user_id, ~read.consensus))


def awaits_pass_of(db: Session, user_id: int) -> sa.ColumnElement[bool]:
    """Of a study: whether this reader has begun or been asked for a pass of their own, and not ended it."""
    read = aliased(Read)
    own = sa.select(read.study_id).where(read.user_id == user_id, ~read.consensus)
    has_begun = studies.Study.id.in_(own.where(read.findings_withheld, read.signed_at.is_(None)))
    return has_begun | (studies.awaits(user_id) & lacks_pass_of(db, user_id))
