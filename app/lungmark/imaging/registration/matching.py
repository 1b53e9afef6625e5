"""Pairing the nodules of two scans, once they are in one frame."""

from collections.abc import Sequence

import numpy as np
import scipy

from lungmark.imaging.sphere import Sphere

# A nodule that grows can shift its centre by part of its radius, and an alignment is a little out.
_SLACK_MM = 6


def match(ones: Sequence[Sphere], others: Sequence[Sphere]) -> dict[int, int]:
    """Indices of `others` by those of `ones`. Each is used once; the nearest and most alike are paired."""
    if not ones or not others:
        return {}
    apart_mm = scipy.spatial.distance.cdist(
        [each.centre_mm for each in ones], [each.centre_mm for each in others]
    )
    sizes_mm = (
        np.array([each.diameter_mm for each in ones])[:, None],
        np.array([each.diameter_mm for each in others]),
    )
    merit = 1 - apart_mm / (_SLACK_MM + np.maximum(*sizes_mm) / 4)
    merit = np.maximum(merit, 0) * np.sqrt(np.minimum(*sizes_mm) / np.maximum(*sizes_mm))
    pairs = zip(*scipy.optimize.linear_sum_assignment(merit, maximize=True), strict=True)
    return {int(one): int(other) for one, other in pairs if merit[one, other] > 0}
