"""How each simulated site's scanner differs from those that the starter learnt on."""

from functools import partial

import cv2
import numpy as np

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.volume import Volume


def alike(volume, random):
    return _noisy(volume, 10, random)


def low_dose(volume, random, noise_hu=150):
    """A sharp kernel, as an unsharp mask of 1 mm, and fine-grained noise."""
    sharp = np.empty_like(volume.hu)
    for z, plane in enumerate(volume.hu):
        soft = cv2.GaussianBlur(plane, (0, 0), 1 / volume.geometry.spacing_mm[1])
        sharp[z] = cv2.addWeighted(plane, 2, soft, -1, 0)
    return _noisy(Volume(sharp, volume.geometry), noise_hu, random)


def thick(volume, random):
    """Slices of 5 mm, each the mean of what lies within it, from a random start."""
    (dz, dy, dx), (x, y, z), z_mm = (
        volume.geometry.spacing_mm,
        volume.geometry.origin_mm,
        volume.geometry.slice_z_mm(),
    )
    middles_mm = np.arange(z + random.uniform(2.5, 7.5), z_mm[-1] - 2.5, 5)
    shares = ((5 + dz) / 2 - np.abs(middles_mm[:, None] - z_mm)).clip(0, dz) / 5
    hu = np.array([np.tensordot(row[row > 0], volume.hu[row > 0], 1) for row in shares], dtype=np.int16)
    return _noisy(Volume(hu, Geometry(hu.shape, (5, dy, dx), (x, y, middles_mm[0]))), 10, random)


SCANNERS = {
    "alike": alike,
    "low-dose": low_dose,
    "thick": thick,
    "lowest-dose": partial(low_dose, noise_hu=450),
}


def _noisy(volume, noise_hu, random):
    """Back-projection leaves little noise at the lowest frequencies, and none at the highest."""
    hu = volume.hu.copy()
    for plane in hu:
        white = random.standard_normal(plane.shape, dtype=np.float32)
        grain = cv2.GaussianBlur(white, (0, 0), 0.6) - cv2.GaussianBlur(white, (0, 0), 2)
        plane += (grain * (noise_hu / grain.std())).astype(np.int16)
    return Volume(hu, volume.geometry)
