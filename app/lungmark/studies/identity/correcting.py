"""An admin's decision on a study that came back under another identity."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import find, lock
from lungmark.core.site import Site
from lungmark.problems import Conflict
from lungmark.studies import originals, patients
from lungmark.studies.identity import moving
from lungmark.studies.identity.schemas import Ruling
from lungmark.studies.identity.tables import Act, Correction, IdentityChange
from lungmark.studies.importing import import_sources
from lungmark.studies.intake import Intake
from lungmark.studies.tables import Original


def decide(db: Session, user_id: int, correction_id: int, ruling: Ruling) -> IdentityChange:
    correction = lock(db, Correction, correction_id)
    if correction.accepted is not None:
        raise Conflict("This has been decided already.")
    study, claimed, correction.accepted = correction.study, correction.claimed, ruling.accept
    before = study.patient
    if ruling.accept:
        patients.file_under(study, claimed.person, as_sent=claimed)
    jobs.enqueue(db, jobs.Job.IMPORT_HELD, correction.id)
    act = Act.CORRECTED if ruling.accept else Act.DECLINED
    return moving.record(db, act, user_id, ruling.reason, before, claimed.person, [study])


def import_held(site: Site, correction_id: int) -> None:
    """In the worker: an accepted correction's files join their study, and a declined one's are deleted."""
    with site.transaction() as db:
        correction = find(db, Correction, correction_id)
        study, checksums = correction.study, set(correction.files.values())
    if correction.accepted:
        with site.scratch() as scratch:
            sources = originals.download(site.blobs, study.study_uid, checksums, scratch)
            import_sources(site, sources, intake=Intake(is_prior=study.is_prior))
    with site.transaction() as db:
        correction = lock(db, Correction, correction_id)
        stored = {
            each.sop_uid: each.sha256 for each in db.scalars(sa.select(Original).filter_by(study_id=study.id))
        }
        waiting = {uid: sha256 for uid, sha256 in correction.files.items() if uid not in stored}
        correction.files, in_use = waiting if correction.accepted else {}, set(stored.values())
        jobs.enqueue(db, jobs.Job.CONSIDER_EXCHANGE, study.id)
        for files in db.scalars(sa.select(Correction.files).filter_by(study_id=study.id)):
            in_use.update(files.values())
    originals.discard(site.blobs, study.study_uid, checksums - in_use)
