"""A research file's voxels, whatever its format."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.skipped import UnusableError, damaged

CORRUPT = "it is cut short or corrupt"


@dataclass(frozen=True)
class Raster:
    """`affine` takes (column, row, slice, 1) to LPS millimetres. `planes` are indexed (row, column)."""

    planes: Iterable[NDArray[Any]]
    affine: NDArray[np.float64]
    sha256: str


def require_one_volume(size: Sequence[int], components: int) -> None:
    if len(size) < 3 or math.prod(size[3:]) * components != 1 or min(size) < 1:
        raise UnusableError("It is not one three-dimensional volume. Export each volume on its own.")
    if (
        max(size[:2]) > limits.MAX_MATRIX
        or size[2] > limits.MAX_SLICES
        or math.prod(size) > limits.MAX_VOXELS
    ):
        raise UnusableError(
            f"Its {' × '.join(map(str, size))} voxels are past the limit of {limits.MAX_MATRIX} a side, "
            f"{limits.MAX_SLICES:,} slices or {limits.MAX_VOXELS:,} in all. Export a smaller volume."
        )


def checked_sha256(chunks: Iterable[bytes], size: int, spare: int = 0) -> str:
    """The libraries make up what a short file lacks, and scramble one that is longer than it says."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
        size -= len(chunk)
        if size < -spare:
            break
    if not -spare <= size <= 0:
        raise damaged(CORRUPT)
    return digest.hexdigest()
