"""From a volume to the `context` profile's blocks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from lungmark.detect.context.candidates import COARSE_FROM_MM, find_candidates
from lungmark.detect.context.field import fields_of
from lungmark.detect.context.judging import (
    LogOdds,
    Planes,
    evidence,
    judge,
    judge_planes,
    look_closely,
    nearest_voxels,
)
from lungmark.detect.context.networks import PATCH, ContextNetworks, best_device
from lungmark.detect.lung_blocks import EVIDENCE, FEATURES, LungBlocks
from lungmark.detect.profiles import Profile
from lungmark.imaging.blocks import BLOCK_PX, tile
from lungmark.imaging.sphere import Sphere
from lungmark.imaging.texture import texture_features
from lungmark.imaging.volume import AIR_HU, Volume

_CUBE = FEATURES[Profile.CONTEXT].index("cube")


class Describer:
    def __init__(self, networks: ContextNetworks) -> None:
        self.networks = networks.to(best_device()).eval()

    def to_bytes(self) -> bytes:
        """At half precision, which halves the file and is still finer than the arithmetic."""
        weights = {
            name: each for name, each in self.networks.state_dict().items() if each.is_floating_point()
        }
        return safetensors.torch.save({name: each.half().contiguous() for name, each in weights.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        networks = ContextNetworks()
        networks.load_state_dict(safetensors.torch.load(data))
        return cls(networks)

    def __call__(self, volume: Volume, lungs: NDArray[np.bool_]) -> LungBlocks:
        """A row for each of the likeliest objects, in the block that holds its centre."""
        return self.with_planes(volume, lungs)[0]

    def with_planes(self, volume: Volume, lungs: NDArray[np.bool_]) -> tuple[LungBlocks, Planes]:
        fields, geometry = fields_of(volume, lungs), volume.geometry
        judged = judge(self.networks, fields, find_candidates(fields))
        voxels = geometry.to_index(judged.point_mm).clip(0, np.subtract(geometry.shape, 1))
        index = np.rint(voxels).astype(int) // (1, BLOCK_PX, BLOCK_PX)
        blocks_hu = np.array([tile(volume.hu[z], AIR_HU)[y, x] for z, y, x in index], dtype=np.int16)
        features = context_features(blocks_hu, judged.log_odds, judged.diameter_mm)
        return LungBlocks.of(index, features, geometry.to_patient(voxels), judged.diameter_mm), judged.planes

    def searches_like(self, other: Self) -> bool:
        """Whether they find the same objects, as a fine-tuned model and its starter do."""
        mine, others = self.networks.state_dict(), other.networks.state_dict()
        return all(torch.equal(mine[name], others[name]) for name in mine if not name.startswith("flat."))

    def again(self, blocks: LungBlocks, planes: Planes) -> LungBlocks:
        """As these networks would describe the scan, if they search like those that did."""
        features = blocks.features.copy()
        features[:, _CUBE + 1 : _CUBE + 4] = judge_planes(self.networks, planes)
        features[:, EVIDENCE] = evidence(features[:, _CUBE : _CUBE + 4])
        return replace(blocks, features=features)

    def features_of(
        self, finding: Sphere, volumes: Sequence[Volume], blocks_hu: NDArray[np.int16]
    ) -> NDArray[np.float64]:
        """A row for each of some versions of one finding's surroundings and block."""
        level, cubes = np.array([finding.diameter_mm > COARSE_FROM_MM], dtype=np.int32), []
        for volume in volumes:
            fields = fields_of(volume, np.ones(volume.hu.shape, dtype=bool))
            ((_, *voxel),) = nearest_voxels(fields, np.array([finding.centre_mm]), level).tolist()
            cubes.append(fields[level[0]].patch(voxel, PATCH).copy())
        log_odds = look_closely(self.networks, torch.split(torch.from_numpy(np.array(cubes)), 32))
        return context_features(blocks_hu, log_odds, np.full(len(cubes), finding.diameter_mm))


def context_features(
    blocks_hu: NDArray[np.int16], log_odds: LogOdds, diameter_mm: NDArray[np.float64]
) -> NDArray[np.float64]:
    """In the order of `FEATURES`."""
    return np.column_stack([texture_features(blocks_hu), evidence(log_odds), log_odds, np.log(diameter_mm)])
