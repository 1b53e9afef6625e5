"""A series as learners see it: a table of its eligible blocks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from lungmark.detect.profiles import Profile
from lungmark.imaging.blocks import BlockIndex
from lungmark.imaging.texture import FEATURE_NAMES

FEATURES = {
    Profile.PAPER: FEATURE_NAMES,
    Profile.CONTEXT: (*FEATURE_NAMES, "evidence", "cube", "axial", "coronal", "sagittal", "log_diameter"),
}
EVIDENCE = FEATURES[Profile.CONTEXT].index("evidence")


@dataclass(frozen=True, eq=False)
class LungBlocks:
    """All that scoring and training need of a series, so that neither reads pixels.

    `features` are the profile's `FEATURES`. A block is some 20 mm wide, too coarse to point at a nodule, so
    each row also has the `point_mm` (x, y, z) and `diameter_mm` of the object in it.
    """

    index: BlockIndex
    features: NDArray[np.float32]
    point_mm: NDArray[np.float32]
    diameter_mm: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.index)

    @classmethod
    def of(cls, index: NDArray[np.number], *columns: NDArray[np.number]) -> Self:
        return cls(
            np.ascontiguousarray(index, np.int32), *(np.ascontiguousarray(c, np.float32) for c in columns)
        )

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**safetensors.numpy.load(data))
