"""From files to stored series."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy.exc import IntegrityError

from lungmark.core.database import find
from lungmark.core.site import Site
from lungmark.core.site_key import site_key
from lungmark.imaging import dicom
from lungmark.imaging.deidentification import Pseudonyms, deidentified_series
from lungmark.problems import Conflict, NotFound
from lungmark.progress import Progress, unwatched
from lungmark.studies import erasing, originals, patients
from lungmark.studies.identity.holding import HELD, accepted_leftovers, hold
from lungmark.studies.intake import Intake
from lungmark.studies.schemas import ImportResult, SkippedOut
from lungmark.studies.storing import Overtaken, store_blobs, store_rows
from lungmark.studies.tables import Study
from lungmark.studies.worklist import describe

_TRIES = 5


def import_sources(
    site: Site, sources: Sequence[dicom.Source], progress: Progress = unwatched, intake: Intake | None = None
) -> ImportResult:
    study_ids: dict[int, None] = {}
    new_series, intake = 0, intake or Intake()
    with site.scratch() as scratch:
        found, skipped = dicom.scan(sources, scratch, progress)
        for number, files in enumerate(found, 1):
            of_series = partial(_progress_of_series, progress, f"Series {number} of {len(found)}")
            take = _import_deidentified if intake.deidentify else _import_series
            try:
                study_id, added, refused = take(site, files, intake.for_exam(files.study), of_series)
            except Conflict as problem:
                skipped.append(dicom.Skipped(f"The series of {files.instances[0].source.name}", str(problem)))
                continue
            skipped += refused
            new_series += added
            if study_id:
                study_ids[study_id] = None
    with site.transaction() as db:
        studies = [find(db, Study, study_id) for study_id in study_ids]
        for study in studies:
            study.is_prior &= intake.is_prior
        return ImportResult(
            items=describe(db, studies),
            new_series=new_series,
            skipped=[SkippedOut.model_validate(each) for each in skipped],
        )


def pseudonyms_for(site: Site, who: dicom.PatientInfo, study_uid: str) -> Pseudonyms:
    with site.transaction() as db:
        return Pseudonyms(site_key(db), patients.identity_of(who, study_uid))


def _progress_of_series(progress: Progress, series: str, stage: str, done: int, total: int) -> None:
    progress(f"{series}: {stage[:1].lower()}{stage[1:]}", done, total)


def _import_deidentified(
    site: Site, files: dicom.SeriesFiles, intake: Intake, progress: Progress
) -> tuple[int | None, int, list[dicom.Skipped]]:
    pseudonyms = pseudonyms_for(site, files.patient, files.study.study_uid)
    with site.scratch() as scratch:
        clean, refused = deidentified_series(files, pseudonyms, scratch, progress)
        return _import_series(site, clean, intake, progress) if clean else (None, 0, refused)


def _import_series(
    site: Site, files: dicom.SeriesFiles, intake: Intake, progress: Progress
) -> tuple[int | None, int, list[dicom.Skipped]]:
    """The study's id if any of the series is stored, how many volumes were added, and what was skipped."""
    for _ in range(_TRIES):
        site.require_room()
        erasures = erasing.finish(site, folder := originals.study_folder(files.study.study_uid))
        with site.transaction() as db:
            study = patients.study_named(db, files.study.study_uid)
            is_disputed = study is not None and not patients.belongs_to(db, files, study)
            kept = originals.kept(db, study.id, files.series_uid) if study else {}
            leftovers = accepted_leftovers(db, study.id) if study else []
            if study:
                patients.note_agreement(db, files, study)
        if study and is_disputed:
            hold(site, study, files)
            raise Conflict(HELD)
        if study and originals.all_kept(files.instances, kept):
            return study.id, 0, []

        with site.scratch() as scratch:
            earlier = originals.recall(
                site.blobs, files.study.study_uid, dict.fromkeys([*kept.values(), *leftovers]), scratch
            )
            earlier = [each for each in earlier if each.series.series_uid == files.series_uid]
            volumes, skipped = dicom.load(replace(files, instances=earlier + files.instances), progress)
            new = {
                each.sop_uid: each
                for volume in volumes
                for each in volume.instances
                if each.sop_uid not in kept
            }
            if not new:
                return (study.id if study and kept else None), 0, skipped + _contradictions(files, kept)

            try:
                rows, checksums = store_blobs(site, files, volumes, new, progress)
            except FileNotFoundError:
                # An erasure takes half-written files too.
                if erasing.finish(site, folder) == erasures:
                    raise
                continue
        try:
            with site.transaction() as db:
                if erasing.hold(db, folder) != erasures:
                    raise Overtaken
                study_id, added = store_rows(db, files, intake, rows, kept, checksums)
        except (Overtaken, IntegrityError, NotFound):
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
