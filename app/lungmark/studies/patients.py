"""Finding or creating the patient and the study that a series belongs to."""

import hashlib
import json

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import lock, take_turns
from lungmark.imaging import dicom
from lungmark.imaging.dicom.scanning import SHARED_ID
from lungmark.studies.searching import search_words
from lungmark.studies.tables import Patient, Study


def identity_of(who: dicom.PatientInfo, study_uid: str) -> str:
    # Without an id, even equal names ("Anonymous") do not show that two studies are of one person.
    known_as = who.patient_id or f"study {study_uid}"
    fields = [known_as, who.issuer, search_words(who.name), str(who.birth_date)]
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()


def patient_for(db: Session, who: dicom.PatientInfo, study_uid: str) -> Patient:
    take_turns(db, identity := identity_of(who, study_uid))
    if (patient := db.scalar(sa.select(Patient).filter_by(identity=identity))) is None:
        db.add(patient := Patient(identity=identity, **vars(who)))
        db.flush()
    return patient


def study_named(db: Session, study_uid: str) -> Study | None:
    return db.scalar(sa.select(Study).filter_by(study_uid=study_uid))


def belongs_to(db: Session, files: dicom.SeriesFiles, study: Study) -> bool:
    """Whether the files name the study's patient, or someone whom an admin has said to be the same."""
    named = db.scalar(sa.select(Patient).filter_by(identity=identity_of(files.patient, study.study_uid)))
    return named is not None and (named is study.as_sent or named.person is study.patient)


def note_agreement(db: Session, files: dicom.SeriesFiles, study: Study) -> None:
    """Once a refiled study comes under the patient whom an admin chose, the PACS has been put right too."""
    if study.sent_as and identity_of(files.patient, study.study_uid) == study.patient.identity:
        file_under(study, study.patient, as_sent=study.patient)
        jobs.enqueue(db, jobs.Job.CONSIDER_EXCHANGE, study.id)


def create_study(db: Session, files: dicom.SeriesFiles, *, synthetic: bool, is_prior: bool) -> Study:
    named = patient_for(db, files.patient, files.study.study_uid)
    # Held against a merge or a deletion, either of which would miss this study.
    person = lock(db, Patient, named.id)
    while person.merged_into_pk:
        person = lock(db, Patient, person.merged_into_pk)
    study = Study(synthetic=synthetic, is_prior=is_prior, **vars(files.study))
    file_under(study, person, as_sent=named)
    db.add(study)
    db.flush()
    return study


def file_under(study: Study, patient: Patient, *, as_sent: Patient) -> None:
    study.patient, study.sent_as = patient, None if as_sent is patient else as_sent
    names = dict.fromkeys(f"{each.name} {each.patient_id}" for each in (patient, as_sent))
    study.search_text = " ".join(search_words(" ".join([*names, study.accession, study.description])))


def namesake_warnings(db: Session, patient: Patient) -> list[str]:
    same_id = sa.exists().where(
        Patient.patient_id == patient.patient_id,
        Patient.issuer == patient.issuer,
        Patient.id != patient.id,
        Study.patient_pk == Patient.id,
    )
    if patient.patient_id and db.scalar(sa.select(same_id)):
        return [SHARED_ID]
    return []
