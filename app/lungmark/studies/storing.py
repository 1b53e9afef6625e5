"""Storing a decoded series, queued for analysis.

Blobs are written first, under keys made from their content, and rows last, in one transaction. So an import
that is cut short leaves nothing that anyone sees, and one that is repeated changes nothing.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from lungmark.audit import service as audit
from lungmark.core import jobs
from lungmark.core.database import lock, now
from lungmark.core.site import Site
from lungmark.imaging import dicom
from lungmark.imaging.phantom import is_synthetic
from lungmark.progress import Progress
from lungmark.studies import originals, patients
from lungmark.studies.image_numbers import store_image_numbers
from lungmark.studies.intake import Intake
from lungmark.studies.pixels import frames_of, store_frames
from lungmark.studies.primary import choose_primary
from lungmark.studies.tables import Original, ReadState, Series, Study


class Overtaken(Exception):
    """While this import was decoding, another stored files of the series, or some were erased."""


def store_blobs(
    site: Site,
    files: dicom.SeriesFiles,
    volumes: list[dicom.LoadedSeries],
    new: dict[str, dicom.Instance],
    progress: Progress,
) -> tuple[list[Series], dict[str, str]]:
    study_uid, checksums = files.study.study_uid, {}
    with ThreadPoolExecutor(8) as threads:
        rows = [threads.submit(_store_volume, site, study_uid, volume) for volume in volumes]
        stored = threads.map(partial(originals.keep, site.blobs, study_uid), new.values())
        for sop_uid, sha256 in zip(new, stored, strict=True):
            checksums[sop_uid] = sha256
            progress("Storing", len(checksums), len(new))
    return [row.result() for row in rows], checksums


def _store_volume(site: Site, study_uid: str, loaded: dicom.LoadedSeries) -> Series:
    with ThreadPoolExecutor(1) as thread:
        hashing, frames = thread.submit(loaded.volume.sha256), frames_of(loaded.volume)
    geometry, hu_sha256 = loaded.volume.geometry, hashing.result()
    content = hashlib.sha256(f"{loaded.series_uid} {geometry} {hu_sha256}".encode()).hexdigest()
    folder = f"{originals.study_folder(study_uid)}/series/{content[:32]}"
    described = {
        name: value for name, value in vars(loaded).items() if name not in ("volume", "instances", "images")
    }
    offsets = store_frames(site.blobs, folder, frames)
    store_image_numbers(site.blobs, folder, loaded)
    return Series(**described, **vars(geometry), hu_sha256=hu_sha256, folder=folder, slice_offsets=offsets)


def store_rows(
    db: Session,
    files: dicom.SeriesFiles,
    intake: Intake,
    rows: list[Series],
    kept: dict[str, str],
    checksums: dict[str, str],
) -> tuple[int, int]:
    synthetic = is_synthetic(rows[0].manufacturer, rows[0].model)
    study = patients.study_named(db, files.study.study_uid) or patients.create_study(
        db, files, synthetic=synthetic, is_prior=intake.is_prior
    )
    study = lock(db, Study, study.id)
    if originals.kept(db, study.id, files.series_uid) != kept or not patients.belongs_to(db, files, study):
        raise Overtaken
    key = {"study_id": study.id, "series_uid": files.series_uid}
    db.execute(
        insert(Original), [key | {"sop_uid": uid, "sha256": sha256} for uid, sha256 in checksums.items()]
    )

    before = {series.folder: series for series in study.series if series.series_uid == files.series_uid}
    back = _brought_back(db, study.id, rows)
    added = [row for row in rows if before.pop(row.folder, None) is None and row.folder not in back]
    for outgrown in before.values():
        outgrown.retired_at, outgrown.is_primary = now(), False
    if len(before) == len(added) == 1:
        # Late slices can bring a lower acquisition number, and marks must not be left behind by that.
        added[0].acquisition = outgrown.acquisition
    for row in added:
        row.study_id, row.late = study.id, study.read_state is ReadState.SIGNED
        stated = map(dicom.without_file_names, row.warnings) if intake.deidentify else row.warnings
        row.warnings = list(dict.fromkeys([*stated, *patients.namesake_warnings(db, study.patient)]))
        db.add(row)
    db.flush()
    db.refresh(study)
    choose_primary(study.series)
    for row in added:
        jobs.enqueue(db, jobs.Job.ANALYSE, row.id, priority=intake.priority)
    audit.record(db, intake.by, audit.Act.CHANGED, "Import a series", study.as_subject)
    return study.id, len(added) + len(back)


def _brought_back(db: Session, study_id: int, rows: list[Series]) -> set[str]:
    """The folders of volumes whose pixels had been dropped. A part that came first has retired one."""
    new = {row.folder: row for row in rows}
    same = select(Series).filter_by(study_id=study_id).where(Series.folder.in_(new))
    dropped = db.scalars(same.where(Series.pixels_dropped_at.is_not(None))).all()
    for series in dropped:
        series.pixels_dropped_at = series.retired_at = None
        series.pixels_back_at, series.slice_offsets = now(), new[series.folder].slice_offsets
    return {series.folder for series in dropped}
