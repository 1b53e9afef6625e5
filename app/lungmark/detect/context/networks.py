"""The three networks that look at a candidate's surroundings. They take HU, and give log-odds first."""

from copy import deepcopy
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from lungmark.detect.context.resnet import PlaneResNet, scaled

PATCH = 32
SCREEN_PATCH = 16


class _CubeNetwork(nn.Module):
    """Convolutions, given as (channels, stride), and then two dense layers."""

    def __init__(self, size: int, layers: list[tuple[int, int]], outputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for (before, _), (channels, stride) in pairwise([(1, 1), *layers]):
            self.layers.append(nn.Conv3d(before, channels, 4 if before == 1 else 3, stride, 1, bias=False))
            self.layers.append(nn.BatchNorm3d(channels)).append(nn.ReLU(inplace=True))
            size //= stride
        self.layers.extend([nn.Flatten(), nn.Dropout(0.2), nn.Linear(layers[-1][0] * size**3, 64)])
        self.layers.extend([nn.BatchNorm1d(64), nn.ReLU(), nn.Linear(64, outputs)])
        self.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def forward(self, hu: Tensor) -> Tensor:
        outputs: Tensor = self.layers(scaled(hu).contiguous(memory_format=torch.channels_last_3d))
        return outputs.float()

    def fused(self) -> Self:
        """A copy for inference alone, with each batch normalisation folded into its convolution."""
        twin = deepcopy(self).eval()
        for index, (before, layer) in enumerate(pairwise(twin.layers)):
            if isinstance(before, nn.Conv3d) and isinstance(layer, nn.BatchNorm3d):
                twin.layers[index], twin.layers[index + 1] = fuse_conv_bn_eval(before, layer), nn.Identity()
        return twin


class ContextNetworks(nn.Module):
    """Each makes its own kind of error, which is why they are kept apart.

    `screen` is cheap enough for every candidate. `solid` sees the whole cube, and after its log-odds gives
    the nodule's offset (z, y, x) in radii and the logarithm of its radius in voxels. `flat` sees one plane,
    and so can learn from photographs, and from collections of real nodules that have no depth.
    """

    def __init__(self) -> None:
        super().__init__()
        self.screen = _CubeNetwork(SCREEN_PATCH, [(16, 2), (32, 2), (48, 2)], outputs=1)
        self.solid = _CubeNetwork(PATCH, [(16, 2), (16, 1), (48, 2), (48, 1), (64, 2), (64, 1)], outputs=5)
        self.flat = PlaneResNet()

    @property
    def device(self) -> torch.device:
        return self.flat.conv1.weight.device

    def at_best_speed(self) -> torch.autocast:
        """In bfloat16 where the hardware has it. Elsewhere it is emulated, and far slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = torch.cpu.get_capabilities().get("avx512_bf16")
        return torch.autocast(self.device.type, torch.bfloat16, enabled=bool(native))


def middle(cubes: Tensor) -> Tensor:
    """What `screen` sees of whole cubes."""
    core = slice((PATCH - SCREEN_PATCH) // 2, (PATCH + SCREEN_PATCH) // 2)
    return cubes[:, core, core, core]


def planes(cubes: Tensor) -> Tensor:
    """The axial, coronal and sagittal planes through the candidates: (n, 3, 32, 32)."""
    return torch.stack([cubes.select(axis, PATCH // 2) for axis in (1, 2, 3)], dim=1)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
