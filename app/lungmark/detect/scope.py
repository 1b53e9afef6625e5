"""What keeps a scan from being judged, or judged in full."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.lungs import segment_lungs
from lungmark.imaging.volume import Volume

NO_LUNGS = "No lungs were found in this series."
MISSING_SLICES = "Slices are missing, and a nodule on them could not be found."
REST_UNSEEN = "The rest was not searched."
# Less than this is a corner of lung in a scan of something else.
MIN_LUNG_ML = 100

_THICKEST_MM = 3.05
_ADULT_YEARS = 18
_CUT_END_MM2 = 1500
_CUT_SIDE_MM2 = 2000
_SMALLEST_WHOLE_LUNGS_ML = 1200


@dataclass(frozen=True, eq=False)
class Lungs:
    """`limitations` are for the reader to see beside the findings, lest few be taken for a clear chest."""

    mask: NDArray[np.bool_]
    volume_ml: float
    limitations: list[str]

    @property
    def are_missing(self) -> bool:
        return self.volume_ml < MIN_LUNG_ML


def is_in_scope(thickness_mm: float, age_years: float | None) -> bool:
    """The starter is for adults, and for slices of up to 3 mm."""
    return thickness_mm <= _THICKEST_MM and (age_years is None or age_years >= _ADULT_YEARS)


def survey(volume: Volume, thickness_mm: float | None) -> Lungs:
    mask = segment_lungs(volume)
    volume_ml = int(np.count_nonzero(mask)) * volume.geometry.voxel_mm3 / 1000
    if volume_ml < MIN_LUNG_ML:
        return Lungs(mask, volume_ml, [])
    return Lungs(mask, volume_ml, _limitations(mask, volume_ml, volume.geometry, thickness_mm))


def _limitations(
    lungs: NDArray[np.bool_], volume_ml: float, geometry: Geometry, thickness_mm: float | None
) -> list[str]:
    dz, dy, dx = geometry.spacing_mm
    cut = [end for end, z in (("top", -1), ("bottom", 0)) if lungs[z].sum() * dy * dx > _CUT_END_MM2]
    if lungs[:, :, [0, -1]].sum() * dz * dy + lungs[:, [0, -1]].sum() * dz * dx > _CUT_SIDE_MM2:
        cut.append("side")
    statements = []
    if cut:
        statements.append(f"The scan cuts off the lungs at the {' and '.join(cut)}. {REST_UNSEEN}")
    elif volume_ml < _SMALLEST_WHOLE_LUNGS_ML:
        statements.append(f"Only {volume_ml:.0f} mL of aerated lung was found. {REST_UNSEEN}")
    if (thickest_mm := max(dz, thickness_mm or 0)) > _THICKEST_MM:
        statements.append(
            f"The slices are {thickest_mm:.3g} mm thick. Above 3 mm, small nodules will be missed."
        )
    return statements


def lacks_some_lung(limitations: list[str]) -> bool:
    return any(text == MISSING_SLICES or text.endswith(REST_UNSEEN) for text in limitations)
