"""Planting real nodules in real lungs.

Collections of nodules are cut too tight to show a 3D network what lies above and below them, and whole scans
with marks are few. A nodule planted in another patient's lung has both a real shape and real surroundings.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import ndimage

from lungmark.detect.context.field import Field
from lungmark.detect.pretraining.nodule_sets import TISSUE_HU, CutOut
from lungmark.detect.pretraining.warping import Floats, sampled, spin
from lungmark.imaging.geometry import Geometry
from lungmark.imaging.sphere import Sphere
from lungmark.imaging.volume import Volume

_SITES = 20_000
_APART_MM = 25
_LAYERS_A_SLICE = 3
_MASK_MARGIN_MM = 2
_BONE_FROM_HU = 250
_LEAST_SHOWING = 0.4


@dataclass(frozen=True, eq=False)
class Sites:
    """Points (x, y, z) in aerated lung, and how far each is from the pleura, anything solid, and bone."""

    point_mm: Floats
    wall_mm: Floats
    solid_mm: Floats
    bone_mm: Floats

    @classmethod
    def of(cls, coarse: Field, random: np.random.Generator) -> Self:
        air = coarse.lungs & (coarse.hu < -600)
        voxels = random.choice(np.argwhere(air), _SITES)
        wall_mm, solid_mm, bone_mm = (
            np.asarray(ndimage.distance_transform_edt(mask, sampling=coarse.geometry.spacing_mm))[
                tuple(voxels.T)
            ]
            for mask in (coarse.lungs, air, coarse.hu < _BONE_FROM_HU)
        )
        return cls(coarse.geometry.to_patient(voxels), wall_mm - _MASK_MARGIN_MM, solid_mm, bone_mm)

    def pick(self, radius_mm: float, random: np.random.Generator) -> Floats:
        """Free in the lung, on the pleura or against a vessel, about as often as nodules are."""
        rows = random.integers(len(self.point_mm), size=300)
        on_wall, on_vessel = self.wall_mm[rows] < radius_mm + 1.5, self.solid_mm[rows] < radius_mm + 0.5
        suits = [~on_wall, on_wall & (self.wall_mm[rows] > 0.3 * radius_mm), ~on_wall & on_vessel]
        point_mm: Floats = self.point_mm[rows[np.argmax(suits[random.choice(3, p=[0.5, 0.35, 0.15])])]]
        return point_mm + random.uniform(-1, 1, 3)

    def by_bone(self, random: np.random.Generator) -> Floats:
        rows = random.integers(len(self.point_mm), size=100)
        point_mm: Floats = self.point_mm[rows[np.argmin(self.bone_mm[rows])]]
        return point_mm


@dataclass(frozen=True, eq=False)
class Seedling:
    """A cut-out, turned, scaled and faded. `turn` takes millimetres (z, y, x) here to the original's."""

    cut_out: CutOut
    turn: Floats
    diameter_mm: float
    density: float

    @classmethod
    def of(cls, cut_out: CutOut, random: np.random.Generator, scale: float = 1) -> Self:
        scale *= max(np.exp(random.uniform(-0.2, 0.25)), 3.8 / cut_out.diameter_mm)
        diameter_mm = scale * cut_out.diameter_mm
        # Few nodules in the collections are non-solid, so some solid ones are faded to stand in.
        fades = cut_out.solid and diameter_mm > 6 and random.random() < 0.15
        density = random.uniform(0.18, 0.55) if fades else random.uniform(0.88, 1.05)
        turn = spin(random, freely=cut_out.thickness_mm <= 1.25 and random.random() < 0.5)
        return cls(cut_out, turn * np.exp(random.uniform(-0.1, 0.1, 3)) / scale, diameter_mm, density)

    def opacity(self, shape: tuple[int, ...], spacing_mm: Floats, centre: Floats) -> torch.Tensor:
        """On a grid of this shape and spacing, with the nodule's middle at voxel `centre`."""
        matrix = self.turn * spacing_mm / self.cut_out.spacing_mm[:, None]
        middle = self.cut_out.centre + matrix @ (np.floor_divide(shape, 2) - centre)
        return self.density * sampled(self.cut_out.opacity, middle, matrix, shape, beyond="zeros")


def shows(hu: torch.Tensor, opacity: torch.Tensor) -> bool:
    """Whether enough of a nodule would lie in air. One that is buried in the wall teaches nothing."""
    weights = opacity.clamp(min=0)
    return bool((weights * (hu < -500)).sum() >= _LEAST_SHOWING * weights.sum())


def overlaid(hu: torch.Tensor, opacity: torch.Tensor, tissue_hu: float = TISSUE_HU) -> torch.Tensor:
    """Tissue takes the place of a share of the air. What is solid already stays, so there is no seam."""
    return hu + opacity * (tissue_hu - hu).clamp(min=0)


def planted(
    volume: Volume, sites: Sites, cut_outs: Sequence[CutOut], random: np.random.Generator
) -> tuple[Volume, list[Sphere]]:
    """A copy of a scan with those of the nodules in it that find room."""
    hu, marks = volume.hu.copy(), list[Sphere]()
    for cut_out in cut_outs:
        seedling = Seedling.of(cut_out, random)
        x, y, z = point_mm = sites.pick(seedling.diameter_mm / 2, random).tolist()
        place = Sphere((x, y, z), seedling.diameter_mm)
        has_room = all(math.dist(point_mm, mark.centre_mm) > _APART_MM for mark in marks)
        if has_room and _plant(hu, volume.geometry, seedling, place):
            marks.append(place)
    return Volume(hu, volume.geometry), marks


def _plant(hu: np.ndarray, geometry: Geometry, seedling: Seedling, place: Sphere) -> bool:
    centre, spacing_mm = geometry.to_index(place.centre_mm), np.array(geometry.spacing_mm)
    reach = (place.diameter_mm + 4) / spacing_mm
    start = np.maximum(np.floor(centre - reach), 0).astype(int)
    box = hu[tuple(map(slice, start, np.ceil(centre + reach).astype(int)))]
    # A slice averages what lies within its thickness.
    finer = np.array([_LAYERS_A_SLICE, 1, 1])
    shape = (len(box) * _LAYERS_A_SLICE, *box.shape[1:])
    opacity = seedling.opacity(shape, spacing_mm / finer, (centre - start + 0.5) * finer - 0.5)
    per_slice = torch.unflatten(opacity, 0, (-1, _LAYERS_A_SLICE)).mean(dim=1)
    lung = torch.from_numpy(box.astype(np.float32))
    if is_seen := shows(lung, per_slice):
        box[:] = overlaid(lung, per_slice).numpy()
    return is_seen
