"""A read's report as it stands now."""

import hashlib
from collections.abc import Iterator
from datetime import date

from dateutil.relativedelta import relativedelta
from sqlalchemy.orm import Session

from lungmark.core.database import find, now
from lungmark.core.site import Site
from lungmark.detect.scope import lacks_some_lung
from lungmark.guidelines.cases import Form, Guideline
from lungmark.imaging import dicom
from lungmark.reading import service as reading
from lungmark.reading.service import Calcification, Read
from lungmark.reporting import exams, worksheets
from lungmark.reporting.assessing import Assessing
from lungmark.reporting.schemas import Answers, NoduleAnswers, Question, ReportOut
from lungmark.reporting.tracking import Tracking
from lungmark.reports.contents import Age, Course, Exam, Facts, Nodule, Report
from lungmark.reports.wording import summary, worded
from lungmark.studies import service as studies
from lungmark.studies.service import Series, Study

_BENIGN_CALCIUM = (
    Calcification.COMPLETE,
    Calcification.CENTRAL,
    Calcification.POPCORN,
    Calcification.CONCENTRIC,
)
_MANY_NEW = 6
_FLEISCHNER_MM = 1.5


def draft(site: Site, db: Session, read: Read) -> ReportOut:
    answers, on_priors = worksheets.answers_of(db, read)
    tracking = Tracking(db, site, read, answers, on_priors)
    study, nodules = tracking.study, tracking.nodules
    last = next((Report.model_validate(each.report) for each in tracking.last_reads if each.report), None)
    guideline = answers.guideline or (last.guideline if last else None)
    facts, carried_age = _facts(study, answers, last)
    for nodule in nodules:
        _describe(site, db, read, nodule, answers)

    covered = [each for each in (find(db, Series, name) for name in read.coverage) if not each.retired_at]
    is_awaited, unreviewed = exams.prior_is_awaited(db, study), reading.count_unreviewed(db, read)
    questions = [*tracking.questions]
    doubts = " ".join(_doubts(covered, nodules, is_awaited))
    if doubts and guideline is Guideline.LUNG_RADS and answers.hindrance is None and not answers.override:
        questions.append(Question(name="hindrance", text=f"{doubts} Is the assessment incomplete?"))
    if answers.override and not worksheets.sizes_of(read).items() <= answers.override.marks_mm.items():
        text = "The marks have changed since you set your own assessment. Set it again, or withdraw it."
        questions.append(Question(name="override", text=text))
    today = now().date()
    assessing = Assessing(nodules, answers, facts, min(_day_of(study) or today, today))
    compared = {each.study_id for nodule in nodules for each in nodule.earlier[:1]}
    if tracking.prior:
        compared.add(tracking.prior.id)
    report = Report(
        read_id=read.id,
        version=_version(db, read),
        amendment_reason=read.amendment_reason,
        patient=study.patient.info,
        accession=study.accession,
        exam=_exam(study),
        technique=[*map(_technique, covered)],
        compared_with=[_exam(each) for each in tracking.earlier if each.id in compared],
        earlier_study_ids=[each.id for each in tracking.priors],
        remarks=[*_remarks(read, covered, tracking, guideline, is_awaited, unreviewed)],
        nodules=nodules,
        summary=summary(nodules),
        last_number=tracking.last_number,
        facts=facts,
        carried_age=carried_age,
        guideline=guideline,
        assessment=assessing.assessment(guideline, is_settled=not questions),
        other_finding=answers.other_finding,
        text=answers.text,
    )
    return ReportOut(
        report=report,
        wording=worded(report),
        questions=questions + assessing.questions,
        answers=answers,
        places=tracking.places,
        aligning=tracking.aligning,
        unreviewed=unreviewed,
        complete=read.complete or not (read.amends_id or read.consensus),
        digest=hashlib.sha256(report.model_dump_json().encode()).hexdigest()[:16],
    )


def _facts(study: Study, answers: Answers, last: Report | None) -> tuple[Facts, Age | None]:
    """The reader's answers, or else what the images say, or else what was answered last time."""
    patient, day, earlier = study.patient, _day_of(study), last.facts.model_copy() if last else Facts()
    if (carried := _last_given_age(last)) and day:
        earlier.age_years = min(130, carried.years + relativedelta(day, carried.on).years)
    age = relativedelta(day, patient.birth_date).years if day and patient.birth_date else None
    stated = Facts(
        age_years=age if age in range(131) else None, female={"F": True, "M": False}.get(patient.sex)
    )
    known = [
        each.model_dump(include=set(Facts.model_fields), exclude_none=True)
        for each in (earlier, stated, answers)
    ]
    is_given = "age_years" in known[1] | known[2]
    return Facts.model_construct(**known[0] | known[1] | known[2]), None if is_given else carried


def _last_given_age(last: Report | None) -> Age | None:
    """Counted from exam to exam, an age would stand still while they are under a year apart."""
    if last is None or last.facts.age_years is None or last.exam.date is None:
        return None
    return last.carried_age or Age(years=last.facts.age_years, on=last.exam.date)


def _describe(site: Site, db: Session, read: Read, nodule: Nodule, answers: Answers) -> None:
    if nodule.now is None or nodule.mark_key is None:
        return
    said, series = (
        answers.nodules.get(nodule.mark_key, NoduleAnswers()),
        find(db, Series, nodule.now.series_id),
    )
    is_calcified = read.marks[nodule.mark_key].calcification in _BENIGN_CALCIUM
    nodule.form = said.form or (Form.BENIGN if is_calcified else nodule.form)
    nodule.now.solid_mm = nodule.now.solid_mm if said.solid_mm is None else said.solid_mm
    nodule.series_number, nodule.image_number = (
        series.number,
        studies.image_number(site, series, nodule.now.point_mm),
    )


def _doubts(covered: list[Series], nodules: list[Nodule], is_awaited: bool) -> Iterator[str]:
    """Each could make it Lung-RADS 0. One answer settles them all, so one question must name them all."""
    if is_awaited:
        yield "A prior may still be on its way."
    if covered and all(lacks_some_lung(each.limitations) for each in covered):
        yield "Some of the lungs may be missing from the images."
    if sum(each.course is Course.NEW for each in nodules) > _MANY_NEW:
        yield f"More than {_MANY_NEW} nodules are new, which may mean infection."


def _remarks(
    read: Read,
    covered: list[Series],
    tracking: Tracking,
    guideline: Guideline | None,
    is_awaited: bool,
    unreviewed: int,
) -> Iterator[str]:
    if tracking.study.synthetic:
        yield "This is a synthetic chest."
    yield from reading.remarks_on(read)
    yield from dict.fromkeys(
        dicom.without_file_names(text) for each in covered for text in (*each.warnings, *each.limitations)
    )
    if unreviewed:
        yield f"Findings of the model that were not reviewed, and count for nothing here: {unreviewed}."
    if is_awaited:
        yield "An earlier exam was still being looked for, fetched or analysed."
    if tracking.is_misaligned:
        yield "The exams could not be aligned, so nodules were matched by the reader alone."
    if guideline is Guideline.FLEISCHNER and any(
        each.now and each.now.slice_mm > _FLEISCHNER_MM for each in tracking.nodules
    ):
        yield f"Fleischner's sizes are meant for slices of up to {_FLEISCHNER_MM} mm."


def _technique(series: Series) -> str:
    thickness_mm = series.thickness_mm or series.spacing_mm[0]
    name = " ".join(
        str(part) for part in ("Series", series.number, series.description) if part not in (None, "")
    )
    parts = (
        f"{series.shape[0]} slices of {thickness_mm:.3g} mm",
        series.kernel and f"kernel {series.kernel}",
        series.scanner,
    )
    return f"{name}: {', '.join(part for part in parts if part and part != 'Unknown')}."


def _version(db: Session, read: Read) -> int:
    return 1 + (_version(db, find(db, Read, read.amends_id)) if read.amends_id else 0)


def _exam(study: Study) -> Exam:
    return Exam(study_id=study.id, date=_day_of(study), description=study.description)


def _day_of(study: Study) -> date | None:
    return study.acquired_at.date() if study.acquired_at else None
