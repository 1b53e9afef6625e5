"""All of a patient's exams, and each nodule's course through them."""

from sqlalchemy.orm import Session

from lungmark.reporting import exams, service
from lungmark.reporting.schemas import ExamOut, History, NoduleHistory, ReportSummary
from lungmark.reports import wording
from lungmark.reports.contents import Report
from lungmark.studies import service as studies


def history_of(db: Session, user_id: int, patient: studies.Patient) -> History:
    listed, nodules = [], dict[str, NoduleHistory]()
    found = exams.of_patient(db, patient.id)
    for study, described in zip(found, studies.describe(db, found), strict=True):
        summaries = []
        for read in exams.standing_reads(db, study):
            if read.report and service.is_shown(db, user_id, read):
                report = Report.model_validate(read.report)
                flags = service.flags(db, read, report)
                summaries.append(
                    ReportSummary(
                        read_id=read.id,
                        signed_by=report.signed_by,
                        impression=wording.impression(report),
                        flags=flags,
                    )
                )
                for each in report.nodules:
                    told = NoduleHistory(
                        read_id=read.id, site=wording.site(each), change=[*wording.change(each)], nodule=each
                    )
                    nodules.setdefault(each.id, told)
        listed.append(ExamOut(study=described, reports=summaries))
    by_number = sorted(nodules.values(), key=lambda each: each.nodule.number)
    return History(patient=studies.PatientOut.model_validate(patient), exams=listed, nodules=by_number)
