"""Finding NIfTI and MetaImage files among the sources."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.sources import Source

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
