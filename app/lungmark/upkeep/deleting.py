"""Deleting a patient, with all that is known of them."""

from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.audit import service as audit
from lungmark.core import engines
from lungmark.core.database import lock
from lungmark.core.site import Site
from lungmark.exchange.tables import Arrival, ArrivedFile, Fetch
from lungmark.problems import Conflict, Unavailable
from lungmark.reading.service import Read
from lungmark.studies import erasing, originals, searching
from lungmark.studies.identity.tables import Correction, IdentityChange
from lungmark.studies.service import Patient, Study


def delete_patient(site: Site, actor: audit.Actor, patient_pk: int) -> None:
    """With every identity that was merged into them. If it is cut short, a worker removes the files."""
    with site.transaction() as db:
        identities = _identities(db, patient_pk)
        studies = db.scalars(sa.select(Study).where(Study.patient_pk.in_(identities))).all()
        uids, ids = [study.study_uid for study in studies], [study.id for study in studies]
        _require_undisputed(db, identities, ids)
        folders = sorted(map(originals.study_folder, uids))
        for folder in folders:
            erasing.order(db, folder)
        for study in studies:
            audit.record(db, actor, audit.Act.DELETED, "Delete a study with its patient", study.as_subject)
        others = {study.sent_as_pk for study in studies if study.sent_as_pk}
        others.update(db.scalars(sa.select(Correction.claimed_pk).where(Correction.study_id.in_(ids))))
        names = sa.select(Patient.identity).where(Patient.id.in_(identities))
        arrived = Arrival.study_uid.in_(uids) | Arrival.identity.in_(names)
        received = db.scalars(sa.select(ArrivedFile.key).join(Arrival).where(arrived)).all()

        db.execute(sa.delete(Arrival).where(arrived))
        db.execute(sa.delete(Fetch).where(Fetch.study_uid.in_(uids)))
        db.execute(sa.delete(Read).where(Read.study_id.in_(ids)))
        db.execute(sa.delete(Study).where(Study.id.in_(ids)))
        _delete_identities(db, identities, others)
        searching.forget_deleted(db)
    with suppress(Unavailable):
        site.blobs.delete(received)
        for folder in folders:
            erasing.finish(site, folder)
    engines.empty_log(site.engine)


def _identities(db: Session, patient_pk: int) -> set[int]:
    if (person := lock(db, Patient, patient_pk).person).id != patient_pk:
        raise Conflict(f"This identity has been merged into patient {person.id}. Delete that one.")
    found, latest = set[int](), {patient_pk}
    while latest:
        found |= latest
        latest = set(db.scalars(sa.select(Patient.id).where(Patient.merged_into_pk.in_(latest))))
    return found


def _require_undisputed(db: Session, identities: set[int], study_ids: list[int]) -> None:
    concerns_them = Correction.claimed_pk.in_(identities) | Correction.study_id.in_(study_ids)
    if db.scalar(sa.select(sa.exists().where(concerns_them, Correction.accepted.is_(None)))):
        raise Conflict("It is in dispute whether a study is this patient's. Rule on that first.")


def _delete_identities(db: Session, theirs: set[int], others: set[int]) -> None:
    """And the other names that their files came under. One stays if another patient's files bear it."""
    is_theirs = IdentityChange.before_pk.in_(theirs) | IdentityChange.after_pk.in_(theirs)
    changes = (
        sa.delete(IdentityChange)
        .where(is_theirs)
        .returning(IdentityChange.before_pk, IdentityChange.after_pk)
    )
    others = others.union(*db.execute(changes))
    db.execute(sa.update(Patient).where(Patient.id.in_(theirs)).values(merged_into_pk=None))
    merged = sa.orm.aliased(Patient)
    references = (
        Study.patient_pk,
        Study.sent_as_pk,
        IdentityChange.before_pk,
        IdentityChange.after_pk,
        merged.merged_into_pk,
    )
    unused = (~sa.exists().where(column == Patient.id) for column in references)
    undisputed = ~sa.exists().where(Correction.claimed_pk == Patient.id, Correction.accepted.is_(None))
    unmerged = Patient.merged_into_pk.is_(None)
    db.execute(sa.delete(Patient).where(Patient.id.in_(theirs | others), unmerged, undisputed, *unused))
