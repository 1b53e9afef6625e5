"""Running the networks over a scan's candidates: a glance at all, a look at some, and a close one at few."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lungmark.detect.context.candidates import Candidates, points_mm
from lungmark.detect.context.field import Field
from lungmark.detect.context.networks import PATCH, SCREEN_PATCH, ContextNetworks, planes

SHORTLIST = 500
OBJECTS = 100
# Evidence above which a candidate in a scan without a complete read is likelier a nodule than a mistake.
SUSPECT = 1.5

_VOXELS_A_BATCH = 2**20
_SAME_SPOT_MM = 3
# Of the cube, and of the axial, coronal and sagittal planes.
_WEIGHTS = np.array([0.45, 0.275, 0.1375, 0.1375], dtype=np.float32)

LogOdds = NDArray[np.float32]
# HU, as (objects, 3, 32, 32).
Planes = NDArray[np.float16]


@dataclass(frozen=True, eq=False)
class Judged:
    """The likeliest objects, each at the voxel nearest to its centre, out of the `shortlist` of candidates.

    `log_odds` has a column each for the cube, and for the axial, coronal and sagittal `planes`.
    """

    shortlist: Candidates
    objects: Candidates
    point_mm: NDArray[np.float64]
    diameter_mm: NDArray[np.float64]
    log_odds: LogOdds
    planes: Planes


def evidence(log_odds: LogOdds) -> LogOdds:
    """The networks' pooled opinion."""
    return log_odds @ _WEIGHTS


def judge(networks: ContextNetworks, fields: Sequence[Field], candidates: Candidates) -> Judged:
    # In the order of the voxels, so that a patch's neighbours are still in the cache.
    candidates = candidates[np.lexsort(candidates.T[::-1])]
    screen = _run(networks, networks.screen.fused(), _cubes(fields, candidates, SCREEN_PATCH))[:, 0]
    best = np.argsort(-screen, kind="stable")[:SHORTLIST]
    shortlist = candidates[best]

    solid = _run(networks, networks.solid.fused(), _cubes(fields, shortlist, PATCH))
    radius_mm = np.exp(solid[:, 4].clip(0.4, 3)) * 2.0 ** shortlist[:, 0]
    point_mm = points_mm(fields, shortlist) + solid[:, 3:0:-1].clip(-1, 1) * radius_mm[:, None]
    rows = _distinct(point_mm, radius_mm, solid[:, 0] + screen[best] / 4)

    objects = nearest_voxels(fields, point_mm[rows], shortlist[rows, 0])
    cubes = list(_cubes(fields, objects, PATCH))
    log_odds, seen = look_closely(networks, cubes), torch.cat([planes(some) for some in cubes]).half()
    return Judged(shortlist, objects, point_mm[rows], 2 * radius_mm[rows], log_odds, seen.numpy())


def nearest_voxels(
    fields: Sequence[Field], point_mm: NDArray[np.floating], levels: NDArray[np.int32]
) -> Candidates:
    at_each_level = [f.geometry.to_index(point_mm).clip(0, np.subtract(f.hu.shape, 1)) for f in fields]
    voxels = np.rint(at_each_level)[levels, np.arange(len(levels))]
    return np.column_stack([levels, voxels]).astype(np.int32)


def look_closely(networks: ContextNetworks, batches: Iterable[Tensor]) -> LogOdds:
    """The columns of `Judged.log_odds`, for cubes that are centred on their objects."""

    def look(cubes: Tensor) -> Tensor:
        solid = (networks.solid(cubes)[:, :1] + networks.solid(_mirrored(cubes, (1, 2, 3)))[:, :1]) / 2
        return torch.cat([solid, networks.flat(planes(cubes).flatten(0, 1)).view(-1, 3)], dim=1)

    return _run(networks, look, batches)


def judge_planes(networks: ContextNetworks, seen: Planes) -> LogOdds:
    """The last three columns of `Judged.log_odds`."""
    pictures = torch.from_numpy(seen).float().flatten(0, 1)
    return _run(networks, networks.flat, torch.split(pictures, 128)).reshape(-1, 3)


def judge_pictures(networks: ContextNetworks, pictures: Tensor) -> LogOdds:
    """The log-odds of single planes, averaged over their four mirror images."""

    def look(some: Tensor) -> Tensor:
        views = [some, *(_mirrored(some, axes) for axes in ((1,), (2,), (1, 2)))]
        return torch.stack([networks.flat(view) for view in views]).mean(dim=0)

    return _run(networks, look, torch.split(pictures, 128))


def _mirrored(patches: Tensor, axes: tuple[int, ...]) -> Tensor:
    """About the middle voxel, which in a patch of even size is not the middle of the array."""
    for axis in axes:
        patches = patches.index_select(
            axis, torch.arange(PATCH, 0, -1, device=patches.device).clamp(max=PATCH - 1)
        )
    return patches


def _distinct(
    point_mm: NDArray[np.float64], radius_mm: NDArray[np.float64], promise: NDArray[np.floating]
) -> list[int]:
    """Of the candidates that point at one spot, the most promising."""
    rows, open_ = list[int](), np.ones(len(point_mm), dtype=bool)
    for row in np.argsort(-promise, kind="stable"):
        if open_[row] and len(rows) < OBJECTS:
            rows.append(int(row))
            away_mm = np.linalg.norm(point_mm - point_mm[row], axis=1)
            # A large false object must not swallow a small nodule beside it before either has been looked at.
            open_ &= away_mm > np.minimum(radius_mm, radius_mm[row]) + _SAME_SPOT_MM
    return rows


@torch.inference_mode()
def _run(networks: ContextNetworks, look: Callable[[Tensor], Tensor], batches: Iterable[Tensor]) -> LogOdds:
    with networks.at_best_speed():
        return torch.cat([look(batch.to(networks.device)) for batch in batches]).cpu().numpy()


def _cubes(fields: Sequence[Field], candidates: Candidates, size: int) -> Iterator[Tensor]:
    """Batches of patches: at least one, which may be empty."""
    for some in np.array_split(candidates, 1 + len(candidates) * size**3 // _VOXELS_A_BATCH):
        cubes = np.empty((len(some), size, size, size), dtype=np.float32)
        for cube, (level, *voxel) in zip(cubes, some.tolist(), strict=True):
            cube[:] = fields[level].patch(voxel, size)
        yield torch.from_numpy(cubes)
