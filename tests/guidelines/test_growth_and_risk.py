import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungmark.guidelines.brock import risk
from lungmark.guidelines.growth import Size, growth
from tests.guidelines.test_lung_rads import GLASS, PART, SOLID


@pytest.mark.parametrize(
    ("before", "after", "days", "change", "doubling_days"),
    [
        (Size(6, 100), Size(7, 200), 365, "growing", 365.0),
        (Size(6, 100), Size(6, 125), 90, "growing", 279.6),
        (Size(6), Size(8), 365, "growing", 293.1),
        (Size(8, 300), Size(9, 330), 365, "stable", None),
        (Size(7, 200), Size(7, 200), 90, "stable", None),
        (Size(7, 200), Size(6, 140), 90, "smaller", None),
        (Size(2.9), Size(4.4, 45), 365, "stable", None),
        (Size(3, 14), Size(3.3, 19), 365, "stable", None),
        (Size(6, 100), Size(7, 200), 0, "growing", None),
    ],
)
def test_change_and_doubling_time(before, after, days, change, doubling_days):
    found = growth(before, after, days)
    assert (found.change, found.doubling_days) == (change, doubling_days)


@given(st.floats(15, 1e5), st.floats(0.81, 1.24))
def test_noise_is_never_growth_and_half_as_much_again_always_is(volume_mm3, ratio):
    changes = [growth(Size(9, volume_mm3), Size(9, each * volume_mm3), 90).change for each in (ratio, 1.5)]
    assert changes == ["stable", "growing"]


@pytest.mark.parametrize(
    ("age", "sex", "mm", "kind", "count", "flags", "percent"),
    [
        (62, "M", 4, SOLID, 4, "", 0.112),
        (62, "F", 10, SOLID, 4, "", 4.485),
        (55, "M", 8, GLASS, 2, "upper_lobe", 2.186),
        (68, "F", 12, PART, 1, "family_history upper_lobe", 30.183),
        (70, "F", 25, SOLID, 1, "emphysema upper_lobe spiculated", 75.474),
    ],
)
def test_the_brock_risk(age, sex, mm, kind, count, flags, percent):
    said = {name: name in flags for name in ("family_history", "emphysema", "upper_lobe", "spiculated")}
    found = risk(age_years=age, female=sex == "F", long_axis_mm=mm, nodule_type=kind, count=count, **said)
    assert 100 * found == pytest.approx(percent, abs=0.0005)


@pytest.mark.parametrize(
    ("outlined", "overlaid", "change", "percent"),
    [
        (2.1, 1.0, "stable", 0),
        (1.1, 1.45, "growing", 45),
        (1.5, 1.18, "growing", 50),
        (0.3, 1.3, "growing", 30),
        (1.1, 0.9, "stable", 10),
    ],
)
def test_the_overlaid_images_decide_where_the_outlines_disagree_with_them(
    outlined, overlaid, change, percent
):
    found = growth(Size(8, 300), Size(8, 300 * outlined), 90, overlaid)
    assert (found.change, found.volume_percent) == (change, percent)
