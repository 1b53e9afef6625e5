"""Writing a research file's voxels as CT slices."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, uid

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.datasets import data_set, decimals
from lungmark.imaging.dicom.hounsfield import INT16_MAX, INT16_MIN
from lungmark.imaging.dicom.research.finding import VolumeFile, volume_files
from lungmark.imaging.dicom.research.raster import Raster
from lungmark.imaging.dicom.skipped import Skipped, UnusableError
from lungmark.imaging.dicom.sources import Source
from lungmark.imaging.volume import AIR_HU
from lungmark.progress import Progress

# In place of a scanner's model.
CONVERTED = "NIfTI or MetaImage file"
NO_IMAGES = "It came as a NIfTI or MetaImage file, so there are no DICOM images for results to refer to."

# Any chest has air or lung below the first, and soft tissue above the second.
_AIR_BELOW_HU, _TISSUE_ABOVE_HU = -500, -100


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
    """The same file under the same label always gives the same bytes."""
    # Their libraries are slow to import, and hospitals do not need them.
    if volume.header is None:
        from lungmark.imaging.dicom.research.nifti import read
    else:
        from lungmark.imaging.dicom.research.metaimage import read

    scratch.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        paths = _write_slices(read(volume, folder), volume.label, folder)
    except UnusableError as error:
        skipped.append(Skipped(volume.source.name, str(error)))
        return []
    return [Source(path, f"{volume.source.name}, slice {number}") for number, path in enumerate(paths, 1)]


def _write_slices(raster: Raster, label: str, folder: Path) -> list[Path]:
    def uid_of(role: object) -> uid.UID:
        return uid.generate_uid(entropy_srcs=[raster.sha256, label, str(raster.affine.tolist()), str(role)])

    dataset = _shared_attributes(raster.affine)
    dataset.PatientName, dataset.SeriesInstanceUID = label, quote(label, safe="/ ()+,")
    dataset.StudyInstanceUID, dataset.FrameOfReferenceUID = uid_of("study"), uid_of("frame of reference")
    paths, has_air, has_tissue = [], False, False
    for index, plane in enumerate(raster.planes):
        has_air |= bool((plane < _AIR_BELOW_HU).any())
        has_tissue |= bool((plane > _TISSUE_ABOVE_HU).any())
        dataset.SOPInstanceUID, dataset.InstanceNumber = uid_of(index), index + 1
        dataset.ImagePositionPatient = decimals(raster.affine[:3] @ (0, 0, index, 1))
        (dataset.Rows, dataset.Columns), dataset.PixelData = plane.shape, _whole_hu(plane).tobytes()
        paths.append(folder / f"{index}.dcm")
        dataset.save_as(paths[-1], enforce_file_format=True)
    if not (has_air and has_tissue):
        raise UnusableError(
            "Its values are not Hounsfield units. It may be a mask, or rescaled. Send the CT."
        )
    return paths


def _shared_attributes(affine: NDArray[np.float64]) -> Dataset:
    steps_mm = np.linalg.norm(affine[:3, :3], axis=0)
    if not np.isfinite(affine).all() or not steps_mm.all():
        raise UnusableError("Its spacing or orientation is invalid. Export it again.")
    across, down, _ = (affine[:3, :3] / steps_mm).T
    dataset = data_set(
        {
            "SpecificCharacterSet": "ISO_IR 192",
            "SOPClassUID": uid.CTImageStorage,
            "Modality": "CT",
            "ManufacturerModelName": CONVERTED,
            "ImageOrientationPatient": decimals([*across, *down]),
            "PixelSpacing": decimals(steps_mm[1::-1]),
            "SamplesPerPixel": 1,
            "PhotometricInterpretation": "MONOCHROME2",
            "BitsAllocated": 16,
            "BitsStored": 16,
            "HighBit": 15,
            "PixelRepresentation": 1,
            "RescaleSlope": 1,
            "RescaleIntercept": 0,
        }
    )
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def _whole_hu(plane: NDArray[Any]) -> NDArray[np.int16]:
    if plane.dtype != np.int16:
        plane = np.nan_to_num(np.rint(plane.astype(np.float64)), nan=AIR_HU).clip(INT16_MIN, INT16_MAX)
    return plane.astype("<i2")
