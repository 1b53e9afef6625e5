"""Importing what has arrived. A received file is deleted only once it is stored for good, or by an admin."""

from collections.abc import Sequence
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import find, lock, now
from lungmark.core.jobs.failures import faults_told_to
from lungmark.core.site import Site
from lungmark.exchange import fetching, inbox
from lungmark.exchange.tables import Arrival, ArrivedFile
from lungmark.imaging import dicom
from lungmark.problems import Conflict
from lungmark.studies import service as studies


def import_arrived(site: Site, arrival_id: int) -> None:
    with site.transaction() as db:
        arrival = inbox.held(db, Arrival.id == arrival_id)
        if arrival is None or arrival.due_at is None:
            return
        if arrival.due_at > now():
            inbox.enqueue(db, arrival, (arrival.due_at - now()).total_seconds())
            return
        files = _files(db, arrival_id)
    # Files that come meanwhile are no part of a failure.
    settle = partial(_settle, site, arrival, files)
    with faults_told_to(settle):
        settle(_import(site, arrival, files))


def fail(site: Site, arrival_id: int, reason: str) -> None:
    with site.transaction() as db:
        arrival, files = find(db, Arrival, arrival_id), _files(db, arrival_id)
    _settle(site, arrival, files, reason)


def retry(db: Session, arrival_id: int) -> None:
    inbox.schedule(db, lock(db, Arrival, arrival_id), 0)


def discard(site: Site, arrival_id: int) -> None:
    with site.transaction() as db:
        arrival, files = lock(db, Arrival, arrival_id), _files(db, arrival_id)
        if arrival.due_at:
            raise Conflict("This series is still arriving, or being imported.")
        db.delete(arrival)
    site.blobs.delete(file.key for file in files)


def _files(db: Session, arrival_id: int) -> Sequence[ArrivedFile]:
    return db.scalars(sa.select(ArrivedFile).filter_by(arrival_id=arrival_id).order_by(ArrivedFile.id)).all()


def _import(site: Site, arrival: Arrival, files: Sequence[ArrivedFile]) -> str:
    """Returns why any file may be left over."""
    intake = studies.Intake(is_prior=arrival.is_prior, priority=jobs.Priority(arrival.priority))
    with site.scratch() as scratch:
        files = [*{file.sha256: file for file in files}.values()]
        sources = [dicom.Source(scratch / str(file.id), file.sop_uid) for file in files]
        for file, source in zip(files, sources, strict=True):
            site.blobs.download(file.key, source.path)
        skipped = studies.import_sources(site, sources, intake=intake).skipped
    return " ".join(dict.fromkeys(each.reason for each in skipped))


def _settle(site: Site, before: Arrival, files: Sequence[ArrivedFile], fault: str) -> None:
    with site.transaction() as db:
        if (arrival := inbox.held(db, Arrival.id == before.id)) is None:
            return
        study = studies.study_named(db, arrival.study_uid)
        safe = studies.stored_uids(db, study, arrival.series_uid) if study else set()
        last_copy = {file.sha256: file for file in files}
        done = [file for file in files if file.sop_uid in safe or file is not last_copy[file.sha256]]
        db.execute(sa.delete(ArrivedFile).where(ArrivedFile.id.in_([file.id for file in done])))
        if not _files(db, arrival.id):
            db.delete(arrival)
        elif arrival.due_at == before.due_at:
            arrival.due_at, arrival.fault = (
                None,
                fault or "They repeat positions that the series already has.",
            )
        elif arrival.due_at:
            inbox.enqueue(db, arrival, (arrival.due_at - now()).total_seconds())
        if study:
            fetching.note_arrival(db, study)
            jobs.enqueue(db, jobs.Job.CONSIDER_EXCHANGE, study.id)
    site.blobs.delete(file.key for file in done)
