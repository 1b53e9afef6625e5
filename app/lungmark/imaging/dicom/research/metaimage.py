"""MetaImage, through SimpleITK."""

import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import SimpleITK

from lungmark.imaging.dicom.research.finding import VolumeFile
from lungmark.imaging.dicom.research.raster import CORRUPT, Raster, checked_sha256, require_one_volume
from lungmark.imaging.dicom.skipped import UnusableError, damaged

_CHUNK_BYTES = 2**20


def read(volume: VolumeFile, folder: Path) -> Raster:
    """ITK gets a copy that names no other file and is known to be whole."""
    if not volume.header:
        raise damaged("its header is cut short or corrupt")
    if volume.data is None:
        raise UnusableError("Its pixels are not in one .raw or .zraw file beside it. Send the two together.")
    if b"ElementSpacing" not in volume.header:
        raise UnusableError("It does not state its ElementSpacing. Export it again.")
    is_packed = re.search(rb"CompressedData\s*=\s*[Tt1]", volume.header)
    skipped = re.search(rb"HeaderSize\s*=\s*(\d{1,9})", volume.header)
    plain_header = re.sub(rb"(?m)^\s*(CompressedData|HeaderSize).*\n", b"", volume.header)
    (folder / "volume.mhd").write_bytes(plain_header + b"ElementDataFile = volume.raw\n")

    itk: Any = SimpleITK
    reader = itk.ImageFileReader()
    reader.SetImageIO("MetaImageIO")
    reader.SetFileName(str(folder / "volume.mhd"))
    try:
        reader.ReadImageInformation()
        require_one_volume(
            reader.GetSize(), reader.GetNumberOfComponents() if reader.GetDimension() == 3 else 0
        )
        size = (
            math.prod(reader.GetSize()) * itk.Image([1, 1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
        )
        with volume.data.path.open("rb") as data, (folder / "volume.raw").open("wb") as copy:
            data.seek(volume.data_at + (int(skipped[1]) if skipped else 0))
            chunks = _inflated(data) if is_packed else iter(lambda: data.read(_CHUNK_BYTES), b"")
            sha256 = checked_sha256((chunk for chunk in chunks if copy.write(chunk)), size, spare=2)
        image = reader.Execute()
    except (RuntimeError, zlib.error):
        raise damaged(CORRUPT) from None
    affine = np.eye(4)
    affine[:3, :3], affine[:3, 3] = (
        np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing(),
        image.GetOrigin(),
    )
    return Raster(
        (itk.GetArrayViewFromImage(image)[index] for index in range(image.GetDepth())), affine, sha256
    )


def _inflated(file: BinaryIO) -> Iterator[bytes]:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # With a zlib or a gzip header.
    while not inflater.eof:
        packed = inflater.unconsumed_tail or file.read(_CHUNK_BYTES)
        chunk = inflater.decompress(packed, _CHUNK_BYTES)
        if not (packed or chunk or inflater.eof):
            raise damaged(CORRUPT)
        yield chunk
