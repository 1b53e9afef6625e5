"""Dropping the images of studies that have long been left alone. Marks, features and reports stay."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.audit import service as audit
from lungmark.core.database import lock, now
from lungmark.core.site import Site
from lungmark.exchange.tables import Delivery, State
from lungmark.reading.service import Read
from lungmark.reporting import follow_up
from lungmark.studies import erasing, originals
from lungmark.studies.service import Assignee, Correction, Series, Status, Study
from lungmark.studies.tables import Original


def drop_old_pixels(site: Site) -> int:
    """Returns of how many studies."""
    if not (days := site.settings.keep_pixels_days):
        return 0
    old, dropped = _may_lose_pixels(now() - timedelta(days=days)), 0
    with site.transaction() as db:
        found = db.execute(old).all()
    for study_id, study_uid in found:
        with site.transaction() as db:
            erasing.hold(db, folder := originals.study_folder(study_uid))
            if db.scalar(old.where(Study.id == study_id)):
                _drop(db, lock(db, Study, study_id), folder)
                dropped += 1
    return dropped


def _may_lose_pixels(before: datetime) -> sa.Select[int, str]:
    """None of a patient who has a newer study, or a follow-up to come: it will be wanted as a prior."""
    is_draft = Read.signed_at.is_(None) & ((Read.revision > 0) | (Read.created_at > before))
    is_awaited = Series.status.in_((Status.QUEUED, Status.ANALYSING)) | Series.stale
    uses = (
        sa.select(Series.study_id).where(
            (sa.func.coalesce(Series.pixels_back_at, Series.created_at) > before) | is_awaited
        ),
        sa.select(Read.study_id).where((Read.signed_at > before) | is_draft),
        sa.select(Assignee.study_id).where(~Assignee.signed),
        sa.select(Correction.study_id).where(Correction.accepted.is_(None)),
        sa.select(Delivery.study_id).filter_by(state=State.WAITING),
        follow_up.studies_with_open_entries(),
    )
    theirs = sa.orm.aliased(Study)
    # Each is asked of one study, through its index, so that checking a patient does not read the archive.
    is_in_use = sa.or_(*(use.where(use.selected_columns[0] == theirs.id).exists() for use in uses))
    return sa.select(Study.id, Study.study_uid).where(
        sa.exists().where(Series.study_id == Study.id, Series.pixels_dropped_at.is_(None)),
        ~sa.exists().where(theirs.patient_pk == Study.patient_pk, is_in_use),
    )


def _drop(db: Session, study: Study, folder: str) -> None:
    db.execute(
        sa.update(Series).filter_by(study_id=study.id, pixels_dropped_at=None).values(pixels_dropped_at=now())
    )
    db.execute(sa.update(Correction).filter_by(study_id=study.id).values(files={}))
    db.execute(sa.delete(Original).filter_by(study_id=study.id))
    erasing.order(db, folder, only_pixels=True)
    audit.record(db, audit.WORKER, audit.Act.DELETED, "Drop old images", study.as_subject)
