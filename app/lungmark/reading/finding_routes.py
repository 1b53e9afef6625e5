"""Every way to a study's findings. They are here because the reading mode can withhold them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from lungmark.analysis import service as analyses
from lungmark.analysis.service import AnalysisOut, Finding, HeatMap, SaliencyOut
from lungmark.core.api import CurrentCaller, CurrentSite, Db, Id, Page
from lungmark.core.database import find
from lungmark.reading.acceptance import Acceptance, acceptance
from lungmark.reading.service import require_findings_shown
from lungmark.studies.service import Series, Study

api = APIRouter(tags=["Analysis"])

MinScore = Annotated[float | None, Query(ge=0, le=1, description="The model's threshold, unless given.")]


def _shown_finding(db: Db, caller: CurrentCaller, finding_id: Id) -> Finding:
    finding = find(db, Finding, finding_id)
    require_findings_shown(db, caller.id, analyses.series_of(db, finding.analysis_id))
    return finding


ShownFinding = Annotated[Finding, Depends(_shown_finding, scope="function")]


@api.get("/studies/{study_id}/findings")
def get_study_findings(
    db: Db, caller: CurrentCaller, study_id: Id, min_score: MinScore = None
) -> AnalysisOut:
    """The findings in the study's primary series; or 409, with the reason, if there are none to show."""
    return get_series_findings(db, caller, find(db, Study, study_id).primary.id, min_score)


@api.get("/series/{series_id}/findings")
def get_series_findings(
    db: Db, caller: CurrentCaller, series_id: Id, min_score: MinScore = None
) -> AnalysisOut:
    return analyses.findings_of(
        db, require_findings_shown(db, caller.id, find(db, Series, series_id)), min_score
    )


@api.get("/analyses/{analysis_id}/blocks", response_model=HeatMap)
def get_heat_map(site: CurrentSite, db: Db, caller: CurrentCaller, analysis_id: Id) -> Response:
    """The score of every block that was judged."""
    require_findings_shown(db, caller.id, analyses.series_of(db, analysis_id))
    return Response(analyses.heat_map(db, site.blobs, analysis_id), media_type="application/json")


@api.post("/findings/{finding_id}/saliency", status_code=204)
def request_saliency(db: Db, finding: ShownFinding) -> None:
    """Have a worker make the finding's saliency map, which takes a second or two."""
    analyses.request_saliency(db, finding.id)


@api.get("/findings/{finding_id}/saliency")
def get_saliency(finding: ShownFinding) -> SaliencyOut | None:
    """What the score rests on; null until it has been requested and made."""
    return SaliencyOut.model_validate(finding.saliency) if finding.saliency else None


@api.get("/acceptance")
def get_acceptance(db: Db) -> Page[Acceptance]:
    """Signed verdicts on the findings that were put up for review, by month and scanner."""
    months = acceptance(db)
    return Page(items=months, total=len(months))
