"""Parsing one file as far as its pixels."""

import zlib
from dataclasses import dataclass
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from pydicom import uid

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.elements import PIXEL_DATA, Coding, elements
from lungmark.imaging.dicom.fields import Fields
from lungmark.imaging.dicom.skipped import damaged

CT_CLASSES = {uid.CTImageStorage, uid.EnhancedCTImageStorage, uid.LegacyConvertedEnhancedCTImageStorage}
PREAMBLE_BYTES = 132
META_GROUP = 2
# Without a preamble, a file opens with an element of group 2 or of group 8.
BARE_STARTS = (b"\x02\x00", b"\x08\x00")
# Most headers fit in the first size, so most files cost one short read.
READ_SIZES = (2**14, 2**18, limits.MAX_HEADER_BYTES)


@dataclass(frozen=True)
class Header:
    """Offsets count from the start of the file or, if it is deflated, of its inflated data set."""

    fields: Fields
    sop_class: str
    syntax_uid: str
    deflated_at: int | None
    pixels_at: int | None
    pixels_length: int


def has_preamble(start: bytes) -> bool:
    return start[PREAMBLE_BYTES - 4 : PREAMBLE_BYTES] == b"DICM"


def read_header(path: Path) -> Header | None:
    """The header of a DICOM file, or None for any other file."""
    with path.open("rb", buffering=0) as file:
        start = file.read(PREAMBLE_BYTES)
        if not has_preamble(start) and not start.startswith(BARE_STARTS):
            return None
        for size in READ_SIZES:
            file.seek(PREAMBLE_BYTES if has_preamble(start) else 0)
            header = _parse(file, size)
            if header.pixels_at is not None or (header.sop_class and header.sop_class not in CT_CLASSES):
                break
    if header.sop_class:
        return header
    if has_preamble(start):
        raise damaged("its header is cut short or corrupt")
    return None


def known_header(path: Path) -> Header:
    """Of a file that is known to be DICOM."""
    header = read_header(path)
    assert header
    return header


def inflate(file: BinaryIO, size: int) -> BytesIO:
    """At most `size` bytes of the deflated stream that starts where `file` stands."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    inflated = BytesIO()
    while inflated.tell() < size and not inflater.eof and (chunk := file.read(2**16)):
        try:
            inflated.write(inflater.decompress(chunk, size - inflated.tell()))
        except zlib.error:
            raise damaged("it cannot be inflated") from None
    inflated.seek(0)
    return inflated


def _parse(file: BinaryIO, size: int) -> Header:
    offset = file.tell()
    data = file.read(size)
    coding = Coding.at(data, 0)
    found = list(takewhile(lambda element: element[0] >> 16 == META_GROUP, elements(data, 0, coding)))
    meta = Fields(data, found, coding)
    start = max((at + length for _, at, length in found), default=0)
    syntax_uid = meta.code("TransferSyntaxUID") or uid.ImplicitVRLittleEndian

    deflated_at = None
    if syntax_uid == uid.DeflatedExplicitVRLittleEndian:
        deflated_at = file.seek(offset + start)
        data, offset, start = inflate(file, size).getvalue(), 0, 0

    coding = Coding.at(data, start, big_endian=syntax_uid == uid.ExplicitVRBigEndian)
    found = list(elements(data, start, coding))
    pixels_at, pixels_length = None, 0
    if found and found[-1][0] == PIXEL_DATA:
        _, at, pixels_length = found.pop()
        pixels_at = offset + at
    fields = Fields(data, found, coding)
    sop_class = fields.code("SOPClassUID") or meta.code("MediaStorageSOPClassUID")
    return Header(fields, sop_class, syntax_uid, deflated_at, pixels_at, pixels_length)
