"""Deformable registration of the lungs: a shift of the whole, a search for each cell, then small steps.

Displacements here are (zyx, z, y, x), in millimetres, on the cells of the current scan.
"""

from itertools import product

import numpy as np
import scipy

from lungmark.imaging.registration.alignment import Alignment
from lungmark.imaging.registration.pyramid import CELL, Floats, Level, coarser_grid, pooled, stretched
from lungmark.imaging.threads import for_each
from lungmark.imaging.volume import Volume

# By how much the finest voxels are pooled, and how many of the pooled ones are searched or steps are taken.
_SEARCHES = ((3, 4), (2, 2))
_DESCENTS = ((2, 4), (1, 2))
_COUPLINGS = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)
_STIFFNESS, _USUAL_MISFIT = 0.002, 0.7
_LEAST_OVERLAP = 0.4


class NoCommonLungs(ValueError):
    pass


def register(prior: Volume, current: Volume) -> Alignment:
    moving, fixed = for_each((prior, current), Level.finest)
    if moving is None or fixed is None:
        raise NoCommonLungs("One of the scans shows no lungs.")
    cells = coarser_grid(fixed.geometry, CELL)
    shift = (
        np.zeros((3, *cells.shape), np.float32)
        + _whole_shift(moving.coarser(3), fixed.coarser(3))[:, None, None, None]
    )
    pairs = {
        factor: _Pair(moving.coarser(factor), fixed.coarser(factor), CELL // factor) for factor in (1, 2, 3)
    }
    for factor, reach in _SEARCHES:
        shift = shift + pairs[factor].best_moves(shift, reach)
    for factor, steps in _DESCENTS:
        for _ in range(steps):
            shift = pairs[factor].descend(shift)
    return Alignment(cells, np.moveaxis(shift[::-1], 0, -1), pairs[2].agreement(shift))


def _whole_shift(moving: Level, fixed: Level) -> Floats:
    """The one under which the lungs overlap best, counting only what both scans cover."""

    def over_shifts(of_moving: Floats, of_fixed: Floats) -> Floats:
        return np.asarray(scipy.signal.correlate(of_moving, of_fixed, method="fft"))

    both = over_shifts(moving.lungs, fixed.lungs)
    slices = [level.scanned.max(axis=(1, 2)) for level in (moving, fixed)]
    areas = [level.lungs.sum(axis=(1, 2)) for level in (moving, fixed)]
    either = over_shifts(areas[0], slices[1]) + over_shifts(slices[0], areas[1])
    dice = 2 * both / np.maximum(either, 1)[:, None, None]
    dice[both < _LEAST_OVERLAP * both.max()] = 0
    steps = np.subtract(np.unravel_index(dice.argmax(), dice.shape), fixed.lungs.shape) + 1
    origins_mm = np.subtract(moving.geometry.origin_mm, fixed.geometry.origin_mm)[::-1]
    return np.asarray(origins_mm + steps * fixed.geometry.spacing_mm[0], np.float32)


class _Pair:
    """Both scans at one size of voxel, of which `per_cell` make the side of a cell."""

    def __init__(self, moving: Level, fixed: Level, per_cell: int) -> None:
        self._moving, self._fixed, self._per_cell = moving, fixed, per_cell
        self._step_mm = np.float32(fixed.geometry.spacing_mm[0])
        self._structures, self._weights = (moving.structure(), fixed.structure()), fixed.weights()
        self._structures[0][moving.scanned < 0.99] = np.nan
        first = moving.geometry.to_index(fixed.geometry.origin_mm).astype(np.float32)
        self._places = np.indices(fixed.hu.shape, np.float32) + first[:, None, None, None]

    def best_moves(self, shift: Floats, reach: int) -> Floats:
        """Each cell tries every move, and is drawn ever more strongly to what its neighbours chose."""
        structure, lungs = self._warped(shift, self._structures[0]), self._warped(shift, self._moving.lungs)
        padded = [np.pad(each, reach, constant_values=np.nan) for each in (structure, lungs)]
        moves = np.array([*product(range(-reach, reach + 1), repeat=3)], np.float32)
        costs = []
        for move in (moves + reach).astype(int).tolist():
            box = tuple(slice(start, start + size) for start, size in zip(move, structure.shape, strict=True))
            cost = (padded[0][box] - self._structures[1]) ** 2 * self._weights + (
                padded[1][box] - self._fixed.lungs
            ) ** 2
            costs.append(
                pooled(np.where(np.isnan(cost), np.float32(0.5) * self._weights, cost), self._per_cell)
            )
        smooth_costs = scipy.ndimage.uniform_filter(np.array(costs), (1, 3, 3, 3))
        trust = pooled(self._weights, self._per_cell) + 1e-3
        chosen = np.zeros_like(shift)
        for coupling in _COUPLINGS:
            pull = (moves**2).sum(axis=1)[:, None, None, None] - 2 * np.tensordot(moves, chosen, 1)
            best = np.moveaxis(moves[(smooth_costs + coupling * pull).argmin(axis=0)], -1, 0)
            chosen = scipy.ndimage.gaussian_filter(
                best * trust, (0, 1, 1, 1)
            ) / scipy.ndimage.gaussian_filter(trust, 1)
        return np.asarray(chosen * self._step_mm, np.float32)

    def descend(self, shift: Floats) -> Floats:
        """One Gauss-Newton step on the difference in structure, with each cell tied to its neighbours."""
        warped, weights = self._compared(shift)
        slope = np.array(np.gradient((warped + self._structures[1]) / 2, self._step_mm), np.float32)
        misfit = warped - self._structures[1]
        # A nodule that has come or gone fits nothing, and must not pull its surroundings along.
        weighted = slope * (weights / (1 + (misfit / _USUAL_MISFIT) ** 2))
        push = pooled(weighted * misfit, self._per_cell)
        curvature = np.empty((3, 3, *shift.shape[1:]), np.float32)
        for i, j in zip(*np.triu_indices(3), strict=True):
            curvature[i, j] = curvature[j, i] = pooled(weighted[i] * slope[j], self._per_cell)
        inverse = np.linalg.inv(
            np.moveaxis(curvature, (0, 1), (3, 4)) + _STIFFNESS * np.eye(3, dtype=np.float32)
        )
        wanted = np.einsum("ij...,j...->i...", curvature, shift) - push
        for _ in range(20):
            around = scipy.ndimage.uniform_filter(shift, (1, 3, 3, 3), mode="nearest")
            shift = np.einsum("...ij,j...->i...", inverse, wanted + _STIFFNESS * around)
        return shift

    def agreement(self, shift: Floats) -> float:
        """Away from the lungs' edge, which any two chests have in common."""
        warped, weights = self._compared(shift)
        inside = (weights > 0) & (
            scipy.ndimage.minimum_filter(scipy.ndimage.maximum_filter(self._fixed.lungs, 3), 7) > 0.5
        )
        return (
            float(np.corrcoef(warped[inside], self._structures[1][inside])[0, 1])
            if inside.sum() > 100
            else 0.0
        )

    def _compared(self, shift: Floats) -> tuple[Floats, Floats]:
        warped = self._warped(shift, self._structures[0])
        is_unseen = np.isnan(warped)
        return np.where(is_unseen, self._structures[1], warped), self._weights * ~is_unseen

    def _warped(self, shift: Floats, values: Floats) -> Floats:
        places = self._places + stretched(shift / self._step_mm, self._per_cell)
        return np.asarray(scipy.ndimage.map_coordinates(values, places, order=1, cval=np.nan), np.float32)
