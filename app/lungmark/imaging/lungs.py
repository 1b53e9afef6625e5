"""The lung mask: aerated lung, with the vessels, nodules and masses that lie in it or on its wall."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.lung_air import find_lung_air
from lungmark.imaging.lung_outline import outline_lungs
from lungmark.imaging.threads import for_each
from lungmark.imaging.volume import Volume

# The grid on which the lungs are found. Averaging onto it also removes the noise of sharp kernels.
COARSE_MM = 2.0


def segment_lungs(volume: Volume) -> NDArray[np.bool_]:
    """A mask of the same shape as `volume.hu`, all False when the scan shows no lung.

    It errs on the large side, by about 2 mm and more at the hila, because what it leaves out is never
    searched for nodules.
    """
    slices_per_slab = max(1, round(COARSE_MM / volume.geometry.spacing_mm[0]))
    slab_mm = slices_per_slab * volume.geometry.spacing_mm[0]
    air = find_lung_air(_coarsened(volume, slices_per_slab), slab_mm, COARSE_MM)

    mask = np.zeros(volume.hu.shape, dtype=np.bool_)
    if not air.any():
        return mask
    slabs, (_, rows, columns) = outline_lungs(air, slab_mm, COARSE_MM), volume.geometry.shape

    def enlarge(index: int) -> None:
        # Blurring first keeps the coarse grid's steps out of the outline.
        soft = cv2.GaussianBlur(slabs[index].view(np.uint8) * np.uint8(255), (3, 3), 0)
        first = index * slices_per_slab
        mask[first : first + slices_per_slab] = cv2.resize(soft, (columns, rows)) > 127

    for_each(range(len(slabs)), enlarge)
    return mask


def _coarsened(volume: Volume, slices_per_slab: int) -> NDArray[np.int16]:
    """Hounsfield units averaged over slabs of whole slices, with square pixels of `COARSE_MM`."""
    shape, spacing_mm = volume.geometry.shape, volume.geometry.spacing_mm
    columns, rows = (max(1, round(shape[axis] * spacing_mm[axis] / COARSE_MM)) for axis in (2, 1))

    def mean_of(slab: NDArray[np.int16]) -> NDArray[np.int16]:
        total = cv2.resize(slab.sum(axis=0, dtype=np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
        return np.asarray(np.rint(total / len(slab)), np.int16)

    slabs = np.split(volume.hu, range(slices_per_slab, len(volume.hu), slices_per_slab))
    return np.array(for_each(slabs, mean_of))
