"""Reading a NIfTI or MetaImage volume with SimpleITK, and writing it as CT slices."""

import gzip
import hashlib
import math
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import SimpleITK
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, uid

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.datasets import data_set, decimals
from lungmark.imaging.dicom.hounsfield import INT16_MAX, INT16_MIN
from lungmark.imaging.dicom.skipped import UnusableError, damaged
from lungmark.imaging.volume import AIR_HU

# Any chest has air or lung below the first, and soft tissue above the second.
_AIR_BELOW_HU, _TISSUE_ABOVE_HU = -500, -100


def write_slices(path: Path, label: str, model: str, folder: Path) -> list[Path]:
    """The same volume under the same label always gives the same bytes."""
    image = _read(path)
    values = SimpleITK.GetArrayViewFromImage(image)
    if not np.nanmin(values) < _AIR_BELOW_HU or not np.nanmax(values) > _TISSUE_ABOVE_HU:
        raise UnusableError(
            "Its values are not Hounsfield units. It may be a mask, or rescaled. Send the CT."
        )
    content = hashlib.sha256(
        f"{label} {image.GetOrigin()} {image.GetSpacing()} {image.GetDirection()}".encode()
    )
    content.update(values.data)

    def uid_of(role: object) -> uid.UID:
        return uid.generate_uid(entropy_srcs=[content.hexdigest(), str(role)])

    dataset = _shared_attributes(image)
    dataset.PatientName, dataset.ManufacturerModelName = label, model
    dataset.SeriesInstanceUID = quote(label, safe="/ ()+,")
    dataset.StudyInstanceUID, dataset.FrameOfReferenceUID = uid_of("study"), uid_of("frame of reference")
    paths = []
    for index, plane in enumerate(values):
        dataset.SOPInstanceUID, dataset.InstanceNumber = uid_of(index), index + 1
        dataset.ImagePositionPatient = decimals(image.TransformIndexToPhysicalPoint((0, 0, index)))
        dataset.PixelData = _whole_hu(plane).tobytes()
        paths.append(folder / f"{index}.dcm")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths


def _read(path: Path) -> Any:
    reader: Any = SimpleITK.ImageFileReader()  # type: ignore[no-untyped-call]
    reader.SetImageIO("MetaImageIO" if path.suffix == ".mhd" else "NiftiImageIO")
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        size = reader.GetSize()
        if len(size) != 3 or reader.GetNumberOfComponents() != 1:
            raise UnusableError("It is not one three-dimensional volume. Export each volume on its own.")
        if (
            max(size[:2]) > limits.MAX_MATRIX
            or size[2] > limits.MAX_SLICES
            or math.prod(size) > limits.MAX_VOXELS
        ):
            raise UnusableError(
                f"Its {' × '.join(map(str, size))} voxels are past the limit of {limits.MAX_MATRIX} a side, "
                f"{limits.MAX_SLICES:,} slices or {limits.MAX_VOXELS:,} in all. Export a smaller volume."
            )
        if path.suffix != ".mhd":
            _check_nifti(path, reader)
        return reader.Execute()
    except (RuntimeError, EOFError, zlib.error, gzip.BadGzipFile):
        raise damaged("it is cut short or corrupt") from None


def _check_nifti(path: Path, reader: Any) -> None:
    if reader.GetMetaData("qform_code") == reader.GetMetaData("sform_code") == "0":
        raise UnusableError("It does not say which way the patient lies. Export it with a qform or an sform.")
    # ITK fills whatever a short file lacks with zeros.
    voxel_bytes = math.prod(reader.GetSize()) * int(reader.GetMetaData("bitpix")) // 8
    end = int(float(reader.GetMetaData("vox_offset"))) + voxel_bytes
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        file.seek(end - 1)
        # Reading on to the end of a gzip stream tests its checksum.
        if not file.read(2):
            raise EOFError


def _shared_attributes(image: Any) -> Dataset:
    across, down, _ = np.reshape(image.GetDirection(), (3, 3)).T
    dataset = data_set(
        {
            "SpecificCharacterSet": "ISO_IR 192",
            "SOPClassUID": uid.CTImageStorage,
            "Modality": "CT",
            "ImageOrientationPatient": decimals([*across, *down]),
            "PixelSpacing": decimals(image.GetSpacing()[1::-1]),
            "Rows": image.GetHeight(),
            "Columns": image.GetWidth(),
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
        plane = np.nan_to_num(np.rint(plane), nan=AIR_HU).clip(INT16_MIN, INT16_MAX)
    return plane.astype("<i2")
