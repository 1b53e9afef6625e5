"""How often readers accept what is put up for review. A fall at one scanner is the first sign of drift."""

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from lungmark.analysis.service import Analysis, Finding, Model
from lungmark.core.api import Output
from lungmark.reading.tables import Decision, Read, Verdict
from lungmark.studies.service import Series, Study


class Acceptance(Output):
    month: str = Field(description="Of signing, in UTC, as YYYY-MM.")
    scanner: str
    accepted: int
    rejected: int
    not_reported: int


def acceptance(db: Session) -> list[Acceptance]:
    """Each reader's signed verdicts. Blinded ones wait, since a small count would give a read away."""
    groups = sa.extract("year", Read.signed_at), sa.extract("month", Read.signed_at), Series.scanner
    decisions = Decision.ACCEPT, Decision.REJECT, Decision.NOT_REPORTED
    query = (
        sa.select(*groups, *(sa.func.count().filter(Verdict.decision == each) for each in decisions))
        .join_from(Verdict, Read)
        .join(Finding, Verdict.finding_id == Finding.id)
        .join(Analysis, Finding.analysis_id == Analysis.id)
        .join(Model, Analysis.model_id == Model.id)
        .join(Series, Analysis.series_id == Series.id)
        .join(Study, Read.study_id == Study.id)
        .where(
            Read.signed_at.is_not(None), ~Read.superseded, ~Read.consensus, Finding.score >= Model.threshold
        )
        .where(~Study.is_blinded)
    )
    rows = db.execute(query.group_by(*groups).order_by(*groups))
    return [
        Acceptance(month=f"{year}-{month:02}", scanner=scanner, accepted=yes, rejected=no, not_reported=other)
        for year, month, scanner, yes, no, other in map(tuple, rows)
    ]
