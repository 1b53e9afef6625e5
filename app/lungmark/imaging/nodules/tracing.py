"""From one click to a nodule's outline.

The nodule is what is denser than lung within the convex hull of its free surface. The hull cuts across
vessels and along the chest wall. The search moves to the hull's middle until it rests, which makes it forget
where the click was.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from lungmark.imaging.nodules.outline import Outline
from lungmark.imaging.nodules.rays import REACH_MM, STEPS_MM, Floats, Rays
from lungmark.imaging.volume import Pixels, Volume

MOST_LUNG_HU = -500

_MAX_MOVES = 16
_LEAST_CONTRAST_HU = 40
_LEAST_FREE_RAYS = 30
_CLICK_MISSES_BY_MM = 4
# How far from lung towards the core an edge lies: a share of the way, but at most so many HU.
_SURFACE, _VISIBLE_EDGE, _HALO = (0.4, 300), (0.25, 220), (0.4, 130)
# Blur alone never puts the faintest of those this far outside the densest; ground glass does.
_HALO_MM = 1.3
_DENSE = 0.6


@dataclass(frozen=True)
class _Guess:
    """Rounded, so that searches which come close to each other go on as one."""

    centre: tuple[float, ...]
    core_hu: float
    radius_mm: float


@dataclass(frozen=True)
class _Body:
    hull: "scipy.spatial.ConvexHull"
    visible_hu: float
    dense_hu: float
    guess: _Guess


def trace(pixels: Pixels, point_mm: ArrayLike) -> Outline | None:
    """The outline of the nodule at a point (x, y, z), or None if nothing stands out from the lung there."""
    near = pixels.crop(pixels.geometry.box_around(point_mm, REACH_MM))
    spacing_mm = np.array(near.geometry.spacing_mm)
    click = near.geometry.to_index(point_mm) * spacing_mm
    body = _settle(Rays(smoothed(near, (0.5, 0.5, 0.5)), spacing_mm), click)
    if body is None or _beyond(body.hull, click) > _CLICK_MISSES_BY_MM:
        return None

    part = near.crop(near.geometry.box_around(near.geometry.to_patient(body.hull.points / spacing_mm), 4))
    beyond_mm = _beyond(body.hull, near.geometry.to_index(part.geometry.centres_mm()) * spacing_mm)
    hu = smoothed(part, (0, 0.4, 0.4))
    # Just past the hull, what is faint is the nodule's blur, and what is dense is something else.
    blur = (beyond_mm < 0.4 + 0.05 * body.guess.radius_mm) & (hu < body.dense_hu)
    mask = ((hu > body.visible_hu) & (blur | (beyond_mm < 0.1))) | (beyond_mm < -1)
    pieces, _ = scipy.ndimage.label(mask)
    return Outline.trimmed(mask & (pieces == np.bincount(pieces[mask], minlength=1).argmax()), part.geometry)


def smoothed(volume: Volume, sigma_mm: tuple[float, float, float]) -> NDArray[np.float32]:
    """With bone and contrast taken as soft tissue, or they would bleed into the lung."""
    hu = np.clip(volume.hu, -1200, 150).astype(np.float32)
    return scipy.ndimage.gaussian_filter(
        hu, np.divide(sigma_mm, volume.geometry.spacing_mm).tolist(), truncate=2.5
    )


def _settle(rays: Rays, click: Floats) -> _Body | None:
    guess = _Guess(tuple(click), float(np.percentile(rays.cast(click)[:, STEPS_MM < 1.5], 75)), 8)
    bodies: dict[_Guess, _Body] = {}
    while guess not in bodies and len(bodies) < _MAX_MOVES:
        if (body := _look(rays, guess)) is None:
            break
        bodies[guess], guess = body, body.guess
    # Where it goes round in a circle, the same member is chosen wherever the circle was entered.
    circle = list(bodies.values())[list(bodies).index(guess) if guess in bodies else -1 :]
    return max(circle, key=lambda body: body.hull.volume, default=None)


def _look(rays: Rays, guess: _Guess) -> _Body | None:
    centre = np.array(guess.centre)
    hu = rays.cast(centre)
    aerated = hu < min(MOST_LUNG_HU, guess.core_hu - 30)
    around = aerated & (abs(STEPS_MM - guess.radius_mm - 5) < 5)
    if not aerated.any():
        return None
    lung_hu = float(np.median(hu[around if around.sum() > 20 else aerated]))
    surface, halo = (
        rays.surface(centre, hu, _edge_hu(lung_hu, guess.core_hu, *edge)) for edge in (_SURFACE, _HALO)
    )
    if len(surface) < _LEAST_FREE_RAYS or guess.core_hu - lung_hu < _LEAST_CONTRAST_HU:
        return None
    has_halo = len(halo) >= _LEAST_FREE_RAYS and _radius(halo - centre) > _radius(surface - centre) + _HALO_MM
    surface, visible = (halo, _HALO) if has_halo else (surface, _VISIBLE_EDGE)
    try:
        hull = scipy.spatial.ConvexHull(surface)
    except scipy.spatial.QhullError:
        return None
    middle = _centroid(hull)
    core_hu = np.percentile(rays.hu_at(middle + np.multiply.outer([0.2, 0.4, 0.6], surface - middle)), 60)
    better = _Guess(tuple(np.rint(middle * 2) / 2), round(core_hu, -1), round(_radius(surface - middle)))
    return _Body(hull, _edge_hu(lung_hu, core_hu, *visible), lung_hu + _DENSE * (core_hu - lung_hu), better)


def _radius(offsets: Floats) -> float:
    return float(np.median(np.linalg.norm(offsets, axis=1)))


def _edge_hu(lung_hu: float, core_hu: float, share: float, most_hu: float) -> float:
    return lung_hu + min(share * (core_hu - lung_hu), most_hu)


def _centroid(hull: "scipy.spatial.ConvexHull") -> Floats:
    apex = hull.points.mean(axis=0)
    tetrahedra = hull.points[hull.simplices] - apex
    return np.array(
        apex + np.average(tetrahedra.sum(axis=1) / 4, axis=0, weights=abs(np.linalg.det(tetrahedra)))
    )


def _beyond(hull: "scipy.spatial.ConvexHull", points: Floats) -> NDArray[np.float32]:
    """How far points lie past the hull's faces; less than 0 inside."""
    faces, rows = hull.equations.astype(np.float32), points.reshape(-1, 3).astype(np.float32)
    batches = np.split(rows, range(4096, len(rows), 4096))
    farthest = [(batch @ faces[:, :3].T + faces[:, 3]).max(axis=1) for batch in batches]
    return np.concatenate(farthest).reshape(points.shape[:-1])
