"""A scan as it might come out another day, under a deformation that is known."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.registration import Alignment
from lungmark.imaging.volume import AIR_HU, Volume

MOST_MM = 30


@dataclass(frozen=True, eq=False)
class Breath(Alignment):
    """Its grid is the later scan's whole extent."""

    @classmethod
    def random(cls, geometry, lungs, random):
        """Mostly the diaphragm's, and up to 30 mm within the lungs, beside a move of the table."""
        table_mm = random.uniform((-30, -60, -500), (30, 60, 500))
        shape = np.ceil(np.multiply(geometry.shape, geometry.spacing_mm) / 8).astype(int) + 1
        grid = Geometry(tuple(shape), (8, 8, 8), tuple(geometry.origin_mm - table_mm))
        index = np.moveaxis(geometry.to_index(grid.centres_mm() + table_mm), -1, 0)
        inside = ndimage.map_coordinates(lungs, index, order=0)
        heights = np.flatnonzero(inside.any(axis=(1, 2)))
        shift = ndimage.gaussian_filter(random.standard_normal((*shape, 3)), (7, 7, 7, 0), mode="wrap")
        shift *= 0.12 / shift.std()
        lowness = np.clip((heights[-1] - np.arange(shape[0])) / np.ptp(heights), 0, 1)
        shift[..., 2] += random.choice([-1, 1]) * lowness[:, None, None] ** 1.5
        shift *= MOST_MM / np.linalg.norm(shift[inside], axis=-1).max()
        return cls(grid, (shift + table_mm).astype(np.float32), 1)

    def rescan(self, scan, slices_as_one=1, zoom=0.92):
        old, (dz, dy, dx) = scan.geometry, scan.geometry.spacing_mm
        rim_mm = (1 - zoom) / 2 * np.array([dx * old.shape[2], dy * old.shape[1], 0])
        thin = Geometry(old.shape, (dz, zoom * dy, zoom * dx), tuple(self.grid.origin_mm + rim_mm))
        source, plane_mm = np.maximum(scan.hu, AIR_HU), thin.cropped(np.s_[:1, :, :]).centres_mm()[0]
        hu = np.empty(old.shape, np.int16)
        for z in range(len(hu)):
            index = old.to_index(self.to_prior(plane_mm + np.array([0, 0, z * dz])))
            hu[z] = ndimage.map_coordinates(source, np.moveaxis(index, -1, 0), order=1, mode="nearest")
        hu = (
            hu[: len(hu) // slices_as_one * slices_as_one]
            .reshape(-1, slices_as_one, *hu.shape[1:])
            .mean(axis=1, dtype=np.float32)
        )
        origin_mm = tuple(thin.to_patient(((slices_as_one - 1) / 2, 0, 0)).round(3).tolist())
        return Volume(
            hu.astype(np.int16), Geometry(hu.shape, (slices_as_one * dz, *thin.spacing_mm[1:]), origin_mm)
        )
