from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.responses import PlainTextResponse

from lungmark.audit import service as audit
from lungmark.core.api import CurrentCaller, CurrentSite, Db, Id, attachment
from lungmark.core.database import find
from lungmark.core.pages import render
from lungmark.problems import Conflict, NotFound
from lungmark.reading.service import Read, ReadOut
from lungmark.reporting import exams, history, registrations, service, worksheets
from lungmark.reporting.schemas import AlignmentOut, Answers, History, Priors, ReportOut, ReportSignature
from lungmark.reports import wording
from lungmark.reports.contents import Report
from lungmark.studies import service as studies

api = APIRouter(tags=["Reports"])
pages = APIRouter()


def _report(site: CurrentSite, caller: CurrentCaller, read_id: Id) -> ReportOut:
    with site.transaction() as db:
        return service.report_of(site, db, caller.id, read_id)


Shown = Annotated[ReportOut, Depends(_report)]


@api.get("/reads/{read_id}/report")
def get_report(shown: Shown) -> ReportOut:
    """As it was signed; or the draft, with the questions that are still open."""
    return shown


@api.patch("/reads/{read_id}/report")
def answer(site: CurrentSite, caller: CurrentCaller, read_id: Id, answers: Answers) -> ReportOut:
    """Choose the guideline, give facts, link nodules or confirm them as new or gone, override, or write."""
    with site.transaction() as db:
        worksheets.change(db, site.blobs, caller.id, read_id, answers)
        subject = find(db, studies.Study, find(db, Read, read_id).study_id).as_subject
        audit.record(db, audit.Actor.of(caller), audit.Act.CHANGED, f"Answer, read {read_id}", subject)
    return _report(site, caller, read_id)


@api.post("/reads/{read_id}/signature", tags=["Reading"])
def sign_read(
    site: CurrentSite, db: Db, caller: CurrentCaller, read_id: Id, signature: ReportSignature
) -> ReadOut:
    """Freezes the report. The unmarked blocks of a complete read count as normal in training."""
    return service.sign(site, db, caller.id, read_id, signature)


@api.get("/reads/{read_id}/report.json")
def get_report_as_json(shown: Shown) -> Report:
    return shown.report


@api.get("/reads/{read_id}/report.txt", response_class=PlainTextResponse)
def get_report_as_text(shown: Shown) -> str:
    return "".join(f"{flag}\n" for flag in shown.flags) + wording.as_text(shown.report)


@api.get("/reads/{read_id}/report.pdf", response_class=Response)
def get_report_as_pdf(site: CurrentSite, shown: Shown) -> Response:
    from lungmark.reports.pdf import as_pdf

    report = shown.report
    name = f"report-{report.exam.study_id}-version-{report.version}.pdf"
    return attachment(as_pdf(report, studies.pixels_by_id(site), shown.flags), name, "application/pdf")


@api.get("/reads/{read_id}/report/nodules/{number}.png", response_class=Response)
def get_figure(site: CurrentSite, shown: Shown, number: Annotated[int, Path(ge=1)]) -> Response:
    """Key images of a nodule on this exam and earlier ones, with its growth chart."""
    from lungmark.reports.figures import figure_of

    for nodule in shown.report.nodules:
        if nodule.number == number:
            return Response(figure_of(nodule, studies.pixels_by_id(site)), media_type="image/png")
    raise NotFound(f"The report has no nodule {number}.")


@api.get("/studies/{study_id}/priors")
def list_priors(db: Db, study_id: Id) -> Priors:
    found = exams.priors(db, study := find(db, studies.Study, study_id))
    preferred = exams.preferred_prior(found)
    return Priors(
        items=studies.describe(db, found),
        total=len(found),
        preferred_id=preferred.id if preferred else None,
        awaited=exams.prior_is_awaited(db, study),
    )


@api.post("/series/{series_id}/alignments/{prior_series_id}")
def align(site: CurrentSite, db: Db, series_id: Id, prior_series_id: Id) -> AlignmentOut:
    """Has a worker align the two, which takes seconds. Ask again until it is no longer waiting."""
    series, prior = find(db, studies.Series, series_id), find(db, studies.Series, prior_series_id)
    if prior.study not in exams.earlier(db, series.study):
        raise Conflict("That series is not of an earlier exam of this patient.")
    row = registrations.asked_for(db, series, prior)
    if (found := registrations.alignment_of(db, site.blobs, row)) is None:
        return AlignmentOut(stage=row.stage)
    shifts_mm = found.shift_mm.astype(float).round(1).ravel().tolist()
    return AlignmentOut(
        stage=row.stage, trustworthy=found.is_trustworthy, shifts_mm=shifts_mm, **vars(found.grid)
    )


@api.get("/histories/{patient_id}")
def get_history(db: Db, caller: CurrentCaller, patient_id: Id) -> History:
    """By the `id` of a study's patient."""
    return history.history_of(db, caller.id, find(db, studies.Patient, patient_id).person)


@pages.get("/reads/{read_id}/report")
def report_page(request: Request, db: Db, read_id: Id) -> Response:
    read = find(db, Read, read_id)
    return render(
        request,
        "report.html",
        read=read,
        patient_id=find(db, studies.Study, read.study_id).patient_pk,
        forms=wording.FORMS,
    )


@pages.get("/patients/{patient_id}")
def patient_page(request: Request, patient_id: Id) -> Response:
    return render(request, "patient.html", patient_id=patient_id)
