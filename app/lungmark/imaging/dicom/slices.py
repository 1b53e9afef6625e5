"""What each frame of a CT file says about its place and its values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lungmark.imaging.dicom.encoding import Encoding, encoding_of, frame_spans
from lungmark.imaging.dicom.fields import Fields
from lungmark.imaging.dicom.header import Header
from lungmark.imaging.dicom.skipped import UnusableError, damaged
from lungmark.imaging.dicom.sources import Source

# Where an enhanced CT keeps each attribute that a classic one has at the top level.
FUNCTIONAL_GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "SliceThickness": "PixelMeasuresSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "RescaleType": "PixelValueTransformationSequence",
    "ConvolutionKernel": "CTReconstructionSequence",
    "FrameType": "CTImageFrameTypeSequence",
    "FrameAcquisitionNumber": "FrameContentSequence",
}
DECIMALS = (
    "ImagePositionPatient",
    "ImageOrientationPatient",
    "PixelSpacing",
    "RescaleSlope",
    "RescaleIntercept",
)
PIXEL_SPACING_RANGE_MM = (0.001, 100.0)
COSINE_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Slice:
    """One frame of a CT file.

    Attributes:
        frame: Its number, from 1, or None in a file of one frame.
        span: Where its pixels lie in the file.
        position_mm: The centre of its first pixel, as (x, y, z).
        orientation: The direction along a row, and then down a column.
        spacing_mm: The distance between rows, and then between columns.
    """

    source: Source
    sop_uid: str
    frame: int | None
    encoding: Encoding
    span: range
    position_mm: tuple[float, ...]
    orientation: tuple[float, ...]
    spacing_mm: tuple[float, ...]
    slope: float
    intercept: float
    thickness_mm: float | None
    kernel: str
    derived: bool
    frame_of_reference: str
    acquisition_number: int
    instance_number: int | None
    warnings: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.source.name if self.frame is None else f"{self.source.name}, frame {self.frame}"

    def to_patient(self, pixels: ArrayLike) -> NDArray[np.float64]:
        """Pixels (..., 2) as (row, column) to patient millimetres (..., 3) as (x, y, z)."""
        down_and_across = np.reshape(self.orientation, (2, 3))[::-1]
        return np.asarray(np.multiply(pixels, self.spacing_mm) @ down_and_across + self.position_mm)

    def to_pixel(self, point_mm: ArrayLike) -> NDArray[np.float64]:
        """The (row, column) straight below a point (x, y, z)."""
        down_and_across = np.reshape(self.orientation, (2, 3))[::-1]
        return np.asarray(down_and_across @ np.subtract(point_mm, self.position_mm) / self.spacing_mm)

    def height_of(self, point_mm: ArrayLike) -> float:
        """How far a point (x, y, z) lies from its plane, along `normal`."""
        return float(self.normal @ np.subtract(point_mm, self.position_mm))

    @cached_property
    def normal(self) -> NDArray[np.float64]:
        return np.asarray(np.cross(self.orientation[:3], self.orientation[3:]), dtype=np.float64)


def slices_of(source: Source, header: Header) -> tuple[Slice, ...]:
    if header.pixels_at is None:
        raise damaged("it ends before its pixel data")
    encoding = encoding_of(header)
    spans = frame_spans(source.path, header, encoding)
    frames = _frames(header.fields, len(spans))
    return tuple(
        _slice(source, frame, number if len(spans) > 1 else None, encoding, span)
        for number, (frame, span) in enumerate(zip(frames, spans, strict=True), 1)
    )


def _frames(top: Fields, count: int) -> list["_Frame"]:
    shared = [_by_attribute(groups) for groups in top.items("SharedFunctionalGroupsSequence")]
    own = [_by_attribute(groups) for groups in top.items("PerFrameFunctionalGroupsSequence")] or [{}]
    if len(own) != count:
        raise UnusableError("It does not give a position for each frame. Export the original slices.")
    return [_Frame(top, (shared[0] if shared else {}) | holders) for holders in own]


def _by_attribute(groups: Fields) -> dict[str, Fields]:
    items = {group: groups.items(group) for group in set(FUNCTIONAL_GROUPS.values())}
    return {
        keyword: item
        for keyword, group in FUNCTIONAL_GROUPS.items()
        for item in items[group]
        if item.raw(keyword)
    }


@dataclass(frozen=True)
class _Frame:
    top: Fields
    holders: dict[str, Fields]

    def holder(self, keyword: str) -> Fields:
        return self.holders.get(keyword, self.top)

    def code(self, keyword: str) -> str:
        return self.holder(keyword).code(keyword)

    def number(self, keyword: str) -> float | None:
        return self.holder(keyword).number(keyword)

    def required(self, keyword: str, count: int) -> tuple[float, ...]:
        numbers = self.holder(keyword).numbers(keyword)
        if len(numbers) != count:
            raise _invalid(keyword)
        return numbers


def _slice(source: Source, frame: _Frame, number: int | None, encoding: Encoding, span: range) -> Slice:
    top = frame.top
    block = frame.holder("FrameAcquisitionNumber").word("FrameAcquisitionNumber")
    return Slice(
        source=source,
        sop_uid=top.code("SOPInstanceUID"),
        frame=number,
        encoding=encoding,
        span=span,
        position_mm=frame.required("ImagePositionPatient", 3),
        orientation=_orientation(frame),
        spacing_mm=_spacing_mm(frame),
        slope=_slope(frame),
        intercept=frame.required("RescaleIntercept", 1)[0] if frame.code("RescaleIntercept") else 0.0,
        thickness_mm=frame.number("SliceThickness") or None,
        kernel=frame.code("ConvolutionKernel"),
        derived=(frame.code("FrameType") or top.code("ImageType")).startswith("DERIVED"),
        frame_of_reference=top.code("FrameOfReferenceUID"),
        acquisition_number=block or top.integer("AcquisitionNumber") or 0,
        instance_number=number or top.integer("InstanceNumber"),
        warnings=tuple(_warnings(frame, encoding)),
    )


def _orientation(frame: _Frame) -> tuple[float, ...]:
    cosines = frame.required("ImageOrientationPatient", 6)
    across, down = cosines[:3], cosines[3:]
    skew = sum(a * b for a, b in zip(across, down, strict=True))
    if max(abs(skew), abs(math.hypot(*across) - 1), abs(math.hypot(*down) - 1)) > COSINE_TOLERANCE:
        raise _invalid("ImageOrientationPatient")
    return cosines


def _spacing_mm(frame: _Frame) -> tuple[float, ...]:
    spacing_mm = frame.required("PixelSpacing", 2)
    least, most = PIXEL_SPACING_RANGE_MM
    if min(spacing_mm) < least or max(spacing_mm) > most:
        raise _invalid("PixelSpacing")
    return spacing_mm


def _slope(frame: _Frame) -> float:
    slope = frame.number("RescaleSlope") if frame.code("RescaleSlope") else 1.0
    if not slope:
        raise _invalid("RescaleSlope")
    return slope


def _invalid(keyword: str) -> UnusableError:
    return UnusableError(
        f"{keyword} is missing or invalid. Export the original slices with their headers intact."
    )


def _warnings(frame: _Frame, encoding: Encoding) -> Iterator[str]:
    if encoding.syntax.lossy or frame.top.code("LossyImageCompression") == "01":
        yield "The images went through lossy compression, which can blur small nodules."
    if any("," in frame.code(keyword) for keyword in DECIMALS):
        yield "The headers write numbers with a decimal comma, which was read as a point."
    if not frame.code("RescaleIntercept"):
        yield "RescaleIntercept is missing, so the stored values were taken for Hounsfield units."
    if (unit := frame.code("RescaleType").upper()) not in ("", "HU", "US"):
        yield f'The values are in "{unit[:16]}" and may not be Hounsfield units.'
    if frame.top.word("HighBit") not in (None, encoding.bits_stored - 1):
        yield "HighBit contradicts BitsStored, so the low bits were read. Check that air is near −1000 HU."
