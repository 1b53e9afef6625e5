"""From stored values to Hounsfield units."""

import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.dicom.slices import Slice
from lungmark.imaging.volume import AIR_HU

INT16_MIN, INT16_MAX = -(2**15), 2**15 - 1
# Undeclared padding lies far below this, and would bleed into its neighbours under interpolation.
FLOOR_HU = -1024


def rescale(plane: NDArray[np.int16], image: Slice) -> None:
    """Turns a plane of stored values into Hounsfield units in place."""
    encoding = image.encoding
    stored = plane if encoding.signed else plane.view(np.uint16)
    padded = None
    if encoding.padding:
        low, high = encoding.padding
        padded = stored == low if low == high else (stored >= low) & (stored <= high)

    if image.slope == 1 and _adds_exactly(image.intercept, int(stored.min()), int(stored.max())):
        plane += int(image.intercept)
    else:
        plane[:] = np.rint(stored * image.slope + image.intercept).clip(INT16_MIN, INT16_MAX)

    if padded is not None:
        np.copyto(plane, AIR_HU, where=padded)


def _adds_exactly(intercept: float, lowest: int, highest: int) -> bool:
    results = (intercept, lowest + intercept, highest + intercept)
    return intercept.is_integer() and all(INT16_MIN <= result <= INT16_MAX for result in results)
