"""Drawing batches: planted and marked nodules against the candidates that the networks find hardest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from lungmark.detect.context.candidates import COARSE_FROM_MM, Candidates, points_mm
from lungmark.detect.context.field import HU_RANGE
from lungmark.detect.context.judging import SUSPECT, evidence, judge
from lungmark.detect.context.networks import PATCH, ContextNetworks
from lungmark.detect.pretraining.degrading import rescanned, thickened
from lungmark.detect.pretraining.nodule_sets import CutOut, Picture
from lungmark.detect.pretraining.planting import Seedling, overlaid, shows
from lungmark.detect.pretraining.scans import Scan
from lungmark.detect.pretraining.warping import Floats, sampled, spin

NODULES, OTHERS, PICTURES = 16, 32, 36

_CUBE = (PATCH,) * 3
_THIN_MM = 1.5
_SPURS = 0.05


@dataclass(frozen=True)
class Batch:
    """The first `NODULES` cubes hold one; `shapes` are their offsets in radii and their log radii."""

    cubes: torch.Tensor
    shapes: torch.Tensor
    pictures: torch.Tensor
    picture_labels: torch.Tensor


class Batches:
    def __init__(
        self,
        scans: Sequence[Scan],
        cut_outs: Sequence[CutOut],
        pictures: Sequence[Picture],
        random: np.random.Generator,
    ) -> None:
        self._scans, self._cut_outs, self._pictures, self._random = scans, cut_outs, pictures, random
        self._marked = [(scan, nodule) for scan in scans for nodule in scan.truth.nodules]
        # Thin slices can be made thick but not the reverse, and a complete read has no hidden nodules.
        self._scan_shares = _shares(
            [(1 + (s.thickness_mm <= _THIN_MM)) * (1 + s.truth.complete) for s in scans]
        )
        self._cut_out_shares = _shares([1 if cut_out.solid else 2 for cut_out in cut_outs])
        self._picture_shares = _shares([1.5 if picture.is_nodule else 1 for picture in pictures])
        self._hard: dict[Scan, tuple[Candidates, Floats]] = {}

    def mine(self, networks: ContextNetworks) -> None:
        """From now on, mostly draw the candidates that these networks take for nodules."""
        for scan in self._scans:
            judged = judge(networks, scan.fields, scan.others)
            pooled, candidates = evidence(judged.log_odds), np.concatenate([judged.objects, judged.shortlist])
            # The rest of the shortlist keeps the screen from forgetting what it nearly lets through.
            by_evidence = _shares(expit(pooled / 1.5).clip(max=0.5))
            weights = np.concatenate([by_evidence, 0.7 * _shares(np.ones(len(judged.shortlist)))])
            at_mm = points_mm(scan.fields, candidates)
            weights[~scan.truth.is_clear(at_mm)] = 1e-9
            if not scan.truth.complete:
                for point_mm, size_mm in zip(
                    judged.point_mm[pooled > SUSPECT], judged.diameter_mm[pooled > SUSPECT], strict=True
                ):
                    weights[np.linalg.norm(at_mm - point_mm, axis=1) < size_mm / 2 + 4] = 1e-9
            self._hard[scan] = candidates, _shares(weights)

    def draw(self) -> Batch:
        nodules, shapes = zip(*(self._nodule() for _ in range(NODULES)), strict=True)
        cubes = torch.stack([*nodules, *(self._other() for _ in range(OTHERS))])
        count = PICTURES if self._pictures else 0
        rows = self._random.choice(len(self._pictures), count, p=self._picture_shares if count else None)
        pictures = torch.empty(count, PATCH, PATCH)
        for position, row in enumerate(rows):
            pictures[position] = self._picture(self._pictures[row])
        return Batch(
            rescanned(cubes, self._random),
            torch.tensor(np.array(shapes), dtype=torch.float32),
            rescanned(pictures, self._random),
            torch.tensor([float(self._pictures[row].is_nodule) for row in rows]),
        )

    def _nodule(self) -> tuple[torch.Tensor, Floats]:
        marked = len(self._marked)
        return (
            self._marked_nodule()
            if self._random.random() * (marked + len(self._cut_outs)) < marked
            else self._planted()
        )

    def _planted(self) -> tuple[torch.Tensor, Floats]:
        random, scan, cut_out = self._random, self._scan(), self._cut_out()
        # The collections stop at 30 mm, so some of the larger nodules are grown into masses.
        grown = cut_out.diameter_mm > 10 and random.random() < 0.2
        seedling = Seedling.of(cut_out, random, random.uniform(1.3, 2.2) if grown else 1)
        level, radius, offset = self._framing(seedling.diameter_mm)
        step_mm, point_mm = 2.0**level, scan.sites.pick(seedling.diameter_mm / 2, random)
        lung = self._cube(scan, level, scan.fields[level].geometry.to_index(point_mm), offset)[0]
        opacity = seedling.opacity(_CUBE, np.full(3, step_mm), PATCH // 2 + offset)
        # Nodule and lung are brought to one slice thickness, or the difference would give the nodule away.
        thickness_mm, phase = max(scan.thickness_mm, cut_out.thickness_mm), random.random()
        lung = thickened(lung, step_mm, scan.thickness_mm, thickness_mm, phase)
        opacity = thickened(opacity, step_mm, cut_out.thickness_mm, thickness_mm, phase)
        if not shows(lung, opacity):
            return self._planted()
        return overlaid(lung, opacity), np.append(offset / radius, np.log(radius))

    def _marked_nodule(self) -> tuple[torch.Tensor, Floats]:
        scan, nodule = self._marked[self._random.integers(len(self._marked))]
        level, radius, offset = self._framing(nodule.diameter_mm)
        cube, zoom = self._cube(scan, level, scan.fields[level].geometry.to_index(nodule.centre_mm), offset)
        return self._as_thick_as_nodules(cube, scan, level), np.append(offset / radius, np.log(radius / zoom))

    def _other(self) -> torch.Tensor:
        random, scan = self._random, self._scan()
        if self._cut_outs and random.random() < _SPURS:
            return self._spur(scan)
        if scan in self._hard and random.random() < 0.75:
            candidates, shares = self._hard[scan]
            level, *voxel = candidates[random.choice(len(candidates), p=shares)]
        else:
            level, *voxel = scan.others[random.integers(len(scan.others))]
        cube = self._cube(scan, level, np.array(voxel, dtype=float), random.normal(0, 0.5, 3))[0]
        return self._as_thick_as_nodules(cube, scan, level)

    def _spur(self, scan: Scan) -> torch.Tensor:
        """A lump of bone on a rib or the spine. Old spines have them, and a few scans show too few."""
        random, cut_out = self._random, self._cut_out()
        seedling = Seedling.of(cut_out, random, random.uniform(9, 26) / cut_out.diameter_mm)
        level, _, offset = self._framing(seedling.diameter_mm)
        lung = self._cube(
            scan, level, scan.fields[level].geometry.to_index(scan.sites.by_bone(random)), offset
        )[0]
        opacity = seedling.opacity(_CUBE, np.full(3, 2.0**level), PATCH // 2 + offset)
        bony = overlaid(lung, (opacity / opacity.max() * 1.2).clamp(max=1), random.uniform(330, 700))
        return self._as_thick_as_nodules(bony.clamp(*HU_RANGE), scan, level)

    def _picture(self, picture: Picture) -> torch.Tensor:
        matrix = spin(self._random)[1:, 1:] * np.exp(self._random.uniform(-0.25, 0.12)) / picture.spacing_mm
        return sampled(
            picture.hu, picture.centre + self._random.normal(0, 0.9, 2), matrix, _CUBE[1:], "reflection"
        )

    def _framing(self, diameter_mm: float) -> tuple[int, float, Floats]:
        """The level that would find a nodule, its radius there, and how far off a candidate would be."""
        level = int(diameter_mm * np.exp(self._random.normal(0, 0.2)) > COARSE_FROM_MM)
        radius = diameter_mm / 2 ** (level + 1)
        return level, radius, self._random.normal(0, 0.35 + 0.17 * radius, 3)

    def _cube(self, scan: Scan, level: int, voxel: Floats, offset: Floats) -> tuple[torch.Tensor, float]:
        """The field around a voxel, which ends up `offset` from the cube's middle; and the voxels a step."""
        freely = scan.thickness_mm <= _THIN_MM and self._random.random() < 0.4
        zoom = np.exp(self._random.uniform(-0.25, 0.15))
        matrix = zoom * spin(self._random, freely=freely)
        return sampled(scan.fields[level].hu, voxel - matrix @ offset, matrix, _CUBE), zoom

    def _as_thick_as_nodules(self, cube: torch.Tensor, scan: Scan, level: int) -> torch.Tensor:
        thickness_mm = self._cut_out().thickness_mm if self._cut_outs else self._random.choice([1, 2.5])
        return thickened(cube, 2.0**level, scan.thickness_mm, thickness_mm, self._random.random())

    def _scan(self) -> Scan:
        return self._scans[self._random.choice(len(self._scans), p=self._scan_shares)]

    def _cut_out(self) -> CutOut:
        return self._cut_outs[self._random.choice(len(self._cut_outs), p=self._cut_out_shares)]


def _shares(weights: Sequence[float] | NDArray[np.floating]) -> Floats:
    shares = np.array(weights, dtype=np.float64)
    return shares / (shares.sum() or 1)
