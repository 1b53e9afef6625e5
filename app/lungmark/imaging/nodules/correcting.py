"""A reader's corrections to an outline. Each gives None if nothing is left of it."""

from itertools import pairwise

import numpy as np
import scipy
from numpy.typing import ArrayLike

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.nodules.axes import THIN_MM
from lungmark.imaging.nodules.outline import Outline
from lungmark.imaging.sphere import Sphere


def ball(sphere: Sphere, grid: Geometry) -> Outline | None:
    radius_mm = sphere.diameter_mm / 2
    near = grid.cropped(grid.box_around(sphere.centre_mm, radius_mm))
    away_mm = np.linalg.norm(near.centres_mm() - sphere.centre_mm, axis=-1)
    return Outline.trimmed(away_mm <= max(radius_mm, away_mm.min()), near)


def resized(outline: Outline, grid: Geometry, *, grow: bool) -> Outline | None:
    """By about a pixel all round, and by a slice too where slices are thin."""
    step_mm = 1.01 * max(grid.spacing_mm[0 if grid.spacing_mm[0] <= THIN_MM else 1 :])
    near = grid.cropped(grid.box_around(outline.corners_mm, step_mm))
    mask = outline.on(near)
    turned = scipy.ndimage.distance_transform_edt(mask != grow, near.spacing_mm) <= step_mm
    return Outline.trimmed(turned if grow else ~turned, near)


def painted(
    outline: Outline, grid: Geometry, path_mm: ArrayLike, across: int, radius_mm: float, *, erase: bool
) -> Outline | None:
    """With a round brush along points (x, y, z), in the one section across that patient axis."""
    path = np.array(path_mm, dtype=np.float64)
    touched = outline.corners_mm if erase else np.vstack([outline.corners_mm, path])
    near = grid.cropped(grid.box_around(touched, radius_mm))
    mask, axis = outline.on(near), 2 - across
    index = round(near.to_index(path[0])[axis])
    if 0 <= index < near.shape[axis]:
        section = tuple(slice(index, index + 1) if each == axis else slice(None) for each in range(3))
        centres = np.delete(near.cropped(section).centres_mm(), across, axis=-1)
        for start, end in pairwise(np.delete(np.vstack([path[:1], path]), across, axis=1)):
            along = np.clip((centres - start) @ (end - start) / max(np.sum((end - start) ** 2), 1e-9), 0, 1)
            away_mm = np.linalg.norm(centres - start - along[..., None] * (end - start), axis=-1)
            mask[section][away_mm <= radius_mm] = not erase
    return Outline.trimmed(mask, near)
