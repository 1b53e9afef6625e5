"""Moving studies between patients."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.audit import service as audit
from lungmark.core import jobs
from lungmark.core.database import find, lock
from lungmark.imaging import dicom
from lungmark.imaging.dicom.scanning import SHARED_ID
from lungmark.problems import Conflict
from lungmark.studies import patients
from lungmark.studies.identity.schemas import Merge, Split
from lungmark.studies.identity.tables import Act, IdentityChange
from lungmark.studies.tables import Patient, Series, Study


def merge(db: Session, user_id: int, patient_pk: int, wanted: Merge) -> IdentityChange:
    """What comes later under the merged identity goes to the other too."""
    former, kept = lock(db, Patient, patient_pk), lock(db, Patient, wanted.into)
    if former is kept or former.merged_into or kept.merged_into:
        raise Conflict("Choose two different patients, neither of which has been merged into another.")
    former.merged_into = kept
    studies = studies_of(db, [former.id])
    for study in studies:
        patients.file_under(study, kept, as_sent=study.as_sent)
    return record(db, Act.MERGED, user_id, wanted.reason, former, kept, studies)


def split(db: Session, user_id: int, patient_pk: int, wanted: Split) -> IdentityChange:
    former = lock(db, Patient, patient_pk)
    studies = [find(db, Study, study_id) for study_id in sorted(set(wanted.study_ids))]
    if any(study.patient is not former for study in studies):
        raise Conflict("Not all of those studies are this patient's. Look at the patient again.")
    named = patients.patient_for(db, dicom.PatientInfo(**dict(wanted.patient)), studies[0].study_uid)
    if named is former:
        raise Conflict("That is the patient whom the studies have. Give another id, name or birth date.")
    if named.person is former:
        named.merged_into = None
    for study in studies:
        patients.file_under(study, named.person, as_sent=study.as_sent)
    return record(db, Act.SPLIT, user_id, wanted.reason, former, named.person, studies)


def record(
    db: Session,
    act: Act,
    user_id: int,
    reason: str,
    before: Patient,
    after: Patient,
    studies: Sequence[Study],
) -> IdentityChange:
    ids = [study.id for study in studies]
    db.add(
        change := IdentityChange(
            act=act, user_id=user_id, reason=reason, before=before, after=after, study_ids=ids
        )
    )
    db.flush()
    for study in studies:
        audit.record(db, audit.Actor(user_id, ""), audit.Act.CHANGED, f"Identity {act}", study.as_subject)
    for study in studies_of(db, [before.id, after.id]):
        jobs.enqueue(db, jobs.Job.COMPARE_EXAMS, study.id)
    _restate_warnings(db, {before.patient_id, after.patient_id} - {""})
    return change


def studies_of(db: Session, patient_pks: Iterable[int]) -> Sequence[Study]:
    return db.scalars(sa.select(Study).where(Study.patient_pk.in_(patient_pks)).order_by(Study.id)).all()


def _restate_warnings(db: Session, patient_ids: set[str]) -> None:
    query = sa.select(Series).join(Study).join(Study.patient).where(Patient.patient_id.in_(patient_ids))
    for series in db.scalars(query).all():
        others = [warning for warning in series.warnings if warning != SHARED_ID]
        series.warnings = others + patients.namesake_warnings(db, series.study.patient)
