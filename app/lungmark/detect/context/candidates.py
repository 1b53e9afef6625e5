"""Candidate points: wherever a blob of some size is denser than what lies around it."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from lungmark.detect.context.field import Field
from lungmark.imaging.threads import for_each

# Rows of (level, z, y, x): a voxel of the fine field (level 0) or of the coarse one (1).
Candidates = NDArray[np.int32]

# About where the coarse level takes over from the fine one.
COARSE_FROM_MM = 18

# Widths of successive blurs, in each level's own voxels. A ball answers best at about 0.3 of its diameter.
_SIGMAS = ((0.9, 1.6, 2.8, 4.8), (2.4, 4.0, 6.5, 10.5))
_LEAST_CONTRAST_HU = ((22, 14, 10), (10, 10, 10))
# Bone and contrast are no more nodule-like than soft tissue, and would draw a wall nodule's peak away.
_DENSEST_HU = 0
_MOST_PER_SCALE = 20_000


def find_candidates(fields: Sequence[Field]) -> Candidates:
    """The peaks in the lungs of differences of Gaussians, one for each spot at each level."""
    found = []
    for level, field in enumerate(fields):
        taken = np.zeros(field.hu.shape, dtype=bool)
        sigmas = _SIGMAS[level]
        sharper = _blurred(np.minimum(field.hu, _DENSEST_HU), sigmas[0])
        for (narrow, wide), least_hu in zip(pairwise(sigmas), _LEAST_CONTRAST_HU[level], strict=True):
            softer = _blurred(sharper, np.sqrt(wide**2 - narrow**2))
            peaks = _peaks(np.subtract(sharper, softer, out=sharper), field.lungs, least_hu)
            peaks = peaks[~taken[tuple(peaks.T)]]
            for offset in np.ndindex(3, 3, 3):
                taken[tuple((peaks + offset - 1).clip(0, np.subtract(taken.shape, 1)).T)] = True
            found.append(np.column_stack([np.full(len(peaks), level), peaks]))
            sharper = softer
    return np.concatenate(found).astype(np.int32)


def points_mm(fields: Sequence[Field], candidates: Candidates) -> NDArray[np.float64]:
    """Where candidates lie, as patient (x, y, z)."""
    at_each_level = np.array([field.geometry.to_patient(candidates[:, 1:]) for field in fields])
    points: NDArray[np.float64] = at_each_level[candidates[:, 0], np.arange(len(candidates))]
    return points


def _blurred(hu: NDArray[np.float32], sigma: float) -> NDArray[np.float32]:
    kernel = cv2.getGaussianKernel(2 * round(2.5 * sigma) + 1, sigma, cv2.CV_32F)
    border = cv2.BORDER_REPLICATE
    along_z = cv2.sepFilter2D(hu.reshape(len(hu), -1), -1, np.ones(1, np.float32), kernel, borderType=border)
    blurred = np.asarray(along_z, dtype=np.float32).reshape(hu.shape)
    for_each(
        list(blurred), lambda plane: cv2.sepFilter2D(plane, -1, kernel, kernel, dst=plane, borderType=border)
    )
    return blurred


def _peaks(contrast: NDArray[np.float32], lungs: NDArray[np.bool_], least_hu: float) -> NDArray[np.intp]:
    """Voxels that none of their neighbours in the slice exceeds, nor those straight above and below."""

    def in_slice(z: int) -> NDArray[np.intp]:
        plane = contrast[z]
        is_peak = (plane >= cv2.dilate(plane, np.ones((3, 3), np.uint8))) & (plane > least_hu) & lungs[z]
        return np.flatnonzero(is_peak) + z * int(plane.size)

    z_at, y, x = np.unravel_index(np.concatenate(for_each(range(len(contrast)), in_slice)), contrast.shape)
    height = contrast[z_at, y, x]
    above, below = (
        contrast[np.minimum(z_at + 1, len(contrast) - 1), y, x],
        contrast[np.maximum(z_at - 1, 0), y, x],
    )
    rows = np.flatnonzero(height >= np.maximum(above, below))
    rows = rows[np.argsort(-height[rows], kind="stable")[:_MOST_PER_SCALE]]
    return np.column_stack([z_at, y, x])[rows]
