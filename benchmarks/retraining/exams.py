"""Simulated exams: real lungs, with real nodules planted in them, as a site's scanner would show them."""

import gzip
import pickle
from dataclasses import dataclass, replace

import numpy as np

from lungmark.detect.context.field import HU_RANGE, fields_of
from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.pretraining.planting import Sites, planted
from lungmark.detect.pretraining.scans import Truth
from lungmark.imaging.geometry import Geometry
from lungmark.imaging.lungs import segment_lungs
from lungmark.imaging.sphere import Sphere
from lungmark.imaging.volume import Volume

# The starter's head learnt from the validation patients. Figures are reported on the test patients alone.
PATIENTS = {
    "validation": ["LIDC-IDRI-0293", "LIDC-IDRI-0306", "QIN-LSC-0014"],
    "test": ["LIDC-IDRI-0001", "LIDC-IDRI-0003", "LIDC-IDRI-0028", "LIDC-IDRI-0295", "LIDC-IDRI-0350"],
}
EXAMS_A_CHEST = 12

_NODULES_AN_EXAM = 30
_HU_A_GREY = np.float32(5.5)


@dataclass(frozen=True, eq=False)
class Exam:
    """It holds many nodules, to save time. A simulated patient gets only some of them.

    `greys` are the objects' planes in one byte a pixel, which halves the files.
    """

    geometry: Geometry
    blocks: LungBlocks
    greys: np.ndarray
    nodules: list[Sphere]
    is_normal: np.ndarray

    def planes(self):
        return (self.greys * _HU_A_GREY + HU_RANGE[0]).astype(np.float16)


class Chest:
    """One real scan, and the nodules that are planted in no other. What it holds itself is left out."""

    def __init__(self, volume, known, cut_outs):
        lungs = segment_lungs(volume)
        corners = np.array(
            [np.argwhere(lungs[::2, ::4, ::4]).min(0), np.argwhere(lungs[::2, ::4, ::4]).max(0)]
        )
        box = volume.geometry.box_around(volume.geometry.to_patient(corners * (2, 4, 4)), 25)
        self.volume, self.lungs = Volume(volume.hu[box].clip(-1100), volume.geometry.cropped(box)), lungs[box]
        self.sites = Sites.of(fields_of(self.volume, self.lungs)[1], np.random.default_rng(0))
        self.known, self.cut_outs = known, cut_outs

    def exam(self, scanner, describer, random):
        """Up to an eighth larger or smaller, and perhaps mirrored, so that no two have the same lungs."""
        some = [self.cut_outs[row] for row in random.permutation(len(self.cut_outs))[:_NODULES_AN_EXAM]]
        volume, nodules = planted(self.volume, self.sites, some, random)
        volume = scanner(volume, random)
        grid, scale, side = volume.geometry, np.exp(random.uniform(-0.12, 0.12)), random.choice([-1, 1])
        slices = np.abs(grid.slice_z_mm()[:, None] - self.volume.geometry.slice_z_mm()).argmin(axis=1)
        geometry = replace(grid, spacing_mm=tuple(scale * np.array(grid.spacing_mm)))

        def moved(sphere):
            z, y, x = grid.to_index(sphere.centre_mm)
            centre_mm = geometry.to_patient((z, y, x if side > 0 else grid.shape[2] - 1 - x))
            return Sphere(tuple(centre_mm.tolist()), scale * sphere.diameter_mm)

        hu, lungs = (np.ascontiguousarray(each[..., ::side]) for each in (volume.hu, self.lungs[slices]))
        blocks, planes = describer.with_planes(Volume(hu, geometry), lungs)
        greys = np.rint((planes.astype(np.float32) - HU_RANGE[0]) / _HU_A_GREY).astype(np.uint8)
        truth = Truth([*map(moved, nodules)], [*map(moved, self.known)], complete=True)
        return Exam(geometry, blocks, greys, truth.nodules, truth.is_clear(blocks.point_mm))


def read_exams(folder):
    """One site's, by the patient whose lungs they show."""
    return {path.name: pickle.loads(gzip.decompress(path.read_bytes())) for path in sorted(folder.iterdir())}
