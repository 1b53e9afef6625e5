"""In the worker: a finding's saliency map, made when a reader first asks for it."""

from dataclasses import asdict

from lungmark.analysis.jobs import finder_of
from lungmark.analysis.tables import Analysis, Finding
from lungmark.core.database import find
from lungmark.core.site import Site
from lungmark.detect.saliency import saliency
from lungmark.studies import service as studies


def explain(site: Site, finding_id: int) -> None:
    with site.transaction() as db:
        finding = find(db, Finding, finding_id)
        if finding.saliency is not None:
            return
        analysis = find(db, Analysis, finding.analysis_id)
        pixels = studies.StoredVolume(site.blobs, find(db, studies.Series, analysis.series_id))
    found = saliency(finder_of(site, analysis.model_id), pixels, finding.sphere)
    with site.transaction() as db:
        find(db, Finding, finding_id).saliency = asdict(found)
