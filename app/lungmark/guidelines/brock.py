"""The Brock (PanCan) full model with spiculation, which was built on first screening CTs at ages 50 to 75."""

import math

from lungmark.imaging.nodules.density import NoduleType

AGES = range(50, 76)

_BY_TYPE = {NoduleType.SOLID: 0, NoduleType.PART_SOLID: 0.377, NoduleType.NON_SOLID: -0.1276}


def risk(
    *,
    age_years: int,
    female: bool,
    family_history: bool,
    emphysema: bool,
    long_axis_mm: float,
    nodule_type: NoduleType,
    upper_lobe: bool,
    count: int,
    spiculated: bool,
) -> float:
    """The chance of cancer, from 0 to 1. `count` includes this nodule."""
    log_odds = (
        -6.7892
        + 0.0287 * (age_years - 62)
        + 0.6011 * female
        + 0.2961 * family_history
        + 0.2953 * emphysema
        - 5.3854 * ((long_axis_mm / 10) ** -0.5 - 1.58113883)
        + _BY_TYPE[nodule_type]
        + 0.6581 * upper_lobe
        - 0.0824 * (count - 4)
        + 0.7729 * spiculated
    )
    return 1 / (1 + math.exp(-log_odds))
