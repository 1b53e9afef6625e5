"""Finding NIfTI and MetaImage files, and turning each into DICOM slices, which then go the usual way."""

import posixpath
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.skipped import Skipped, UnusableError, damaged
from lungmark.imaging.dicom.sources import Source
from lungmark.progress import Progress

# In place of a scanner's model.
CONVERTED = "NIfTI or MetaImage file"
NO_IMAGES = "It came as a NIfTI or MetaImage file, so there are no DICOM images for results to refer to."

_SUFFIX = re.compile(r"\.(nii|nii\.gz|mha|mhd)$", re.IGNORECASE)
_DATA_FILE = re.compile(rb"ElementDataFile[ \t]*=[ \t]*([^\r\n]*?)[ \t]*\r?(?:\n|\Z)")
_MAX_HEADER_BYTES = 2**16


@dataclass(frozen=True)
class VolumeFile:
    """`label` stands for the series UID. A MetaImage's `header` ends where it would name `data`."""

    source: Source
    label: str
    header: bytes | None
    data: Source | None
    data_at: int


def volume_files(sources: Sequence[Source]) -> tuple[list[VolumeFile], list[Source]]:
    """Those in research formats, and the sources that are no part of any."""
    if len(sources) > limits.MAX_FILES:
        return [], list(sources)
    named = [each for each in sources if _SUFFIX.search(each.name) and "/._" not in f"/{each.name}"]
    named = [each for each in named if each.path.is_file()]
    stems = {each: _SUFFIX.sub("", posixpath.basename(each.name)) for each in named}
    uses, by_name = Counter(stems.values()), {each.name: each for each in sources}
    found = [
        _volume_file(each, stem if uses[stem] == 1 else _SUFFIX.sub("", each.name), by_name)
        for each, stem in stems.items()
    ]
    used = {part.path for each in found for part in (each.source, each.data) if part}
    return found, [each for each in sources if each.path not in used]


def converted(
    sources: Sequence[Source], scratch: Path, skipped: list[Skipped], progress: Progress
) -> list[Source]:
    """The sources, with slices in place of each research file."""
    volumes, plain = volume_files(sources)
    unpacked_bytes = 0
    for done, volume in enumerate(volumes):
        progress("Converting", done, len(volumes))
        slices = converted_file(volume, scratch, skipped)
        plain += slices
        unpacked_bytes += sum(each.path.stat().st_size for each in slices)
        if unpacked_bytes > limits.MAX_UNPACKED_BYTES:
            raise limits.past(f"{limits.MAX_UNPACKED_BYTES / 1e9:g} GB once unpacked")
    return plain


def converted_file(volume: VolumeFile, scratch: Path, skipped: list[Skipped]) -> list[Source]:
    # SimpleITK is slow to import, and hospitals do not need it.
    from lungmark.imaging.dicom.itk_volumes import write_slices

    scratch.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        paths = write_slices(_staged(volume, folder), volume.label, CONVERTED, folder)
    except UnusableError as error:
        skipped.append(Skipped(volume.source.name, str(error)))
        return []
    return [Source(path, f"{volume.source.name}, slice {number}") for number, path in enumerate(paths, 1)]


def _volume_file(source: Source, label: str, by_name: Mapping[str, Source]) -> VolumeFile:
    if not source.name.lower().endswith((".mha", ".mhd")):
        return VolumeFile(source, label, None, source, 0)
    with source.path.open("rb") as file:
        start = file.read(_MAX_HEADER_BYTES)
    header = start.partition(b"ElementDataFile")[0]
    if not (line := _DATA_FILE.match(start, len(header))):
        return VolumeFile(source, label, b"", None, 0)
    if line[1].upper() == b"LOCAL":
        return VolumeFile(source, label, header, source, line.end())
    # A header can name any file on the machine, so an uploaded one gets only what came with it.
    name = line[1].decode(errors="replace")
    data = by_name.get(posixpath.normpath(posixpath.join(posixpath.dirname(source.name), name)))
    if source.is_local and (beside := source.path.parent / posixpath.basename(name)).is_file():
        data = Source(beside, name)
    return VolumeFile(source, label, header, data, 0)


def _staged(volume: VolumeFile, folder: Path) -> Path:
    """Under names of our own, since ITK tells formats by their suffix."""
    if volume.header == b"":
        raise damaged("its header is cut short or corrupt")
    if volume.data is None:
        raise UnusableError("Its pixels are not in one .raw or .zraw file beside it. Send the two together.")
    if volume.header is None:
        path = folder / ("volume.nii.gz" if volume.source.name.lower().endswith(".gz") else "volume.nii")
        path.symlink_to(volume.source.path.resolve())
        return path
    if b"ElementSpacing" not in volume.header:
        raise UnusableError("It does not state its ElementSpacing. Export it again.")
    with volume.data.path.open("rb") as data, (folder / "volume.raw").open("wb") as copy:
        data.seek(volume.data_at)
        shutil.copyfileobj(data, copy)
    path = folder / "volume.mhd"
    path.write_bytes(volume.header + b"ElementDataFile = volume.raw\n")
    return path
