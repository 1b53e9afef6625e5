"""Teaching the plane network how a site's scanners show nodules and normal lung."""

from collections.abc import Callable, Sequence
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch.nn import functional

from lungmark.detect.context.field import HU_RANGE
from lungmark.detect.context.judging import Planes
from lungmark.detect.context.networks import PATCH, ContextNetworks
from lungmark.detect.pretraining.warping import sampled, spin

STEPS = 120

_NODULES, _OTHERS = 16, 32
_RATE = 1e-4
_WARM_UP = 10


def fine_tuned(
    networks: ContextNetworks,
    nodules: Planes,
    others: Planes,
    evidence: NDArray[np.float32],
    random: np.random.Generator,
    on_step: Callable[[int], None],
) -> ContextNetworks:
    """A copy in which only `flat` differs. Others with more `evidence` are drawn more often."""
    # Batch normalisation keeps the statistics of pretraining.
    tuned = deepcopy(networks).eval()
    optimiser = torch.optim.Adam(tuned.flat.parameters(), fused=True)
    weights = expit(evidence.astype(np.float64) / 3).clip(max=0.5)
    labels = (torch.arange(_NODULES + _OTHERS, device=tuned.device) < _NODULES).float()
    for step in range(STEPS):
        on_step(step)
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / _WARM_UP, 1, 1.5 * (1 - step / STEPS))
        drawn = [
            *random.choice(nodules, _NODULES),
            *random.choice(others, _OTHERS, p=weights / weights.sum()),
        ]
        pictures = torch.stack([_varied(planes, random) for planes in drawn])
        with tuned.at_best_speed():
            loss = functional.binary_cross_entropy_with_logits(tuned.flat(pictures.to(tuned.device)), labels)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return tuned


def averaged(versions: Sequence[ContextNetworks]) -> ContextNetworks:
    """Their mean weights work, because all of them are a short way from one start."""
    mean = deepcopy(versions[0])
    for name, weight in mean.flat.named_parameters():
        weight.data = torch.stack([each.flat.get_parameter(name).data for each in versions]).mean(dim=0)
    return mean


def _varied(planes: Planes, random: np.random.Generator) -> torch.Tensor:
    """One of an object's planes. Only the axial one may turn, since slices lie across the others."""
    axis = random.choice(3, p=[0.5, 0.25, 0.25])
    turn = np.diag(random.choice([-1.0, 1.0], 2)) if axis else spin(random)[1:, 1:]
    centre, zoom = PATCH // 2 + random.normal(0, 0.6, 2), np.exp(random.uniform(-0.2, 0.2))
    plane = sampled(
        planes[axis].astype(np.float32), centre, zoom * turn, (PATCH, PATCH), "reflection", "bicubic"
    )
    return (plane * random.uniform(0.94, 1.06) + random.normal(0, 20)).clamp(*HU_RANGE)
