"""Signing a read with its report, and what befalls a report afterwards."""

from collections.abc import Iterator

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import find, lock, now
from lungmark.core.site import Site
from lungmark.guidelines.cases import Guideline
from lungmark.problems import Conflict
from lungmark.reading import service as reading
from lungmark.reading.service import Read, ReadOut
from lungmark.reporting import drafting, exams, follow_up, registrations, sightings
from lungmark.reporting.schemas import ReportOut, ReportSignature
from lungmark.reports.contents import Report
from lungmark.reports.wording import day, worded
from lungmark.studies.service import ReadState, Study


def sign(site: Site, db: Session, user_id: int, read_id: int, signature: ReportSignature) -> ReadOut:
    seen = (
        drafting.draft(site, db, reading.own_draft(db, user_id, read_id)).digest if signature.digest else None
    )
    if seen != signature.digest:
        raise Conflict("The report has changed since you saw it. Check it, and sign again.")
    signed = reading.sign_read(db, user_id, read_id, signature)
    drafted = drafting.draft(site, db, read := find(db, Read, read_id))
    if drafted.questions and drafted.report.guideline not in (None, Guideline.NONE):
        questions = [each.model_dump() for each in drafted.questions]
        raise Conflict(f"The report has open questions. {drafted.questions[0].text}", questions=questions)
    report = drafted.report.model_copy(
        update={"signed_by": signed.reader, "signed_at": (signed.signed_at or now()).astimezone()}
    )
    read.report = report.model_dump(mode="json")
    follow_up.enter(db, report, read.amends_id)
    _note_late_priors(db, find(db, Study, read.study_id))
    jobs.enqueue(db, jobs.Job.COMPARE_EXAMS, read.study_id)
    return signed


def is_shown(db: Session, user_id: int, read: Read) -> bool:
    """As its marks are; and the reports of earlier exams to whoever reads a later one."""
    study = find(db, Study, read.study_id)
    is_history = not study.is_blinded and any(
        exams.precedes(study, each) for each in exams.of_patient(db, study.patient_pk)
    )
    awaited = sa.select(Study.id).where(Study.id == study.id, reading.awaits_pass_of(db, user_id))
    return read in reading.reads_shown_to(db, user_id, study) or (is_history and not db.scalar(awaited))


def report_of(site: Site, db: Session, user_id: int, read_id: int) -> ReportOut:
    read = find(db, Read, read_id)
    if read.signed_at is None:
        return drafting.draft(site, db, reading.require_own(db, user_id, read))
    if not is_shown(db, user_id, read):
        raise Conflict(reading.OTHERS_WITHHELD)
    if read.report is None:
        raise Conflict("This read was signed without a report. An amendment gets one.")
    report = Report.model_validate(read.report)
    return ReportOut(report=report, wording=worded(report), flags=flags(db, read, report))


def flags(db: Session, read: Read, report: Report) -> list[str]:
    if read.superseded:
        return ["An amendment has replaced this report."]
    study = find(db, Study, read.study_id)
    others = {
        "Images arrived after signing, and this report does not cover them.": reading.has_later_images(
            read, study
        ),
        "This study has since been filed under another identity.": study.patient.info != report.patient,
    }
    return [*_news_of_priors(db, read, report), *(flag for flag, holds in others.items() if holds)]


def compare_exams(site: Site, study_id: int) -> None:
    """In the worker, when a study is analysed, signed or refiled: what follows for it and later ones."""
    with site.transaction() as db:
        study = lock(db, Study, study_id)
        for each in exams.of_patient(db, study.patient_pk):
            if each is study or exams.precedes(study, each):
                _note_late_priors(db, each)
                is_due = (
                    each.read_state is not ReadState.SIGNED and not each.is_prior and exams.shows_chest(each)
                )
                if is_due and (prior := exams.preferred_prior(exams.priors(db, each))):
                    registrations.asked_for(db, each.primary, prior.primary)


def _note_late_priors(db: Session, study: Study) -> None:
    reads = [read for read in exams.standing_reads(db, study) if read.report]
    study.late_prior = any(
        any(_news_of_priors(db, read, Report.model_validate(read.report))) for read in reads
    )


def _news_of_priors(db: Session, read: Read, report: Report) -> Iterator[str]:
    earlier = exams.earlier(db, find(db, Study, read.study_id))
    for prior in filter(exams.shows_chest, earlier):
        if prior.id not in report.earlier_study_ids:
            yield f"A prior of {day(prior.acquired_at)} arrived after signing, and has not been compared."
    if set(report.earlier_study_ids) - {each.id for each in earlier}:
        yield "An exam that this report took for a prior has proved to be another patient's."
    if any(
        each.signed_at and read.signed_at and each.signed_at > read.signed_at
        for each in sightings.last_reads(db, earlier)
    ):
        yield "An earlier exam's read was signed after this one."
