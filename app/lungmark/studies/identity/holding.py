"""Keeping the files that come for a stored study under another identity, until an admin decides."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.database import lock
from lungmark.core.site import Site
from lungmark.imaging import dicom
from lungmark.studies import originals, patients
from lungmark.studies.identity.tables import Correction
from lungmark.studies.tables import Study

HELD = (
    "Its study is already stored under another patient name, id or birth date. "
    "It is held until an admin says which is right, on the Patients page."
)


def hold(site: Site, study: Study, files: dicom.SeriesFiles) -> None:
    with site.transaction() as db:
        kept = originals.kept(db, study.id, files.series_uid)
    new = {
        each.sop_uid: originals.keep(site.blobs, study.study_uid, each)
        for each in files.instances
        if each.sop_uid not in kept
    }
    with site.transaction() as db:
        lock(db, Study, study.id)
        claim = {
            "study_id": study.id,
            "claimed_pk": patients.patient_for(db, files.patient, study.study_uid).id,
        }
        waiting = db.scalar(sa.select(Correction).filter_by(**claim, accepted=None))
        correction = waiting or Correction(**claim, files={})
        correction.files = correction.files | new
        db.add(correction)


def is_disputed(db: Session, study_id: int) -> bool:
    return bool(db.scalar(sa.select(Correction.id).filter_by(study_id=study_id, accepted=None)))


def accepted_leftovers(db: Session, study_id: int) -> list[str]:
    """The checksums of accepted files that made no volume, and wait for the rest of their series."""
    query = sa.select(Correction.files).filter_by(study_id=study_id, accepted=True)
    return [sha256 for files in db.scalars(query) for sha256 in files.values()]


def held_uids(db: Session, study_id: int) -> set[str]:
    return {
        uid for files in db.scalars(sa.select(Correction.files).filter_by(study_id=study_id)) for uid in files
    }
