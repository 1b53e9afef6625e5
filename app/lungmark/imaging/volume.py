"""A CT series as one array."""

import hashlib
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.geometry import Box, Geometry

AIR_HU = -1000
LUNG_LEVEL_HU, LUNG_WIDTH_HU = -600, 1500


@dataclass(frozen=True, eq=False)
class Volume:
    """Hounsfield units, indexed (z, y, x), on an LPS grid."""

    hu: NDArray[np.int16]
    geometry: Geometry

    def crop(self, box: Box) -> "Volume":
        return Volume(self.hu[box], self.geometry.cropped(box))

    def sha256(self) -> str:
        """The hash of the little-endian int16 array: equal pixels hash alike under any name."""
        return hashlib.sha256(np.ascontiguousarray(self.hu, dtype="<i2").data).hexdigest()


class Pixels(Protocol):
    """A volume, or a stored one of which only the parts that are asked for get read."""

    @property
    def geometry(self) -> Geometry: ...

    def crop(self, box: Box) -> Volume: ...
