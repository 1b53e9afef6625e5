"""The voxels of one nodule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.morphology import Mask


@dataclass(frozen=True, eq=False)
class Outline:
    """A mask (z, y, x) with its own place in the patient, so that it fits any reconstruction."""

    mask: Mask
    geometry: Geometry

    @staticmethod
    def trimmed(mask: Mask, geometry: Geometry) -> "Outline | None":
        """In the least box that holds it; None if it is empty."""
        if not mask.any():
            return None
        voxels = np.argwhere(mask)
        box = tuple(map(slice, voxels.min(axis=0), voxels.max(axis=0) + 1))
        return Outline(mask[box], geometry.cropped(box))

    @staticmethod
    def from_runs(runs: Sequence[int], geometry: Geometry) -> "Outline":
        return Outline(np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(geometry.shape), geometry)

    def runs(self) -> list[int]:
        """The lengths of the stretches outside and inside it in turn, row by row, starting outside."""
        edges = np.flatnonzero(np.diff(self.mask.ravel(), prepend=False))
        lengths: list[int] = np.diff(edges, prepend=0, append=self.mask.size).tolist()
        return lengths

    @property
    def corners_mm(self) -> NDArray[np.float64]:
        return self.geometry.to_patient(np.outer((0, 1), np.subtract(self.geometry.shape, 1)))

    def on(self, grid: Geometry) -> Mask:
        """Which voxels of another grid have their centres in it."""
        first = self.geometry.to_index(grid.origin_mm)
        steps = np.divide(grid.spacing_mm, self.geometry.spacing_mm)
        nearest = [
            np.clip(np.rint(start + step * np.arange(count)).astype(int), -1, size) + 1
            for start, step, count, size in zip(first, steps, grid.shape, self.mask.shape, strict=True)
        ]
        return np.pad(self.mask, 1)[np.ix_(*nearest)]

    def holds(self, points_mm: NDArray[np.float64]) -> Mask:
        """Which of some points (..., 3), as (x, y, z), lie in it."""
        index = np.clip(np.rint(self.geometry.to_index(points_mm)).astype(int), -1, self.mask.shape) + 1
        return np.asarray(np.pad(self.mask, 1)[tuple(np.moveaxis(index, -1, 0))])
