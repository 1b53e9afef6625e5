"""What an outline and the pixels under it say of a nodule."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from lungmark.imaging.morphology import Mask
from lungmark.imaging.nodules.axes import axes_mm
from lungmark.imaging.nodules.density import SOLID_HU, NoduleType, suggested_type
from lungmark.imaging.nodules.outline import Outline
from lungmark.imaging.nodules.side import Side, side_of
from lungmark.imaging.nodules.tracing import MOST_LUNG_HU, smoothed
from lungmark.imaging.sphere import Point
from lungmark.imaging.volume import Pixels, Volume

_RIM_MM = 2.0
_BLUR_MM = 1.5
_AROUND_MM = 5
_FAINT = 0.35
_LEAST_CONTRAST_HU = 80


@dataclass(frozen=True)
class Measurements:
    """Lengths are to 0.1 mm, and `centre_mm` is (x, y, z). `side` is None close to the midline."""

    centre_mm: Point
    long_axis_mm: float
    short_axis_mm: float
    mean_diameter_mm: float
    volume_mm3: float
    mean_hu: int
    solid_volume_mm3: float
    solid_diameter_mm: float
    side: Side | None
    suggested_type: NoduleType


def measure(pixels: Pixels, outline: Outline) -> Measurements:
    near = pixels.crop(pixels.geometry.box_around(outline.corners_mm, _AROUND_MM))
    geometry, mask, hu = near.geometry, outline.on(near.geometry), smoothed(near, (0, 0.4, 0.4))
    filled = _filled_share(near, hu, mask)
    body = mask & (filled >= 0.5)
    solid = np.where(mask & (hu > SOLID_HU), 1, 0) * filled
    long_mm, short_mm = axes_mm(filled, geometry.spacing_mm)
    x, y, z = geometry.to_patient(np.argwhere(body).mean(axis=0)).round(2).tolist()
    return Measurements(
        centre_mm=(x, y, z),
        long_axis_mm=long_mm,
        short_axis_mm=short_mm,
        mean_diameter_mm=_mean_mm(long_mm, short_mm),
        volume_mm3=round(float(max(filled.sum(), filled.max())) * geometry.voxel_mm3, 1),
        mean_hu=round(float(near.hu[body].mean())),
        solid_volume_mm3=round(float(solid.sum()) * geometry.voxel_mm3, 1),
        solid_diameter_mm=_mean_mm(*axes_mm(solid, geometry.spacing_mm)),
        side=side_of(pixels, (x, y, z)),
        suggested_type=suggested_type(hu, mask, body, geometry),
    )


def _mean_mm(long_mm: float, short_mm: float) -> float:
    """Half a tenth rounds up, as the guidelines' limits are read."""
    return (round(10 * long_mm) + round(10 * short_mm) + 1) // 2 / 10


def _filled_share(near: Volume, hu: NDArray[np.float32], mask: Mask) -> NDArray[np.float64]:
    """How much of each voxel is nodule.

    The scanner blurs an edge over a millimetre or two, and the eye draws around all of that. Blur moves
    density but keeps its sum, so voxels at the rim count by how far they are from lung towards nodule.
    """
    spacing_mm = near.geometry.spacing_mm
    depth_mm = scipy.ndimage.distance_transform_edt(mask, spacing_mm)
    away_mm = scipy.ndimage.distance_transform_edt(~mask, spacing_mm)
    lung = hu[(away_mm > _RIM_MM) & (hu < MOST_LUNG_HU)]
    # In its middle; or, if that is a cavity or has been erased, wherever it is dense.
    core_hu = max(np.percentile(hu[depth_mm >= 0.7 * depth_mm.max()], 65), np.percentile(hu[mask], 96))
    if not lung.size or core_hu - (lung_hu := np.median(lung)) < _LEAST_CONTRAST_HU:
        return mask.astype(np.float64)
    share = (hu - lung_hu) / (core_hu - lung_hu)
    rim_mm = max(_RIM_MM, *spacing_mm)
    whole = (depth_mm > rim_mm) | _ground_glass(mask, share, spacing_mm)
    spilt = (away_mm <= rim_mm) & ~scipy.ndimage.binary_dilation(whole | (~mask & (share > _FAINT)))
    filled = np.where(mask, np.where(whole, 1, np.clip(share, 0, 1.05)), spilt * np.maximum(share, -_FAINT))
    return filled.astype(np.float64)


def _ground_glass(mask: Mask, share: NDArray[np.floating], spacing_mm: tuple[float, float, float]) -> Mask:
    """The faint parts of an outline that reach too far from its dense part to be the blur of that."""
    # However thick the slices, the next one may hold no more than blur.
    steps_mm = np.minimum(spacing_mm, 1).tolist()
    far = mask & (scipy.ndimage.distance_transform_edt(share < 0.5, steps_mm) > _BLUR_MM)
    if not far.any():
        return far
    return mask & (scipy.ndimage.distance_transform_edt(~far, steps_mm) <= _BLUR_MM)
