"""How an import is to be treated."""

from dataclasses import dataclass, replace
from datetime import timedelta

from lungmark.audit import service as audit
from lungmark.core import jobs
from lungmark.core.database import now
from lungmark.imaging import dicom


@dataclass(frozen=True)
class Intake:
    """Today's exams are analysed first, whatever the `priority`."""

    deidentify: bool = False
    is_prior: bool = False
    priority: jobs.Priority = jobs.Priority.USUAL
    by: audit.Actor = audit.WORKER

    def for_exam(self, exam: dicom.StudyInfo) -> "Intake":
        # The scanner's time zone is unknown, and an exam from just before midnight is as fresh as any.
        is_fresh = exam.acquired_at is not None and exam.acquired_at.date() >= now().date() - timedelta(
            days=1
        )
        return replace(self, priority=jobs.Priority.URGENT) if is_fresh else self
