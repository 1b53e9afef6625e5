from fastapi import APIRouter

from lungmark.analysis import service
from lungmark.analysis.schemas import Workers
from lungmark.core import jobs
from lungmark.core.api import CurrentSite, Db, Id
from lungmark.studies import service as studies

api = APIRouter(tags=["Analysis"])


@api.post("/series/{series_id}/retry", status_code=204)
def retry_analysis(db: Db, series_id: Id) -> None:
    service.retry(db, series_id)


@api.get("/workers")
def get_workers(site: CurrentSite, db: Db) -> Workers:
    return Workers(
        alive=bool(jobs.live_workers(db, site.settings.worker_timeout_s)), rescoring=studies.count_stale(db)
    )
