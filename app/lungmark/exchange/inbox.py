"""Received instances are made safe one by one, and imported once their series has stopped arriving."""

import uuid
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import now, take_turns
from lungmark.core.site import Site
from lungmark.core.site_key import site_key
from lungmark.exchange import peers
from lungmark.exchange.rules import is_wanted
from lungmark.exchange.tables import Arrival, ArrivedFile, Fetch, State
from lungmark.imaging import dicom
from lungmark.imaging.deidentification import deidentified_copy, may_tell_in_pixels, stamp_of
from lungmark.imaging.dicom.header import read_header
from lungmark.imaging.dicom.instance import instance_of, kind_of
from lungmark.studies import service as studies

FOLDER = "inbox"


def receive(site: Site, path: Path) -> bool:
    """True once the file and its row are on the disk; False if it is not wanted.

    Raises:
        UnusableError: Not even its series can be told. Any other damaged file is kept, so that its series
            says so: a refusal would only bring the same file again, or stop the sender from sending the rest.
    """
    if (header := read_header(path)) is None:
        raise dicom.UnusableError("Not a DICOM file.")
    if kind_of(header):
        return False
    instance = instance_of(dicom.Source(path, path.name), header)
    with site.transaction() as db:
        receiving, key = peers.receiving(db), site_key(db)
        intake = _intake_for(db, instance.study)
    is_own = header.fields.code("DeidentificationMethod") == stamp_of(key)
    if is_own or not is_wanted(receiving.rules, instance, header.fields):
        return False
    if receiving.deidentify:
        if instance.fault or may_tell_in_pixels(header.fields):
            return False
        pseudonyms = studies.pseudonyms_for(site, instance.patient, instance.study.study_uid)
        instance = deidentified_copy(instance, pseudonyms, path.with_name(f"{path.name}-clean"))

    site.require_room()
    blob_key, sha256 = f"{FOLDER}/{uuid.uuid4().hex}.dcm", studies.checksum(instance)
    site.blobs.put_file(blob_key, instance.source.path)
    with site.transaction() as db:
        arrival = _arrival_for(db, instance, intake)
        schedule(db, arrival, receiving.quiet_s)
        db.add(ArrivedFile(arrival_id=arrival.id, sop_uid=instance.sop_uid, sha256=sha256, key=blob_key))
    return True


def remove_leftovers(site: Site) -> None:
    """Files without a row, which a crash leaves just before the row is made or just after it is deleted."""
    settled = site.blobs.sizes(FOLDER, now() - timedelta(hours=1))
    with site.transaction() as db:
        known = set(db.scalars(sa.select(ArrivedFile.key)))
    site.blobs.delete(settled.keys() - known)


def schedule(db: Session, arrival: Arrival, after_s: float) -> None:
    """A job that finds the time put off queues itself again, so most files need no job of their own."""
    due_at = now() + timedelta(seconds=after_s)
    if arrival.due_at is None or due_at < arrival.due_at:
        enqueue(db, arrival, after_s)
    arrival.due_at, arrival.fault = due_at, None


def enqueue(db: Session, arrival: Arrival, after_s: float) -> None:
    jobs.enqueue(
        db, jobs.Job.IMPORT_ARRIVED, arrival.id, priority=jobs.Priority(arrival.priority), after_s=after_s
    )


def held(db: Session, *conditions: sa.ColumnElement[bool]) -> Arrival | None:
    """Locked, if there is one."""
    touch = sa.update(Arrival).where(*conditions).values(created_at=Arrival.created_at).returning(Arrival)
    return db.scalar(touch, execution_options={"populate_existing": True, "synchronize_session": False})


def is_arriving(db: Session, study_uid: str) -> bool:
    return bool(
        db.scalar(sa.select(sa.exists().where(Arrival.study_uid == study_uid, Arrival.due_at.is_not(None))))
    )


def _intake_for(db: Session, exam: dicom.StudyInfo) -> studies.Intake:
    asked = db.scalars(sa.select(Fetch).filter_by(study_uid=exam.study_uid, state=State.WAITING)).all()
    is_prior = bool(asked) and all(fetch.prior_of_id for fetch in asked)
    priority = jobs.Priority.USUAL if asked and not is_prior else jobs.Priority.BACKLOG
    return studies.Intake(is_prior=is_prior, priority=priority).for_exam(exam)


def _arrival_for(db: Session, instance: dicom.Instance, intake: studies.Intake) -> Arrival:
    study_uid, series_uid = instance.study.study_uid, instance.series.series_uid
    same = Arrival.study_uid == study_uid, Arrival.series_uid == series_uid
    if (arrival := held(db, *same)) is None:
        take_turns(db, f"arrival {series_uid}")
        arrival = held(db, *same)
    if arrival is None:
        label = f"{instance.series.label} of patient {instance.patient.patient_id or 'without an id'}"
        identity = studies.identity_of(instance.patient, study_uid)
        arrival = Arrival(study_uid=study_uid, series_uid=series_uid, label=label, identity=identity)
        db.add(arrival)
    arrival.priority, arrival.is_prior = intake.priority, intake.is_prior
    db.flush()
    return arrival
