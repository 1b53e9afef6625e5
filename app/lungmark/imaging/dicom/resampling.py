"""Linear interpolation for the stacks whose pixels do not all lie on the grid."""

import numpy as np
import scipy
from numpy.typing import NDArray

from lungmark.imaging.dicom.hounsfield import FLOOR_HU
from lungmark.imaging.dicom.layout import Layout
from lungmark.imaging.threads import for_each
from lungmark.imaging.volume import AIR_HU
from lungmark.progress import Progress


def blend(below: NDArray[np.int16], above: NDArray[np.int16], fraction: float) -> NDArray[np.int16]:
    """The plane that lies `fraction` of the way from one slice to the next."""
    mixed = np.maximum(below, FLOOR_HU) * (1 - fraction) + np.maximum(above, FLOOR_HU) * fraction
    return np.asarray(np.rint(mixed), dtype=np.int16)


def resample(stack: NDArray[np.int16], layout: Layout, hu: NDArray[np.int16], progress: Progress) -> None:
    """Fills the grid `hu` from a tilted or oblique (slice, row, column) stack, which is clamped in place."""
    np.maximum(stack, FLOOR_HU, out=stack)
    to_own = np.linalg.inv(layout.directions)
    first_plane = np.moveaxis(np.indices((1, *hu.shape[1:]))[:, 0], 0, -1)
    first_plane_mm = np.moveaxis(layout.geometry.to_patient(first_plane) @ to_own, -1, 0)
    rise_mm = layout.geometry.spacing_mm[0] * to_own[2]
    depths_mm, row_origins_mm, column_origins_mm = layout.origins_mm.T
    step_mm, row_mm, column_mm = layout.steps_mm
    # A slice of air at each end, so that the end slices are not smeared to the edge of the grid.
    bounded_mm = [depths_mm[0] - step_mm, *depths_mm, depths_mm[-1] + step_mm]

    def fill(z: int) -> None:
        depth, down, across = first_plane_mm + (z * rise_mm)[:, None, None]
        index = [
            np.interp(depth, bounded_mm, np.arange(-1, len(stack) + 1)),
            (down - np.interp(depth, depths_mm, row_origins_mm)) / row_mm,
            (across - np.interp(depth, depths_mm, column_origins_mm)) / column_mm,
        ]
        scipy.ndimage.map_coordinates(
            stack, np.array(index), output=hu[z], order=1, mode="grid-constant", cval=AIR_HU
        )

    for_each(range(len(hu)), fill, "Resampling", progress)
