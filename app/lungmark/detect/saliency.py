"""What a finding's score rests on: how far it falls when each spot around it is replaced by lung."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lungmark.detect.context.describing import Describer
from lungmark.detect.finder import Finder
from lungmark.imaging.blocks import BLOCK_PX, blocks_at, tile
from lungmark.imaging.sphere import Sphere
from lungmark.imaging.texture import texture_features
from lungmark.imaging.volume import AIR_HU, Pixels, Volume

_CELLS = 9
_LUNG_HU = -850
_LEAST_WIDTH_MM = 24


@dataclass(frozen=True)
class Saliency:
    """A square of the axial plane, centred on the finding. `falls` are in log-odds, row by row."""

    width_mm: float
    falls: list[list[float]]


def saliency(finder: Finder, volume: Pixels, finding: Sphere) -> Saliency:
    """It asks only for scores, so it explains any learner's head, and the networks before it."""
    width_mm = max(_LEAST_WIDTH_MM, 2 * finding.diameter_mm)
    whole = _around(volume, finding, reach_mm=min(1.1 * width_mm, 40))
    steps_mm = (np.arange(_CELLS) - _CELLS // 2) * width_mm / _CELLS
    covered = [_covered(whole, finding, (dx, dy), width_mm / _CELLS) for dy in steps_mm for dx in steps_mm]

    ((z, row, column),) = blocks_at(np.array([finding.centre_mm]), whole.geometry)
    blocks_hu = np.array([tile(each.hu[z], AIR_HU)[row, column] for each in (whole, *covered)])
    if isinstance(finder.describe, Describer):
        features = finder.describe.features_of(finding, [whole, *covered], blocks_hu)
    else:
        features = texture_features(blocks_hu)
    log_odds = finder.detector.calibration[0] * finder.detector.log_odds(features.astype(np.float32))
    return Saliency(width_mm, (log_odds[0] - log_odds[1:]).reshape(_CELLS, _CELLS).round(3).tolist())


def _around(volume: Pixels, finding: Sphere, reach_mm: float) -> Volume:
    """A part of the volume whose blocks are blocks of the whole."""
    geometry, unit = volume.geometry, np.array([1, BLOCK_PX, BLOCK_PX])
    centre, reach = geometry.to_index(finding.centre_mm), reach_mm / np.array(geometry.spacing_mm)
    start = (np.floor((centre - reach) / unit) * unit).clip(0).astype(int)
    stop = (np.ceil((centre + reach + 1) / unit) * unit).astype(int)
    return volume.crop(tuple(map(slice, start, stop)))


def _covered(volume: Volume, finding: Sphere, away_mm: tuple[float, float], spot_mm: float) -> Volume:
    """With a soft-edged column of lung through the depth of the finding, `away_mm` (x, y) from its centre."""
    geometry = volume.geometry
    spot = geometry.to_index(np.add(finding.centre_mm, (*away_mm, 0)))
    dz, dy, dx = (
        (np.arange(n) - at) * mm for n, at, mm in zip(geometry.shape, spot, geometry.spacing_mm, strict=True)
    )
    slices = np.abs(dz) <= finding.diameter_mm / 2 + geometry.spacing_mm[0]
    share: NDArray[np.float64] = np.exp(-(((dy[:, None] ** 2 + dx**2) / spot_mm**2) ** 2))
    hu = volume.hu.copy()
    hu[slices] = np.rint(hu[slices] - share * np.maximum(hu[slices] - _LUNG_HU, 0))
    return Volume(hu, geometry)
