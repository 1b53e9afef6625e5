"""From files to stored series, queued for analysis.

Blobs are written first, under keys made from their content, and rows last, in one transaction. So an import
that is cut short leaves nothing that anyone sees, and one that is repeated changes nothing.
"""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from lungmark.core import jobs
from lungmark.core.database import find, lock, now
from lungmark.core.site import Site
from lungmark.imaging import dicom
from lungmark.imaging.phantom import is_synthetic
from lungmark.problems import Conflict
from lungmark.progress import Progress, unwatched
from lungmark.studies import originals, patients
from lungmark.studies.pixels import store_volume
from lungmark.studies.primary import choose_primary
from lungmark.studies.schemas import ImportResult, SkippedOut
from lungmark.studies.tables import Original, ReadState, Series, Study
from lungmark.studies.worklist import describe

_TRIES = 5


class _Overtaken(Exception):
    """Another import stored files of this series while this one was decoding."""


def import_sources(
    site: Site, sources: Sequence[dicom.Source], progress: Progress = unwatched
) -> ImportResult:
    study_ids: dict[int, None] = {}
    new_series = 0
    with site.scratch() as scratch:
        found, skipped = dicom.scan(sources, scratch, progress)
        for number, files in enumerate(found, 1):
            of_series = partial(_progress_of_series, progress, f"Series {number} of {len(found)}")
            try:
                study_id, added, refused = _import_series(site, files, of_series)
            except Conflict as problem:
                skipped.append(dicom.Skipped(f"The series of {files.instances[0].source.name}", str(problem)))
                continue
            skipped += refused
            new_series += added
            if study_id:
                study_ids[study_id] = None
    with site.transaction() as db:
        return ImportResult(
            items=describe(db, [find(db, Study, study_id) for study_id in study_ids]),
            new_series=new_series,
            skipped=[SkippedOut.model_validate(each) for each in skipped],
        )


def _progress_of_series(progress: Progress, series: str, stage: str, done: int, total: int) -> None:
    progress(f"{series}: {stage[:1].lower()}{stage[1:]}", done, total)


def _import_series(
    site: Site, files: dicom.SeriesFiles, progress: Progress
) -> tuple[int | None, int, list[dicom.Skipped]]:
    """The study's id if any of the series is stored, how many volumes were added, and what was skipped."""
    for _ in range(_TRIES):
        with site.transaction() as db:
            study = patients.stored_study(db, files)
            kept = originals.kept(db, study.id, files.series_uid) if study else {}
        if study and originals.all_kept(files.instances, kept):
            return study.id, 0, []

        with site.scratch() as scratch:
            earlier = originals.recall(site.blobs, files.study.study_uid, kept.values(), scratch)
            volumes, skipped = dicom.load(replace(files, instances=earlier + files.instances), progress)
        new = {
            each.sop_uid: each for volume in volumes for each in volume.instances if each.sop_uid not in kept
        }
        if not new:
            return (study.id if study and kept else None), 0, skipped + _contradictions(files, kept)

        rows, checksums = _store_blobs(site, files, volumes, new, progress)
        try:
            with site.transaction() as db:
                study_id, added = _store_rows(db, files, rows, kept, checksums)
        except (_Overtaken, IntegrityError):
            continue
        return study_id, added, skipped
    raise Conflict("Other imports of the same series are running. Send it again when they have ended.")


def _contradictions(files: dicom.SeriesFiles, kept: dict[str, str]) -> list[dicom.Skipped]:
    changed = [
        each for each in files.instances if each.sop_uid in kept and not originals.all_kept([each], kept)
    ]
    if not changed:
        return []
    what = changed[0].source.name + (f" and {len(changed) - 1} more" if changed[1:] else "")
    return [
        dicom.Skipped(
            what, "Already stored, from a file with the same UID but other bytes. That one is kept."
        )
    ]


def _store_blobs(
    site: Site,
    files: dicom.SeriesFiles,
    volumes: list[dicom.LoadedSeries],
    new: dict[str, dicom.Instance],
    progress: Progress,
) -> tuple[list[Series], dict[str, str]]:
    study_uid, checksums = files.study.study_uid, {}
    with ThreadPoolExecutor(4) as threads:
        rows = [threads.submit(_store_volume, site, study_uid, volume) for volume in volumes]
        stored = threads.map(partial(originals.keep, site.blobs, study_uid), new.values())
        for sop_uid, sha256 in zip(new, stored, strict=True):
            checksums[sop_uid] = sha256
            progress("Storing", len(checksums), len(new))
    return [row.result() for row in rows], checksums


def _store_volume(site: Site, study_uid: str, loaded: dicom.LoadedSeries) -> Series:
    geometry, hu_sha256 = loaded.volume.geometry, loaded.volume.sha256()
    content = hashlib.sha256(f"{loaded.series_uid} {geometry} {hu_sha256}".encode()).hexdigest()
    folder = f"{originals.study_folder(study_uid)}/series/{content[:32]}"
    described = {name: value for name, value in vars(loaded).items() if name not in ("volume", "instances")}
    offsets = store_volume(site.blobs, folder, loaded.volume)
    return Series(**described, **vars(geometry), hu_sha256=hu_sha256, folder=folder, slice_offsets=offsets)


def _store_rows(
    db: Session, files: dicom.SeriesFiles, rows: list[Series], kept: dict[str, str], checksums: dict[str, str]
) -> tuple[int, int]:
    synthetic = is_synthetic(rows[0].manufacturer, rows[0].model)
    study = patients.stored_study(db, files) or patients.create_study(db, files, synthetic=synthetic)
    study = lock(db, Study, study.id)
    if originals.kept(db, study.id, files.series_uid) != kept:
        raise _Overtaken
    db.add_all(
        Original(study_id=study.id, series_uid=files.series_uid, sop_uid=sop_uid, sha256=sha256)
        for sop_uid, sha256 in checksums.items()
    )

    before = {series.folder: series for series in study.series if series.series_uid == files.series_uid}
    added = [row for row in rows if before.pop(row.folder, None) is None]
    for outgrown in before.values():
        outgrown.retired_at, outgrown.is_primary = now(), False
    if len(before) == len(added) == 1:
        # Late slices can bring a lower acquisition number, and marks must not be left behind by that.
        added[0].acquisition = outgrown.acquisition
    for row in added:
        row.study_id, row.late = study.id, study.read_state is ReadState.SIGNED
        row.warnings = list(dict.fromkeys([*row.warnings, *patients.namesake_warnings(db, study.patient)]))
        db.add(row)
    db.flush()
    db.refresh(study)
    choose_primary(study.series)
    for row in added:
        jobs.enqueue(db, jobs.Job.ANALYSE, row.id)
    return study.id, len(added)
