"""Keeping the files as they came, and bringing them back when their series grows."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.blobs import Blobs
from lungmark.core.database import find
from lungmark.core.site import Site
from lungmark.imaging import dicom
from lungmark.imaging.sphere import Point
from lungmark.studies.pixels import require_pixels
from lungmark.studies.tables import Original, Series, Study

STUDIES = "studies"


def study_folder(study_uid: str) -> str:
    """Everything of a study lies under this key. It is a hash, since keys end up in logs."""
    return f"{STUDIES}/{hashlib.sha256(study_uid.encode()).hexdigest()[:32]}"


def kept(db: Session, study_id: int, series_uid: str) -> dict[str, str]:
    """A series' checksums, by SOP Instance UID."""
    query = sa.select(Original).filter_by(study_id=study_id, series_uid=series_uid)
    return {original.sop_uid: original.sha256 for original in db.scalars(query)}


def checksum(instance: dicom.Instance) -> str:
    with instance.source.path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep(blobs: Blobs, study_uid: str, instance: dicom.Instance) -> str:
    """Store a file, and return its checksum."""
    source, sha256 = instance.source, checksum(instance)
    if source.is_local:
        blobs.put(key_of(study_uid, sha256), source.path.read_bytes())
    else:
        blobs.put_file(key_of(study_uid, sha256), source.path)
    return sha256


def download(blobs: Blobs, study_uid: str, checksums: Iterable[str], scratch: Path) -> list[dicom.Source]:
    sources = [dicom.Source(scratch / sha256, "a file imported earlier") for sha256 in checksums]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda each: blobs.download(key_of(study_uid, each.path.name), each.path), sources))
    return sources


def recall(blobs: Blobs, study_uid: str, checksums: Iterable[str], scratch: Path) -> list[dicom.Instance]:
    found, _ = dicom.scan(download(blobs, study_uid, checksums, scratch), scratch)
    # After a correction they differ in identity, which is then nothing to warn of.
    return [replace(instance, warnings=()) for series in found for instance in series.instances]


def files_of(site: Site, series: Series, scratch: Path) -> dicom.SeriesFiles:
    require_pixels(series)
    with site.transaction() as db:
        study_uid, checksums = (
            find(db, Study, series.study_id).study_uid,
            kept(db, series.study_id, series.series_uid),
        )
    instances = recall(site.blobs, study_uid, checksums.values(), scratch)
    return dicom.SeriesFiles(instances[0].patient, instances[0].study, series.series_uid, instances)


def volume_of(
    series: Series, volumes: Sequence[dicom.LoadedSeries], points_mm: Sequence[Point]
) -> dicom.LoadedSeries:
    """Among those that its files make now. If it has grown or lost images, its pixels differ."""
    return max(
        volumes,
        key=lambda each: (
            len(volumes) > 1 and each.volume.sha256() == series.hu_sha256,
            each.acquisition.partition(":")[2] == series.acquisition.partition(":")[2],
            sum(map(each.volume.geometry.contains, points_mm)),
            len(each.images),
        ),
    )


def discard(blobs: Blobs, study_uid: str, checksums: Iterable[str]) -> None:
    blobs.delete(key_of(study_uid, sha256) for sha256 in checksums)


def all_kept(instances: Iterable[dicom.Instance], kept: Mapping[str, str]) -> bool:
    """Whether `kept` has every one of these files, byte for byte."""
    return all(each.sop_uid in kept and kept[each.sop_uid] == checksum(each) for each in instances)


def key_of(study_uid: str, sha256: str) -> str:
    return f"{study_folder(study_uid)}/originals/{sha256}.dcm"


def is_key(key: str) -> bool:
    return "/originals/" in key
