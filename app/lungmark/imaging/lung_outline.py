"""From aerated lung to whole lung: putting back whatever is too dense for a threshold."""

import numpy as np

from lungmark.imaging.morphology import (
    Mask,
    closed,
    closed_across_slices,
    convex_hull,
    dilated,
    eroded,
    regions_mostly_in,
)
from lungmark.imaging.threads import for_each

NOTCH_RADIUS_MM = 18.0
GAP_MM = 36.0
# Ribs and vertebrae dent the lung too, but by less than twice this.
POCKET_RADIUS_MM = 3.0
# Where the lungs touch, they do so over less than twice this.
JUNCTION_RADIUS_MM = 5.0
MARGIN_MM = 2.0


def outline_lungs(air: Mask, slice_mm: float, pixel_mm: float) -> Mask:
    """`air` (z, y, x in LPS) with its holes and notches filled, and a margin."""
    # Filling both lungs at once would bridge the mediastinum.
    right = _right_lung(air, pixel_mm)
    left, mirrored = for_each(
        [air & ~right, right[:, :, ::-1]], lambda lung: _filled(lung, slice_mm, pixel_mm)
    )
    lungs = left | mirrored[:, :, ::-1]
    return np.stack([dilated(image, MARGIN_MM / pixel_mm) for image in lungs])


def _filled(air: Mask, slice_mm: float, pixel_mm: float) -> Mask:
    """A left lung, or a mirrored right one, with its vessels, nodules and masses."""
    smooth = np.stack([closed(image, NOTCH_RADIUS_MM / pixel_mm) for image in air])
    # A nodule that takes up a whole corner of a slice leaves no notch there, only a gap from foot to head.
    lung = closed_across_slices(smooth, round(GAP_MM / 2 / slice_mm))
    lung_beneath = np.zeros_like(smooth[0])
    for index, image in enumerate(smooth):
        lung[index] |= _masses(image, lung_beneath, pixel_mm)
        lung_beneath |= image
    return lung


def _masses(lung: Mask, lung_beneath: Mask, pixel_mm: float) -> Mask:
    """The large pockets in one slice of a left lung, but for those that normal organs make.

    The diaphragm has no lung beneath it. The heart and the aorta have lung behind them and none on their
    medial side.
    """
    radius = POCKET_RADIUS_MM / pixel_mm
    hollows = convex_hull(lung) & ~lung
    pockets = hollows & dilated(eroded(hollows, radius), 2 * radius)
    if not pockets.any():
        return pockets
    lung_behind = np.logical_or.accumulate(lung[::-1], axis=0)[::-1]
    lung_medial = np.logical_or.accumulate(lung, axis=1)
    return regions_mostly_in(pockets, lung_beneath & (lung_medial | ~lung_behind), share=0.75)


def _right_lung(air: Mask, pixel_mm: float) -> Mask:
    """The air on the patient's right, with whatever part of that lung reaches across the midline."""
    right_half = np.zeros_like(air[0])
    right_half[:, : _midline(air)] = True
    radius = JUNCTION_RADIUS_MM / pixel_mm
    right: Mask = air & right_half
    for index, image in enumerate(air):
        for shapes, reach in ((eroded(image, radius), radius + 2), (image, 0)):
            right[index] |= image & dilated(regions_mostly_in(shapes, right_half, share=0.8), reach)
            right[index] &= ~dilated(regions_mostly_in(shapes, ~right_half, share=0.8), reach)
    return right


def _midline(air: Mask) -> int:
    """The column in the deepest valley between two lungs. For a single lung, the image's far edge."""
    profile = air.sum(axis=(0, 1))
    rim = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    valley = int(np.argmax(rim - profile))
    if profile[valley] < 0.75 * rim[valley]:
        return valley
    return len(profile) if profile.argmax() < len(profile) / 2 else 0
