"""A solid ball in lung as a scanner would show it, to check volumetry against a known size."""

import numpy as np
import scipy

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.volume import Volume

_LUNG_HU, _TISSUE_HU = -850, 30
_FINER = 3


def scanned_ball(
    diameter_mm: float, spacing_mm: tuple[float, float, float], blur_mm: float, noise_hu: float, seed: int
) -> Volume:
    """Its centre is the patient's origin, which falls anywhere between the voxels."""
    random, spacing = np.random.default_rng(seed), np.array(spacing_mm)
    slices, rows, columns = shape = np.ceil((diameter_mm + 24) / spacing).astype(int).tolist()
    z, y, x = first_mm = (-(np.array(shape) / 2 + random.uniform(-0.5, 0.5, 3)) * spacing).tolist()
    squares = [
        (first + ((np.arange(_FINER * count) + 0.5) / _FINER - 0.5) * step) ** 2
        for first, count, step in zip(first_mm, shape, spacing, strict=True)
    ]
    inside = squares[0][:, None, None] + squares[1][:, None] + squares[2] <= (diameter_mm / 2) ** 2
    filled = inside.reshape(slices, _FINER, rows, _FINER, columns, _FINER).mean(axis=(1, 3, 5))
    hu = _LUNG_HU + (_TISSUE_HU - _LUNG_HU) * scipy.ndimage.gaussian_filter(
        filled, (blur_mm / spacing).tolist()
    )
    noisy = np.rint(hu + random.normal(0, noise_hu, shape)).astype(np.int16)
    return Volume(noisy, Geometry((slices, rows, columns), spacing_mm, (x, y, z)))
