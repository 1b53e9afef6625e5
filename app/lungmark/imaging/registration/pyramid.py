"""A chest as registration sees it: its lungs and their fine structure, in cubic voxels of several sizes."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.lung_air import find_lung_air
from lungmark.imaging.volume import AIR_HU, Volume

Floats = NDArray[np.float32]

FINEST_MM = 2.0
# The displacement is held for cells of so many of the finest voxels a side.
CELL = 6

_MARGIN_MM = 16
_TISSUE_HU = 0
_NOISE_HU = 40


@dataclass(frozen=True, eq=False)
class Level:
    """Each array is (z, y, x). `scanned` and `lungs` are shares of a voxel."""

    geometry: Geometry
    hu: Floats
    lungs: Floats
    scanned: Floats

    @classmethod
    def finest(cls, volume: Volume) -> Self | None:
        """Around the lungs, in a whole number of cells; or None if there are none."""
        hu, geometry = _cubic(volume)
        lungs = find_lung_air(hu.astype(np.int16), FINEST_MM, FINEST_MM)
        if not lungs.any():
            return None
        (extent,) = scipy.ndimage.find_objects(lungs.view(np.uint8))
        ends = [[part.start for part in extent], [part.stop for part in extent]]
        box = geometry.box_around(geometry.to_patient(ends), _MARGIN_MM)
        padding = [(0, -size % CELL) for size in hu[box].shape]
        hu, near = np.pad(hu[box].clip(AIR_HU, _TISSUE_HU), padding, "edge"), geometry.cropped(box)
        share, scanned = (
            np.pad(each.astype(np.float32), padding) for each in (lungs[box], np.ones(near.shape))
        )
        return cls(Geometry(hu.shape, near.spacing_mm, near.origin_mm), hu, share, scanned)

    def coarser(self, factor: int) -> Self:
        arrays = [pooled(each, factor) for each in (self.hu, self.lungs, self.scanned)]
        return type(self)(coarser_grid(self.geometry, factor), *arrays)

    def structure(self) -> Floats:
        """Vessels and edges, whatever the lung's own density, which changes with the breath."""
        detail = self.hu - scipy.ndimage.uniform_filter(self.hu, 5)
        return np.asarray(
            detail / np.sqrt(np.abs(scipy.ndimage.uniform_filter(detail**2, 5)) + _NOISE_HU**2), np.float32
        )

    def weights(self) -> Floats:
        """The lungs with their vessels and edge. The ribs slide over them, and so count for nothing."""
        return np.asarray(
            np.minimum(2.5 * scipy.ndimage.uniform_filter(self.lungs, 3), 1) * (self.scanned > 0.99),
            np.float32,
        )


def coarser_grid(geometry: Geometry, factor: int) -> Geometry:
    x, y, z = geometry.to_patient([(factor - 1) / 2] * 3).tolist()
    (slices, rows, columns), step_mm = (
        (size // factor for size in geometry.shape),
        factor * geometry.spacing_mm[0],
    )
    return Geometry((slices, rows, columns), (step_mm, step_mm, step_mm), (x, y, z))


def pooled(values: NDArray[Any], factor: int) -> Floats:
    """Means over cubes of the last three axes."""
    for axis in (-3, -2, -1):
        first, *rest = (np.moveaxis(values, axis, 0)[start::factor] for start in range(factor))
        values = np.moveaxis(sum(rest, first), 0, axis)
    return np.asarray(values / factor**3, np.float32)


def stretched(values: Floats, factor: int) -> Floats:
    """The opposite of `pooled`, by linear interpolation."""
    for size in values.shape[-3:]:
        places = (np.arange(size * factor) + 0.5) / factor - 0.5
        shares = np.maximum(1 - np.abs(places.clip(0, size - 1) - np.arange(size)[:, None]), 0)
        values = np.moveaxis(values, -3, -1) @ shares.astype(np.float32)
    return values


def _cubic(volume: Volume) -> tuple[Floats, Geometry]:
    """Averaged onto the finest grid, which covers the scan to within half a voxel at each side."""
    old = volume.geometry
    slices, rows, columns = (
        max(1, round(size * mm / FINEST_MM)) for size, mm in zip(old.shape, old.spacing_mm, strict=True)
    )
    flat = np.stack(
        [
            cv2.resize(np.maximum(image, AIR_HU), (columns, rows), interpolation=cv2.INTER_AREA)
            for image in volume.hu
        ]
    )
    places = (np.arange(slices) - (slices - 1) / 2) * FINEST_MM / old.spacing_mm[0] + (old.shape[0] - 1) / 2
    reach = max(1, FINEST_MM / old.spacing_mm[0])
    shares = np.maximum(1 - np.abs(places[:, None] - np.arange(old.shape[0])) / reach, 0).astype(np.float32)
    hu = np.tensordot(shares / shares.sum(axis=1, keepdims=True), flat.astype(np.float32), 1)
    middle_mm = old.to_patient(np.subtract(old.shape, 1) / 2)
    x, y, z = (middle_mm - FINEST_MM * (np.array(hu.shape[::-1]) - 1) / 2).tolist()
    return hu, Geometry((slices, rows, columns), (FINEST_MM, FINEST_MM, FINEST_MM), (x, y, z))
