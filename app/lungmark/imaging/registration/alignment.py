"""The way between the points of a current scan and those of a prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy
import scipy
from numpy.typing import ArrayLike, NDArray

from lungmark.imaging.geometry import Geometry

_LEAST_AGREEMENT = 0.35


@dataclass(frozen=True, eq=False)
class Alignment:
    """`shift_mm` is (z, y, x, xyz): what takes each point of a coarse grid on the current scan to the prior.

    `agreement` is the correlation of the lungs' fine structure once aligned.
    """

    grid: Geometry
    shift_mm: NDArray[np.float32]
    agreement: float

    @property
    def is_trustworthy(self) -> bool:
        return self.agreement >= _LEAST_AGREEMENT

    def to_prior(self, points_mm: ArrayLike) -> NDArray[np.float64]:
        """Points (..., 3) as (x, y, z)."""
        index = self.grid.to_index(points_mm).reshape(-1, 3).T
        shifts = [
            scipy.ndimage.map_coordinates(self.shift_mm[..., axis], index, order=1, mode="nearest")
            for axis in range(3)
        ]
        return np.asarray(
            np.add(points_mm, np.transpose(shifts).reshape(np.shape(points_mm))), dtype=np.float64
        )

    def to_current(self, points_mm: ArrayLike) -> NDArray[np.float64]:
        guess = np.subtract(points_mm, self.shift_mm.mean(axis=(0, 1, 2)), dtype=np.float64)
        for _ in range(30):
            guess -= 0.7 * (self.to_prior(guess) - np.asarray(points_mm))
        return np.asarray(guess)

    def to_bytes(self) -> bytes:
        facts = np.array([*self.grid.spacing_mm, *self.grid.origin_mm, self.agreement])
        return safetensors.numpy.save({"shift_mm": np.ascontiguousarray(self.shift_mm), "facts": facts})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = safetensors.numpy.load(data)
        (slices, rows, columns, _), (dz, dy, dx, x, y, z, agreement) = (
            arrays["shift_mm"].shape,
            arrays["facts"].tolist(),
        )
        return cls(Geometry((slices, rows, columns), (dz, dy, dx), (x, y, z)), arrays["shift_mm"], agreement)
