"""What other features may ask of studies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.database import find, lock
from lungmark.core.site import Site
from lungmark.detect.scope import lacks_some_lung
from lungmark.imaging import dicom
from lungmark.studies import originals
from lungmark.studies.identity.holding import held_uids, is_disputed
from lungmark.studies.identity.tables import Act, Correction, IdentityChange
from lungmark.studies.image_numbers import image_number
from lungmark.studies.importing import import_sources, pseudonyms_for
from lungmark.studies.intake import Intake
from lungmark.studies.originals import checksum, files_of, volume_of
from lungmark.studies.patients import identity_of, study_named
from lungmark.studies.pixels import StoredVolume, load_volume, require_pixels
from lungmark.studies.primary import choose_primary, preferred
from lungmark.studies.schemas import ImportResult, PatientOut, SkippedOut, StudyOut
from lungmark.studies.tables import Assignee, Patient, ReadingMode, ReadState, Series, Status, Study
from lungmark.studies.upload import receive_files
from lungmark.studies.worklist import awaits, describe, reading_mode

__all__ = [
    "Assignee",
    "Correction",
    "ImportResult",
    "Intake",
    "Patient",
    "PatientOut",
    "ReadState",
    "ReadingMode",
    "Series",
    "SkippedOut",
    "Status",
    "StoredVolume",
    "Study",
    "StudyOut",
    "awaits",
    "checksum",
    "describe",
    "files_of",
    "identity_of",
    "image_number",
    "import_sources",
    "is_disputed",
    "load_volume",
    "preferred",
    "pseudonyms_for",
    "reading_mode",
    "receive_files",
    "require_pixels",
    "study_named",
    "volume_of",
]

_CURRENT = Series.retired_at.is_(None)


def set_status(
    series: Series, status: Status, reason: str | None = None, findings: int | None = None
) -> None:
    series.status, series.status_reason, series.finding_count = status, reason, findings
    series.stale = False


def set_lungs(db: Session, series_id: int, volume_ml: float, limitations: list[str]) -> None:
    series = find(db, Series, series_id)
    study = lock(db, Study, series.study_id)
    series.lung_volume_ml, series.limitations = volume_ml, limitations
    series.lacks_some_lung = lacks_some_lung(limitations)
    choose_primary(study.series)


def advance_read_state(db: Session, study_id: int, state: ReadState) -> None:
    is_behind = Study.read_state.in_(list(ReadState)[: list(ReadState).index(state)])
    db.execute(sa.update(Study).where(Study.id == study_id, is_behind).values(read_state=state))


def note_signature(db: Session, study_id: int, user_id: int | None, series_ids: Iterable[int]) -> None:
    """Of a reader's own read, or with no reader of the consensus."""
    advance_read_state(db, study_id, ReadState.SIGNED)
    db.execute(sa.update(Assignee).filter_by(study_id=study_id, user_id=user_id).values(signed=True))
    db.execute(sa.update(Series).where(Series.id.in_(series_ids)).values(late=False))


def mark_stale(db: Session) -> None:
    """The analysed series of every study that no one has opened."""
    unopened = Series.study_id.in_(sa.select(Study.id).where(~Study.opened))
    scorable = (Series.status == Status.ANALYSED) & Series.pixels_dropped_at.is_(None)
    db.execute(sa.update(Series).where(_CURRENT, unopened, scorable).values(stale=True))


def count_stale(db: Session) -> int:
    return db.scalar(sa.select(sa.func.count()).where(_CURRENT, Series.stale)) or 0


def stale_series(db: Session) -> Sequence[int]:
    """Newest first, since those are the ones about to be read."""
    return db.scalars(sa.select(Series.id).where(_CURRENT, Series.stale).order_by(Series.id.desc())).all()


def pixel_owners(db: Session, patients: Iterable[int]) -> dict[str, set[int]]:
    """By the hash of each volume that these patients have: everyone who has it, or may be the same person."""
    theirs = sa.select(Series.hu_sha256).join(Study).where(Study.patient_pk.in_(patients))
    query = (
        sa.select(Series.hu_sha256, Study.patient_pk)
        .join(Study)
        .where(Series.hu_sha256.in_(theirs.correlate(None)))
    )
    owners, confused = defaultdict[str, set[int]](set), _confused_patients(db)
    for pixels, patient in db.execute(query):
        owners[pixels] |= confused.get(patient, {patient})
    return owners


def _confused_patients(db: Session) -> dict[int, set[int]]:
    """Those between whom an admin has moved studies, each with their whole group."""
    groups: dict[int, set[int]] = {}
    moves = sa.select(IdentityChange.before_pk, IdentityChange.after_pk).where(
        IdentityChange.act != Act.DECLINED
    )
    for before, after in db.execute(moves):
        group = groups.get(before, {before}) | groups.get(after, {after})
        groups |= dict.fromkeys(group, group)
    return groups


def has_real_studies(db: Session) -> bool:
    return bool(db.scalar(sa.select(sa.exists().where(~Study.synthetic))))


def study_ids(db: Session, *, synthetic: bool) -> Sequence[int]:
    return db.scalars(sa.select(Study.id).filter_by(synthetic=synthetic).order_by(Study.id)).all()


def series_uids(db: Session) -> Sequence[str]:
    return db.scalars(sa.select(Series.series_uid).where(_CURRENT)).all()


def series_named(db: Session, series_uid: str) -> Sequence[Series]:
    """Several, if it holds several acquisitions."""
    return db.scalars(sa.select(Series).where(_CURRENT, Series.series_uid == series_uid)).all()


def original_images(site: Site, series: Series, sop_uids: Iterable[str]) -> dict[str, dicom.Slice]:
    """Where those of them lay that the series has, before it was reoriented."""
    with site.transaction() as db:
        study_uid = find(db, Study, series.study_id).study_uid
        kept = originals.kept(db, series.study_id, series.series_uid)
    with site.scratch() as scratch:
        recalled = originals.recall(
            site.blobs, study_uid, {kept[uid] for uid in sop_uids if uid in kept}, scratch
        )
    return {each.sop_uid: each.slices[0] for each in recalled if len(each.slices) == 1}


def pixels_by_id(site: Site) -> Callable[[int], StoredVolume]:
    def pixels_of(series_id: int) -> StoredVolume:
        with site.transaction() as db:
            return StoredVolume(site.blobs, find(db, Series, series_id))

    return pixels_of


def stored_uids(db: Session, study: Study, series_uid: str) -> set[str]:
    """Of the images that are safe here: imported, or held for an admin's ruling."""
    return originals.kept(db, study.id, series_uid).keys() | held_uids(db, study.id)


def studies_by_id(db: Session, ids: Iterable[int]) -> Sequence[Study]:
    return db.scalars(sa.select(Study).where(Study.id.in_(ids)).order_by(Study.id)).all()
