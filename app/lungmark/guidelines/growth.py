"""Whether a nodule has changed by more than measuring it twice would show."""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from enum import StrEnum

# Scans on one day differ by this much in volume, and the British Thoracic Society counts growth from it.
_NOISE_RATIO = 1.25
# What two outlines show is believed if the overlaid images show this much.
_SUPPORTING_RATIO = 1.15
# In the smallest nodules that is a sliver of one voxel.
_NOISE_MM = 0.4
# A circle has no volume, and its diameter is known only so well.
_NOISE_TENTHS = 15


class Change(StrEnum):
    NEW = "new"
    GROWING = "growing"
    STABLE = "stable"
    SMALLER = "smaller"
    GONE = "gone"


@dataclass(frozen=True)
class Size:
    """`diameter_mm` is the mean of the axes. `solid_mm` is that of the solid part."""

    diameter_mm: float
    volume_mm3: float | None = None
    solid_mm: float | None = None


@dataclass(frozen=True)
class Growth:
    change: Change
    volume_percent: float | None
    doubling_days: float | None = None
    by_overlay: bool = False


def tenths(mm: float) -> int:
    """Half rounds up. Sizes are compared in these, since as floats 4.4 − 2.9 is more than 1.5."""
    return int((Decimal(str(round(mm, 6))) * 10).to_integral_value(ROUND_HALF_UP))


def growth(before: Size, after: Size, days: int, overlaid: float | None = None) -> Growth:
    """`overlaid` is the ratio of volumes by the two images laid over each other, which is steadier."""
    if not (before.volume_mm3 and after.volume_mm3):
        is_real = abs(tenths(after.diameter_mm) - tenths(before.diameter_mm)) > _NOISE_TENTHS
        return replace(
            _by_ratio((after.diameter_mm / before.diameter_mm) ** 3, days, is_real), volume_percent=None
        )

    least_mm = math.cbrt(6 / math.pi * min(before.volume_mm3, after.volume_mm3))

    def judged(ratio: float) -> Growth:
        fold = max(ratio, 1 / ratio)
        widened_mm = (math.cbrt(fold) - 1) * least_mm
        return _by_ratio(ratio, days, fold >= _NOISE_RATIO and widened_mm >= _NOISE_MM)

    outlined = judged(after.volume_mm3 / before.volume_mm3)
    if overlaid is None or judged(overlaid).change is outlined.change:
        return outlined
    leaning = {Change.GROWING: overlaid, Change.SMALLER: 1 / overlaid}.get(outlined.change, 0)
    return outlined if leaning >= _SUPPORTING_RATIO else replace(judged(overlaid), by_overlay=True)


def _by_ratio(ratio: float, days: int, is_real: bool) -> Growth:
    percent = round(100 * (ratio - 1), 1)
    if not is_real or ratio < 1:
        return Growth(Change.SMALLER if is_real else Change.STABLE, percent)
    return Growth(Change.GROWING, percent, round(days * math.log(2) / math.log(ratio), 1) if days else None)


def differ_in_thickness(one_mm: float, other_mm: float) -> bool:
    """Enough to change what is measured."""
    return max(one_mm, other_mm) > 1.2 * min(one_mm, other_mm)
