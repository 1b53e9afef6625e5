"""The XML in which LIDC-IDRI gives each of its radiologists' outlines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from lungmark.detect.spreadsheets import BadTable
from lungmark.imaging.sphere import Sphere


@dataclass(frozen=True, eq=False)
class Contour:
    """The pixels (row, column) just outside a nodule in one image."""

    sop_uid: str
    pixels: NDArray[np.float64]


@dataclass(frozen=True)
class Outlined:
    name: str
    contours: list[Contour]


def read_lidc(path: Path) -> tuple[str, list[list[Outlined]]]:
    """The series' UID, and each reader's nodules. Those under 3 mm, which are only a point, are left out."""
    try:
        root = ElementTree.parse(path).getroot()
        uid = root.findtext("{*}ResponseHeader/{*}SeriesInstanceUid", "").strip()
        readers = [
            [_outlined(nodule) for nodule in session.iterfind("{*}unblindedReadNodule")]
            for session in root.iterfind("{*}readingSession")
        ]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BadTable(f"{path.name} is damaged XML: {error!s:.100}.") from error
    if not (uid and readers):
        raise BadTable(f"{path.name} is not LIDC's XML for a CT series: it has no reading session of one.")
    return uid, [[nodule for nodule in nodules if nodule.contours] for nodules in readers]


def ball_of(contours_mm: Sequence[NDArray[np.float64]], pixel_mm: float, slice_mm: float) -> Sphere:
    """The ball of equal volume, from closed paths of points (x, y, z)."""
    areas = np.array([_area_within(path, pixel_mm) for path in contours_mm])
    x, y, z = np.average([path.mean(axis=0) for path in contours_mm], axis=0, weights=areas).tolist()
    return Sphere((x, y, z), (6 * float(areas.sum()) * slice_mm / math.pi) ** (1 / 3))


def _area_within(path_mm: NDArray[np.float64], pixel_mm: float) -> float:
    """By Pick's theorem, since the path's own pixels are not part of the nodule."""
    enclosed = np.linalg.norm(np.cross(path_mm, np.roll(path_mm, 1, axis=0)).sum(axis=0)) / 2
    return max(float(enclosed) + (1 - len(np.unique(path_mm, axis=0)) / 2) * pixel_mm**2, pixel_mm**2)


def _outlined(nodule: ElementTree.Element) -> Outlined:
    contours = [
        Contour(roi.findtext("{*}imageSOP_UID", "").strip(), np.array(pixels, dtype=np.float64))
        for roi in nodule.iterfind("{*}roi")
        if roi.findtext("{*}inclusion", "TRUE").strip().upper() == "TRUE"
        and (pixels := [_pixel(edge) for edge in roi.iterfind("{*}edgeMap")])[1:]
    ]
    return Outlined(nodule.findtext("{*}noduleID", "").strip(), contours)


def _pixel(edge: ElementTree.Element) -> tuple[float, float]:
    return float(edge.findtext("{*}yCoord", "")), float(edge.findtext("{*}xCoord", ""))
