"""A tiny CT series that tests change one thing in, write, and read back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, dcmwrite, uid
from pydicom.encaps import encapsulate

from lungmark.imaging.dicom import LoadedSeries, Skipped, load, scan, sources_in
from tests.imaging.dicom.interfaces import assert_each_interface_agrees

# Noise shows any flip or swap. Even values survive a slope of 2.
HU = (2 * np.random.default_rng(0).integers(-500, 500, (12, 8, 10))).astype(np.int16)
SPACING_MM = (1.25, 0.5, 0.8)
ORIGIN_MM = (-40.0, -25.0, -7.5)

ENCODERS: dict[str, Callable[[NDArray[Any]], bytes]] = {
    uid.JPEGLossless: lambda a: imagecodecs.jpeg8_encode(a, lossless=True, predictor=6, bitspersample=16),
    uid.JPEGLosslessSV1: lambda a: imagecodecs.jpeg8_encode(a, lossless=True, predictor=1, bitspersample=16),
    uid.JPEGLSLossless: lambda a: imagecodecs.jpegls_encode(a, out=4 * a.nbytes + 1024),
    uid.JPEG2000Lossless: lambda a: imagecodecs.jpeg2k_encode(a, codecformat="j2k", reversible=True),
    uid.HTJ2KLossless: lambda a: imagecodecs.htj2k_encode(a, reversible=True, resolutions=2),
    uid.JPEGExtended12Bit: lambda a: imagecodecs.jpeg8_encode(a, level=100, bitspersample=12),
    uid.JPEGLSNearLossless: lambda a: imagecodecs.jpegls_encode(a, level=2, out=4 * a.nbytes + 1024),
    uid.JPEG2000: lambda a: imagecodecs.jpeg2k_encode(a, codecformat="j2k", reversible=False),
}


def decimals(numbers: Iterable[float]) -> list[str]:
    return [f"{number:.9g}" for number in numbers]


def ct_slice(hu: NDArray[Any], position_mm: Iterable[float], number: int, **changes: Any) -> Dataset:
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    attributes = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": f"1.2.3.4.{number}",
        "StudyInstanceUID": "1.2.1",
        "SeriesInstanceUID": "1.2.2",
        "FrameOfReferenceUID": "1.2.9",
        "Modality": "CT",
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "PatientID": "P1",
        "PatientName": "Doe^Jane",
        "SeriesNumber": 3,
        "SeriesDescription": "CHEST",
        "AcquisitionNumber": 1,
        "InstanceNumber": number,
        "ImagePositionPatient": decimals(position_mm),
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "PixelSpacing": list(SPACING_MM[1:]),
        "SliceThickness": 1.25,
        "Rows": hu.shape[0],
        "Columns": hu.shape[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 0,
        "RescaleSlope": 1,
        "RescaleIntercept": -1024,
        "PixelData": (hu + 1024).astype("<u2").tobytes(),
    }
    image.update(attributes | changes)
    return image


def ct_series(
    hu: NDArray[Any] = HU, offsets_mm: Iterable[float] | None = None, first: int = 1, **changes: Any
) -> list[Dataset]:
    """Axial slices, numbered from `first`, at `offsets_mm` above the origin."""
    x, y, z = ORIGIN_MM
    offsets_mm = SPACING_MM[0] * np.arange(len(hu)) if offsets_mm is None else offsets_mm
    return [
        ct_slice(plane, (x, y, z + offset), number, **changes)
        for number, (plane, offset) in enumerate(zip(hu, offsets_mm, strict=True), first)
    ]


def turned_series(axes: Sequence[int], flips: Sequence[bool], **changes: Any) -> list[Dataset]:
    """The same voxels at the same places, with (slice, row, column) along the given axes of (z, y, x)."""
    backwards = tuple(np.flatnonzero(flips))
    places_mm = np.moveaxis(np.indices(HU.shape), 0, -1)[..., ::-1] * SPACING_MM[::-1] + ORIGIN_MM
    places_mm = np.flip(places_mm.transpose(*axes, 3), backwards)
    down, across = places_mm[0, 1, 0] - places_mm[0, 0, 0], places_mm[0, 0, 1] - places_mm[0, 0, 0]
    changes["ImageOrientationPatient"] = decimals(np.sign([*across, *down]))
    changes["PixelSpacing"] = [SPACING_MM[axis] for axis in axes[1:]]
    planes = np.flip(HU.transpose(axes), backwards)
    return [ct_slice(plane, places_mm[k, 0, 0], k + 1, **changes) for k, plane in enumerate(planes)]


def enhanced(images: Sequence[Dataset], sop_class: str = uid.EnhancedCTImageStorage) -> Dataset:
    """One file of all the slices. The shared rescale is wrong on purpose: each frame's own must win."""

    def item(**attributes: Any) -> list[Dataset]:
        dataset = Dataset()
        dataset.update(attributes)
        return [dataset]

    whole = ct_slice(
        np.zeros((images[0].Rows, images[0].Columns)),
        (0, 0, 0),
        1,
        SOPClassUID=sop_class,
        NumberOfFrames=len(images),
    )
    del whole.ImagePositionPatient, whole.ImageOrientationPatient, whole.PixelSpacing
    del whole.RescaleSlope, whole.RescaleIntercept
    whole.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=images[0].ImageOrientationPatient),
        PixelMeasuresSequence=item(PixelSpacing=images[0].PixelSpacing),
        PixelValueTransformationSequence=item(RescaleSlope=1, RescaleIntercept=0),
    )
    whole.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=image.ImagePositionPatient),
            PixelValueTransformationSequence=item(RescaleSlope=1, RescaleIntercept=image.RescaleIntercept),
        )[0]
        for image in images
    ]
    whole.PixelData = b"".join(image.PixelData for image in images)
    return whole


def encoded(image: Dataset, syntax: str, fragments: int = 1) -> Dataset:
    frames = np.frombuffer(image.PixelData, "<u2").reshape(-1, image.Rows, image.Columns)
    if syntax in ENCODERS:
        return with_codestreams(image, syntax, [bytes(ENCODERS[syntax](a.copy())) for a in frames], fragments)
    if syntax == uid.RLELossless:
        image.compress(syntax, generate_instance_uid=False)
    elif syntax == uid.ExplicitVRBigEndian:
        image.PixelData = frames.byteswap().tobytes()
    image.file_meta.TransferSyntaxUID = syntax
    return image


def with_codestreams(image: Dataset, syntax: str, codestreams: list[bytes], fragments: int = 1) -> Dataset:
    image.PixelData = encapsulate(codestreams, fragments, has_bot=False)
    image["PixelData"].VR = "OB"
    image.file_meta.TransferSyntaxUID = syntax
    return image


def write(folder: Path, images: Iterable[Dataset]) -> list[Path]:
    """Files IM00, IM01 and so on."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for number, image in enumerate(images):
        paths.append(folder / f"IM{number:02}")
        dcmwrite(paths[-1], image, enforce_file_format=True)
    return paths


@dataclass(frozen=True)
class Outcome:
    volumes: list[LoadedSeries]
    skipped: list[Skipped]

    @property
    def only(self) -> LoadedSeries:
        assert len(self.volumes) == 1, self.skipped
        return self.volumes[0]

    @property
    def warnings(self) -> str:
        return "\n".join(self.only.warnings)

    @property
    def refusals(self) -> str:
        return "\n".join(f"{entry.what}: {entry.reason}" for entry in self.skipped)

    def assert_same(self, hu: NDArray[np.int16] = HU, *, warned: bool = False) -> None:
        volume = self.only.volume
        np.testing.assert_array_equal(volume.hu, hu, strict=True)
        assert volume.geometry.shape == hu.shape
        np.testing.assert_allclose(volume.geometry.spacing_mm, SPACING_MM)
        np.testing.assert_allclose(volume.geometry.origin_mm, ORIGIN_MM)
        assert bool(self.warnings) == warned, self.warnings


def read(path: Path, scratch: Path | None = None) -> Outcome:
    """In Python, after checking that an upload and `lungmark inspect` give the same."""
    outcome = read_in_python(path, scratch)
    assert_each_interface_agrees(path, outcome)
    return outcome


def read_in_python(path: Path, scratch: Path | None = None) -> Outcome:
    found, skipped = scan(sources_in([path]), scratch or path.with_name(f"{path.name}-scratch"))
    results = [load(series) for series in found]
    return Outcome(
        [volume for volumes, _ in results for volume in volumes],
        skipped + [entry for _, entries in results for entry in entries],
    )


def round_trip(folder: Path, images: Iterable[Dataset]) -> Outcome:
    write(folder, images)
    return read(folder)
