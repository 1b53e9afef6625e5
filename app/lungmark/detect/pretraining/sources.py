"""What pretraining is given, and which of it is for training and which for validation."""

import hashlib
import resource
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lungmark.detect.pretraining.scans import Scan, Truth, prepare
from lungmark.detect.scope import NO_LUNGS, survey
from lungmark.detect.spreadsheets import read_rows
from lungmark.detect.tables import read_nodules, read_uids
from lungmark.imaging import dicom
from lungmark.imaging.sphere import Sphere
from lungmark.progress import Progress

TRAIN, VALIDATION = "train", "validation"

_VALIDATE_ONE_IN = 5
_OPEN_FILES = 2**16
_COPY = "Its pixels are those of another series."


@dataclass(frozen=True)
class Sources:
    """The paths that `lungmark pretrain` takes, under the names of its options."""

    scans: list[Path]
    marks: list[Path]
    ignore: list[Path] = field(default_factory=list)
    complete: Path | None = None
    nodule_sets: Path | None = None
    split: Path | None = None
    resnet: Path | None = None


class Split:
    """Each patient's part: by the table, outside which no one is used, or else one in five for validation."""

    def __init__(self, table: Path | None) -> None:
        rows = read_rows(table, "patient_id", "split") if table else None
        self._parts = None if rows is None else {row["patient_id"]: row["split"].lower() for row in rows}

    def __call__(self, patient: str) -> str | None:
        if self._parts is not None:
            return self._parts.get(patient)
        return TRAIN if hashlib.sha256(patient.encode()).digest()[0] % _VALIDATE_ONE_IN else VALIDATION


def read_scans(
    sources: Sources, split: Split, scratch: Path, skipped: list[dicom.Skipped], progress: Progress
) -> Iterator[Scan]:
    """The usable scans of patients in training or validation. No other patient's pixels are read."""
    nodules, ignored = _spheres(sources.marks), _spheres(sources.ignore)
    complete, seen = set(read_uids(sources.complete) if sources.complete else nodules), set[str]()
    # Each scan keeps five files open.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(_OPEN_FILES, most), most))
    for files in dicom.each_series(sources.scans, skipped, "Preparing scans", progress):
        patient, uid = files.patient.patient_id or files.study.study_uid, files.series_uid
        if split(patient) not in (TRAIN, VALIDATION):
            skipped.append(dicom.Skipped(f"Series {uid}", "The split has its patient in neither part."))
            continue
        volumes, refused = dicom.load(files)
        skipped += refused
        truth = Truth(nodules.get(uid, []), ignored.get(uid, []), uid in complete)
        for series in volumes:
            volume, lungs = series.volume, survey(series.volume, series.thickness_mm)
            if lungs.are_missing or (pixels := volume.sha256()) in seen:
                skipped.append(dicom.Skipped(f"Series {uid}", NO_LUNGS if lungs.are_missing else _COPY))
                continue
            seen.add(pixels)
            thickness_mm = max(series.thickness_mm or 0, volume.geometry.spacing_mm[0])
            yield prepare(patient, volume, lungs.mask, thickness_mm, truth, scratch / pixels)


def _spheres(tables: list[Path]) -> dict[str, list[Sphere]]:
    spheres: dict[str, list[Sphere]] = {}
    for table in tables:
        for uid, rows in read_nodules(table).items():
            spheres.setdefault(uid, []).extend(rows)
    return spheres
