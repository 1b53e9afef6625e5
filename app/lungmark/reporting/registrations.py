"""Aligning a series with a prior, once, in the worker."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.blobs import Blobs, sealed, unsealed
from lungmark.core.database import find, lock, now
from lungmark.core.site import Site
from lungmark.imaging.registration import Alignment, NoCommonLungs, register
from lungmark.problems import Gone
from lungmark.reporting.exams import reference
from lungmark.reporting.tables import Registration, Stage
from lungmark.studies.service import Series, Study, load_volume


def asked_for(db: Session, series: Series, prior: Series) -> Registration:
    """Queued, if it is not yet."""
    pair = {"series_id": reference(series).id, "prior_series_id": reference(prior).id}
    if found := db.scalar(sa.select(Registration).filter_by(**pair)):
        came_back = [each.pixels_back_at for each in map(reference, (series, prior)) if each.pixels_back_at]
        if found.stage is Stage.FAILED and any(moment > found.created_at for moment in came_back):
            found.stage, found.created_at = Stage.WAITING, now()
            jobs.enqueue(db, jobs.Job.REGISTER, found.id)
        return found
    db.execute(sa.update(Study).filter_by(id=series.study_id).values(opened=Study.opened))
    if (found := db.scalar(sa.select(Registration).filter_by(**pair))) is None:
        db.add(found := Registration(**pair))
        db.flush()
        jobs.enqueue(db, jobs.Job.REGISTER, found.id)
    return found


def alignment_of(db: Session, blobs: Blobs, registration: Registration) -> Alignment | None:
    return (
        Alignment.from_bytes(unsealed(blobs.get(key_of(db, registration))))
        if registration.stage is Stage.DONE
        else None
    )


def register_pair(site: Site, registration_id: int) -> None:
    with site.transaction() as db:
        row = find(db, Registration, registration_id)
    if row.stage is Stage.WAITING:
        stage = _align(site, row)
        with site.transaction() as db:
            lock(db, Registration, registration_id).stage = stage


def fail(site: Site, registration_id: int, _: str) -> None:
    with site.transaction() as db:
        if (row := lock(db, Registration, registration_id)).stage is Stage.WAITING:
            row.stage = Stage.FAILED


def _align(site: Site, row: Registration) -> Stage:
    try:
        with site.transaction() as db:
            key = key_of(db, row)
            prior, current = (
                load_volume(site.blobs, find(db, Series, each))
                for each in (row.prior_series_id, row.series_id)
            )
        site.blobs.put(key, sealed(register(prior, current).to_bytes()))
    except (NoCommonLungs, Gone):
        return Stage.FAILED
    return Stage.DONE


def key_of(db: Session, row: Registration) -> str:
    return f"{find(db, Series, row.series_id).folder}/to-series-{row.prior_series_id}.safetensors"
