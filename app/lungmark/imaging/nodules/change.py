"""How much a nodule has grown, from its two images at once.

Two outlines drawn apart differ by whatever vessel or wall each took in. Laid over each other, the images have
those in common, and blur and slice thickness move density without changing its sum.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from lungmark.imaging.nodules.tracing import MOST_LUNG_HU
from lungmark.imaging.sphere import Point
from lungmark.imaging.volume import Pixels

Floats = NDArray[np.float64]

_TISSUE_HU, _USUAL_LUNG_HU = 40, -850
_BLUR_MM = 0.7
_STEPS_A_RADIUS = 9


@dataclass(frozen=True)
class Seen:
    pixels: Pixels
    centre_mm: Point
    volume_mm3: float
    slice_mm: float

    @property
    def radius_mm(self) -> float:
        return math.cbrt(3 * self.volume_mm3 / (4 * math.pi))


def overlaid_ratio(then: Seen, now: Seen) -> float:
    """Its volume now over its volume then, by the tissue that has come or gone around it."""
    # An outline errs by taking in too much, so the smaller is the more to be trusted.
    smaller, larger = sorted((then, now), key=lambda each: each.volume_mm3)
    radius_mm, slice_mm = min(larger.radius_mm, 1.25 * smaller.radius_mm), max(then.slice_mm, now.slice_mm)
    reach_mm = 1.4 * radius_mm + 1 + np.array([0, 0, slice_mm / 2])
    steps = np.arange(-_STEPS_A_RADIUS, _STEPS_A_RADIUS + 1) * 1.25 / _STEPS_A_RADIUS
    cube = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    ball = cube[np.linalg.norm(cube, axis=1) < 1.25]
    offsets_mm, weights = ball * reach_mm, np.exp(-(np.linalg.norm(ball, axis=1) ** 6))
    before, after = (_tissue_around(each, radius_mm, slice_mm) for each in (then, now))

    def gains(shift_mm: Floats) -> Floats:
        return after(offsets_mm + shift_mm / 2) - before(offsets_mm - shift_mm / 2)

    shift_mm = scipy.optimize.least_squares(
        gains, np.full(3, 0.1), loss="soft_l1", f_scale=0.05, max_nfev=15
    ).x
    gained_mm3 = float(gains(shift_mm) @ weights * np.prod(reach_mm * (steps[1] - steps[0])))
    is_inner = np.linalg.norm(offsets_mm, axis=1) < 0.7 * radius_mm
    density = max(0.1, *(float(np.percentile(each(offsets_mm[is_inner]), 75)) for each in (before, after)))
    share = abs(gained_mm3) / (smaller.volume_mm3 * min(1, density))
    return 1 + share if gained_mm3 > 0 else 1 / (1 + share)


def _tissue_around(seen: Seen, radius_mm: float, slice_mm: float) -> Callable[[Floats], Floats]:
    """From offsets (x, y, z) to shares of tissue, blurred as in slices of `slice_mm`."""
    near = seen.pixels.crop(seen.pixels.geometry.box_around(seen.centre_mm, 1.5 * radius_mm + slice_mm + 12))
    blur_mm = np.array([math.sqrt(_BLUR_MM**2 + (slice_mm**2 - seen.slice_mm**2) / 8), _BLUR_MM, _BLUR_MM])
    hu = scipy.ndimage.gaussian_filter(
        near.hu.clip(-1100, 100).astype(np.float32), (blur_mm / near.geometry.spacing_mm).tolist()
    )
    away_mm = np.linalg.norm(near.geometry.centres_mm() - seen.centre_mm, axis=-1) - radius_mm
    lung = hu[(away_mm > 2) & (away_mm < 10) & (hu < MOST_LUNG_HU)]
    lung_hu = np.median(lung) if lung.size else _USUAL_LUNG_HU
    tissue = (hu - lung_hu) / (_TISSUE_HU - lung_hu)
    return lambda offsets_mm: np.asarray(
        scipy.ndimage.map_coordinates(
            tissue, near.geometry.to_index(offsets_mm + seen.centre_mm).T, np.float64, order=1, mode="nearest"
        )
    )
