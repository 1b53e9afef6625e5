"""Accounting for the files that are not DICOM, without burying the user in them."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from lungmark.imaging.dicom.header import PREAMBLE_BYTES
from lungmark.imaging.dicom.skipped import FEW, Skipped, counted, damaged
from lungmark.imaging.dicom.sources import Source

SYSTEM_NAMES = {".ds_store", "thumbs.db", "desktop.ini", "dicomdir"}
PROGRAM_SUFFIXES = {".exe", ".dll", ".inf", ".ini", ".ico", ".bat", ".chm", ".dylib"}
# These are clutter beside a disc's viewer, and otherwise something that the user meant to send.
MANUAL_SUFFIXES = {".pdf", ".htm", ".html"}
DICOM_SUFFIXES = {".dcm", ".dicom", ".ima"}
MARK_SUFFIXES = {".csv", ".xml"}


def account_for(strays: Sequence[Source]) -> list[Skipped]:
    """Names the files that were meant as DICOM and a few ordinary ones, and counts the rest."""
    paths = {source: PurePosixPath(source.name.lower()) for source in strays}
    on_disc = any(map(_is_clutter, paths.values()))
    broken, ordinary = [], []
    for source, path in paths.items():
        if _is_clutter(path) or (on_disc and path.suffix in MANUAL_SUFFIXES):
            continue
        if _is_stump(source):
            broken.append(Skipped(source.name, str(damaged("it is empty or cut short"))))
        elif path.suffix in DICOM_SUFFIXES:
            broken.append(
                Skipped(source.name, "Not a DICOM file, or a damaged one. Export or send it again.")
            )
        else:
            hint = " If it holds marks, see `lungmark import --marks`." * (path.suffix in MARK_SUFFIXES)
            ordinary.append(Skipped(source.name, f"Not a DICOM file.{hint}"))

    entries = broken + (ordinary if len(ordinary) <= FEW else [])
    if rest := len(paths) - len(entries):
        entries.append(
            Skipped(counted(rest, "other file"), "Not DICOM images: system files, viewers and the like.")
        )
    return entries


def _is_clutter(path: PurePosixPath) -> bool:
    return (
        "__macosx" in path.parts
        or path.name.startswith("._")
        or path.name in SYSTEM_NAMES
        or path.suffix in PROGRAM_SUFFIXES
    )


def _is_stump(source: Source) -> bool:
    """Whether a file is empty, or ends within a blank preamble."""
    with source.path.open("rb") as file:
        start = file.read(PREAMBLE_BYTES)
    return len(start) < PREAMBLE_BYTES and not any(start[: PREAMBLE_BYTES - 4])
