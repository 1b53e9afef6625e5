"""Whether a nodule is solid, part-solid or non-solid. The limits were set on LIDC-IDRI training patients."""

from enum import StrEnum

import numpy as np
import scipy
from numpy.typing import NDArray

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.morphology import Mask

SOLID_HU = -350

_SOFT_TISSUE_HU = -200
_BLURRED_MM = 1.6


class NoduleType(StrEnum):
    SOLID = "solid"
    PART_SOLID = "part_solid"
    NON_SOLID = "non_solid"


def suggested_type(hu: NDArray[np.float32], mask: Mask, body: Mask, geometry: Geometry) -> NoduleType:
    """Mostly by the middle of its widest slice, which blur thins least. `body` is `mask` less blur."""
    z = mask.sum(axis=(1, 2)).argmax()
    depth_mm = scipy.ndimage.distance_transform_edt(mask[z], geometry.spacing_mm[1:])
    tissue = np.mean(hu[z][depth_mm >= min(_BLURRED_MM, 0.7 * depth_mm.max())] > _SOFT_TISSUE_HU)
    solid = np.mean(hu[body] > SOLID_HU)
    if tissue >= 0.8 and solid >= 0.5:
        return NoduleType.SOLID
    return NoduleType.PART_SOLID if tissue >= 0.1 or solid >= 0.4 else NoduleType.NON_SOLID
