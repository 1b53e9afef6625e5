"""Turning, scaling and resampling small arrays."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from torch.nn import functional

Floats = NDArray[np.float64]


def spin(random: np.random.Generator, *, freely: bool = False) -> Floats:
    """A random rotation or reflection of (z, y, x). Unless `freely`, slices stay slices."""
    angle = random.uniform(0, 2 * np.pi)
    about_z = np.array([[1, 0, 0], [0, np.cos(angle), -np.sin(angle)], [0, np.sin(angle), np.cos(angle)]])
    rotation = Rotation.random(rng=random).as_matrix() if freely else about_z
    return np.asarray(rotation * random.choice([-1, 1], 3), dtype=np.float64)


def sampled(
    array: NDArray[np.float32],
    centre: Floats,
    matrix: Floats,
    shape: tuple[int, ...],
    beyond: str = "border",
    mode: str = "bilinear",
) -> torch.Tensor:
    """A 2D or 3D array, read at `centre + matrix @ (index - shape // 2)` for each index of `shape`."""
    # grid_sample counts from -1 to 1 across the array, with the last axis first.
    per_voxel = 2 / np.array(array.shape)
    affine = np.vstack([matrix.T * per_voxel, (centre + 0.5) * per_voxel - 1])[:, ::-1]
    grid = _offsets(shape) @ torch.from_numpy(affine.astype(np.float32))
    source = torch.from_numpy(array)[None, None]
    return functional.grid_sample(source, grid[None], mode, padding_mode=beyond, align_corners=False)[0, 0]


@lru_cache(maxsize=8)
def _offsets(shape: tuple[int, ...]) -> torch.Tensor:
    offsets = np.moveaxis(np.indices(shape), 0, -1) - np.floor_divide(shape, 2)
    return torch.from_numpy(np.concatenate([offsets, np.ones((*shape, 1))], axis=-1).astype(np.float32))
