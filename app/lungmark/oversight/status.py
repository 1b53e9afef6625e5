"""How the site's workers, jobs and storage stand."""

from statistics import mean

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.api import Output
from lungmark.core.site import Site
from lungmark.core.site_key import stamp_on
from lungmark.problems import Unavailable
from lungmark.studies.originals import study_folder
from lungmark.studies.service import Series, Status, Study

_SAMPLED_STUDIES, _MOST_FAILURES = 10, 50


class QueueOut(Output):
    job: str
    running: int
    waiting: int
    postponed: int = Field(description="Due later, as after a fault.")
    longest_wait_s: float


class FailureOut(Output):
    id: int
    study_id: int
    status_reason: str | None


class SystemOut(Output):
    workers: int
    queues: list[QueueOut] = Field(description="Those with any job.")
    failures: list[FailureOut] = Field(description="The latest series whose analysis failed.")
    spare_bytes: int = Field(
        description="On this server's disk, above the floor. Below 0, imports are refused."
    )
    store_answers: bool


class StorageOut(Output):
    database: str
    database_bytes: int
    store: str
    studies: int
    studies_with_images: int
    store_bytes: int = Field(description="An estimate, from the latest studies.")
    keep_pixels_days: int | None
    min_free_gb: float


def system(site: Site, db: Session) -> SystemOut:
    failed = sa.select(Series).filter_by(status=Status.FAILED, retired_at=None).order_by(Series.id.desc())
    return SystemOut(
        workers=len(jobs.live_workers(db, site.settings.worker_timeout_s)),
        queues=[QueueOut.model_validate(each) for each in jobs.backlogs(db)],
        failures=[FailureOut.model_validate(each) for each in db.scalars(failed.limit(_MOST_FAILURES))],
        spare_bytes=site.spare_bytes(),
        store_answers=store_answers(site),
    )


def store_answers(site: Site) -> bool:
    try:
        return stamp_on(site.blobs) is not None
    except Unavailable:
        return False


def storage(site: Site, db: Session) -> StorageOut:
    size_query = {
        "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
        "postgresql": "SELECT pg_database_size(current_database())",
    }
    has_images = Study.id.in_(sa.select(Series.study_id).filter_by(pixels_dropped_at=None))
    with_images = db.scalars(sa.select(sa.func.count(Study.id)).where(has_images)).one()
    latest = db.scalars(
        sa.select(Study.study_uid).where(has_images).order_by(Study.id.desc()).limit(_SAMPLED_STUDIES)
    )
    sizes = [sum(site.blobs.sizes(study_folder(uid)).values()) for uid in latest]
    return StorageOut(
        database="SQLite" if site.engine.name == "sqlite" else "PostgreSQL",
        database_bytes=db.scalar(sa.text(size_query[site.engine.name])),
        store=site.settings.s3_url or str(site.folder),
        studies=db.scalars(sa.select(sa.func.count(Study.id))).one(),
        studies_with_images=with_images,
        store_bytes=round(with_images * mean(sizes or [0])),
        keep_pixels_days=site.settings.keep_pixels_days,
        min_free_gb=site.settings.min_free_gb,
    )
