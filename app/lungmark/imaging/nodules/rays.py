"""Looking out from a point in a nodule, to see where it ends.

Positions are (z, y, x), in millimetres from the first voxel.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]

REACH_MM = 45
STEPS_MM = np.concatenate([np.arange(0, 8, 0.4), np.arange(8, REACH_MM, 0.8)])

_COUNT = 300
_LEAST_COSINE = 0.4
_LONGER_BY, _LONGER_BY_MM = 0.3, 0.4
_ROUGHNESSES = 4


def _spiral(count: int) -> Floats:
    """Unit vectors spread evenly over the sphere."""
    turn = np.arange(count) + 0.5
    z, angle = 1 - 2 * turn / count, np.pi * (1 + 5**0.5) * turn
    return np.stack([z, np.sqrt(1 - z**2) * np.sin(angle), np.sqrt(1 - z**2) * np.cos(angle)], axis=1)


DIRECTIONS = _spiral(_COUNT)
# The logarithm of a smooth, roundish body's radius: a size, then terms that stretch it and that shift it.
_SHAPES = np.column_stack([np.ones(_COUNT), DIRECTIONS**2, DIRECTIONS * DIRECTIONS[:, [1, 2, 0]], DIRECTIONS])
_PENALTY = np.diag([0] + [3] * 6 + [1] * 3)


class Rays:
    def __init__(self, hu: NDArray[np.float32], spacing_mm: Floats) -> None:
        self._hu, self._spacing_mm = hu, spacing_mm

    def hu_at(self, points: Floats) -> Floats:
        index = np.moveaxis(points / self._spacing_mm, -1, 0)
        return scipy.ndimage.map_coordinates(self._hu, index, np.float64, order=1, mode="nearest")

    def cast(self, centre: Floats) -> Floats:
        """HU by direction and step."""
        return self.hu_at(centre + DIRECTIONS[:, None] * STEPS_MM[:, None])

    def surface(self, centre: Floats, hu: Floats, edge_hu: float) -> Floats:
        """Where the rays enter lung, but for those that first run along a vessel or the chest wall."""
        inside = hu >= edge_hu
        left = ~inside & np.maximum.accumulate(inside, axis=1)
        step, rows = np.maximum(left.argmax(axis=1), 1), np.arange(_COUNT)
        before, after = hu[rows, step - 1], hu[rows, step]
        share = np.clip((before - edge_hu) / np.maximum(before - after, 1e-3), 0, 1)
        lengths = np.maximum(STEPS_MM[step - 1] + share * np.diff(STEPS_MM)[step - 1], 0.3)
        ends: Floats = centre + DIRECTIONS * lengths[:, None]

        falls = np.stack(
            [self.hu_at(ends - aside) - self.hu_at(ends + aside) for aside in 0.7 * np.eye(3)], 1
        )
        head_on = (falls * DIRECTIONS).sum(axis=1) > _LEAST_COSINE * np.linalg.norm(falls, axis=1)
        return ends[_roundish(lengths, left.any(axis=1) & head_on)]


def _roundish(lengths: Floats, usable: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The rays that end no far way past a smooth body fitted to the others."""
    if not usable.any():
        return usable
    expected, allowed = np.full(_COUNT, np.median(lengths[usable])), _LONGER_BY
    for _ in range(5):
        kept = usable & (lengths < (1 + allowed) * expected + _LONGER_BY_MM)
        shapes = _SHAPES[kept]
        weights = np.linalg.solve(shapes.T @ shapes + _PENALTY, shapes.T @ np.log(lengths[kept]))
        expected = np.exp(_SHAPES @ weights)
        # On a smooth nodule even a small bump is the root of a vessel.
        allowed = min(_LONGER_BY, _ROUGHNESSES * float(np.median(abs(lengths / expected - 1)[kept])))
    return kept
