"""What whoever gets a read should know of it."""

from sqlalchemy.orm import Session

from lungmark.analysis.service import Analysis
from lungmark.core.database import find
from lungmark.reading.tables import Read
from lungmark.studies.service import Study


def remarks_on(read: Read) -> list[str]:
    remarks = {
        "This is the consensus of several readers.": read.consensus,
        "There are more nodules than are marked.": read.signed_at and not read.complete,
        "No model analysed this read's images.": not any(each.analysis_id for each in read.coverage.values()),
    }
    return [remark for remark, holds in remarks.items() if holds]


def has_later_images(read: Read, study: Study) -> bool:
    return any(read.signed_at and series.created_at > read.signed_at for series in study.series)


def count_unreviewed(db: Session, read: Read) -> int:
    """None are counted while they are withheld, or in a consensus, whose readers have been through them."""
    if read.findings_withheld or read.consensus:
        return 0
    shown = [find(db, Analysis, each.analysis_id) for each in read.coverage.values() if each.analysis_id]
    return sum(
        finding.id not in read.verdicts
        and not any(mark.sphere.holds(finding.sphere.centre_mm) for mark in read.marks.values())
        for analysis in shown
        for finding in analysis.flagged
    )
