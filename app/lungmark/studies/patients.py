"""Finding or creating the patient and the study that a series belongs to."""

import hashlib
import json

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.imaging import dicom
from lungmark.imaging.dicom.scanning import SHARED_ID
from lungmark.problems import Conflict
from lungmark.studies.tables import Patient, Study
from lungmark.studies.worklist import search_words


def stored_study(db: Session, files: dicom.SeriesFiles) -> Study | None:
    study = db.scalar(sa.select(Study).filter_by(study_uid=files.study.study_uid))
    if study and study.patient.identity != _identity(files):
        raise Conflict(
            "Its study is already stored under another patient name, id or birth date. "
            "Check which is right, and send the series with that identity."
        )
    return study


def create_study(db: Session, files: dicom.SeriesFiles, *, synthetic: bool) -> Study:
    who, exam = files.patient, files.study
    patient = db.scalar(sa.select(Patient).filter_by(identity=_identity(files)))
    findable = f"{who.name} {who.patient_id} {exam.accession} {exam.description}"
    study = Study(
        patient=patient or Patient(identity=_identity(files), **vars(who)),
        synthetic=synthetic,
        search_text=" ".join(search_words(findable)),
        **vars(exam),
    )
    db.add(study)
    db.flush()
    return study


def namesake_warnings(db: Session, patient: Patient) -> list[str]:
    same_id = sa.exists().where(
        Patient.patient_id == patient.patient_id, Patient.issuer == patient.issuer, Patient.id != patient.id
    )
    if patient.patient_id and db.scalar(sa.select(same_id)):
        return [SHARED_ID]
    return []


def _identity(files: dicom.SeriesFiles) -> str:
    who = files.patient
    # Without an id, even equal names ("Anonymous") do not show that two studies are of one person.
    known_as = who.patient_id or f"study {files.study.study_uid}"
    fields = [known_as, who.issuer, search_words(who.name), str(who.birth_date)]
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()
