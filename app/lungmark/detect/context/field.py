"""The lungs on the grids that candidate search and the networks work on: about 1 mm, and about 2 mm."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.threads import for_each
from lungmark.imaging.volume import Volume

HU_RANGE = (-1000, 400)

_MARGIN_MM = 16


@dataclass(frozen=True, eq=False)
class Field:
    """`hu` is clipped to `HU_RANGE`."""

    hu: NDArray[np.float32]
    lungs: NDArray[np.bool_]
    geometry: Geometry

    def halved(self) -> Self:
        """The same with voxels twice as wide."""
        slices, rows, columns = (size // 2 for size in self.hu.shape)
        hu = np.empty((slices, rows, columns), dtype=np.float32)
        for z in range(slices):
            pair = self.hu[2 * z : 2 * z + 2, : 2 * rows, : 2 * columns].mean(axis=0)
            hu[z] = cv2.resize(pair, (columns, rows), interpolation=cv2.INTER_AREA)
        (dz, dy, dx), (x, y, z_mm) = self.geometry.spacing_mm, self.geometry.to_patient((0.5,) * 3).tolist()
        lungs = self.lungs[1::2, 1::2, 1::2].copy()
        return type(self)(
            hu, lungs, Geometry((slices, rows, columns), (2 * dz, 2 * dy, 2 * dx), (x, y, z_mm))
        )

    def patch(self, centre: Sequence[int], size: int) -> NDArray[np.float32]:
        """The cube that has voxel `centre` at index `size // 2`, with the field's edge repeated beyond it."""
        z, y, x = start = [at - size // 2 for at in centre]
        inside = self.hu[max(z, 0) : z + size, max(y, 0) : y + size, max(x, 0) : x + size]
        if inside.size == size**3:
            return inside
        before = np.maximum(np.negative(start), 0)
        return np.pad(inside, np.column_stack([before, size - before - inside.shape]), mode="edge")


def fields_of(volume: Volume, lungs: NDArray[np.bool_]) -> tuple[Field, Field]:
    """The box around a lung mask, which must not be empty, at both resolutions."""
    spacing_mm = np.array(volume.geometry.spacing_mm)
    start, stop = _box(lungs, np.ceil(_MARGIN_MM / spacing_mm).astype(int))
    shape = np.maximum(np.rint((stop - start) * spacing_mm), 2).astype(int)
    step = (stop - start) / shape
    slices, rows, columns = shape.tolist()

    window = np.s_[start[1] : stop[1], start[2] : stop[2]]
    planes = np.empty((stop[0] - start[0], rows, columns), dtype=np.float32)
    in_plane = cv2.INTER_AREA if step[1:].min() >= 1 else cv2.INTER_LINEAR

    def resize(z: int) -> None:
        clipped = np.clip(volume.hu[start[0] + z][window], *HU_RANGE).astype(np.float32)
        planes[z] = cv2.resize(clipped, (columns, rows), interpolation=in_plane)

    for_each(range(len(planes)), resize)

    positions = (np.arange(slices) + 0.5) * step[0] - 0.5
    weights = np.maximum(0, 1 - np.abs(positions[:, None] - np.arange(len(planes))) / max(1, step[0]))
    along_z = sparse.csr_array((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
    resampled = np.asarray(along_z @ planes.reshape(len(planes), -1), dtype=np.float32).reshape(shape)

    mask = np.empty(shape, dtype=np.bool_)
    for plane_mask, z in zip(
        mask, start[0] + np.rint(positions).clip(0, len(planes) - 1).astype(int), strict=True
    ):
        plane_mask[:] = cv2.resize(lungs[z][window].view(np.uint8), (columns, rows))

    (dz, dy, dx), (x, y, z) = (
        (step * spacing_mm).tolist(),
        volume.geometry.to_patient(start + step / 2 - 0.5).tolist(),
    )
    fine = Field(resampled, mask, Geometry((slices, rows, columns), (dz, dy, dx), (x, y, z)))
    return fine, fine.halved()


def _box(mask: NDArray[np.bool_], margin: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    shadow = np.asarray(mask.any(axis=0))
    spans = [np.flatnonzero(hits) for hits in (mask.any(axis=(1, 2)), shadow.any(axis=1), shadow.any(axis=0))]
    first, last = np.array([span[[0, -1]] for span in spans]).T
    return np.maximum(first - margin, 0), np.minimum(last + 1 + margin, mask.shape)
