import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.lungs import segment_lungs
from lungmark.imaging.nodules.change import Seen, overlaid_ratio
from lungmark.imaging.registration import Alignment, NoCommonLungs, match, register
from lungmark.imaging.sphere import Sphere
from lungmark.imaging.volume import Volume
from tests.breathing import Breath
from tests.real_data import needs_real_data, real_volume


def every_second_pixel(volume):
    (dz, dy, dx), hu = volume.geometry.spacing_mm, np.ascontiguousarray(volume.hu[:, ::2, ::2])
    return Volume(hu, Geometry(hu.shape, (dz, 2 * dy, 2 * dx), volume.geometry.origin_mm))


@needs_real_data
def test_real_lungs_are_aligned_across_a_breath_and_a_shorter_scan_and_another_chest_is_not():
    random, prior = np.random.default_rng(0), every_second_pixel(real_volume("LIDC-IDRI-0001"))
    lungs = segment_lungs(prior)
    breath = Breath.random(prior.geometry, lungs, random)
    current = breath.rescan(prior, slices_as_one=2).crop(np.s_[24:, :, :])
    then_mm = prior.geometry.to_patient(random.choice(np.argwhere(lungs), 300))
    now_mm = breath.to_current(then_mm)
    shown = [current.geometry.contains(each) for each in now_mm]

    alignment = Alignment.from_bytes(register(prior, current).to_bytes())

    for errors_mm in (
        alignment.to_current(then_mm[shown]) - now_mm[shown],
        alignment.to_prior(now_mm[shown]) - then_mm[shown],
    ):
        assert (np.percentile(np.linalg.norm(errors_mm, axis=1), (50, 95)) < (1.5, 5)).all()
    assert alignment.is_trustworthy
    assert not register(every_second_pixel(real_volume("LIDC-IDRI-0003")), current).is_trustworthy


def test_a_scan_without_lungs_is_not_aligned(chest):
    volume = chest(1).phantom.volume
    with pytest.raises(NoCommonLungs):
        register(volume, Volume(np.maximum(volume.hu, 0), volume.geometry))


@given(st.permutations(range(6)), st.tuples(*[st.floats(-2, 2)] * 3), st.integers(0, 6))
def test_neighbours_are_matched_one_to_one_and_a_missing_one_to_nothing(order, error_mm, kept):
    nodules = [Sphere((20.0 * (number // 2), 9.0 * (number % 2), 0), 5) for number in range(6)]
    later = [Sphere(tuple(np.add(nodules[each].centre_mm, error_mm)), 6) for each in order[:kept]]
    assert match(later, nodules) == dict(enumerate(order[:kept]))


@pytest.mark.parametrize("ratio", [1, 1.5, 1 / 1.5])
def test_overlaid_images_give_a_balls_change_whatever_its_outline_and_slices(ratio):
    def seen(volume_mm3, slices_as_one, outlined_mm3):
        fine = Geometry((80, 80, 80), (0.5, 0.5, 0.5), (-20, -20, -20))
        x, y, z = np.moveaxis(fine.centres_mm(), -1, 0)
        is_ball, is_vessel = (
            (x**2 + y**2 + z**2) ** 1.5 < volume_mm3 * 3 / 4 / np.pi,
            np.hypot(x - 6, z) < 1.5,
        )
        hu = (
            np.where(is_ball | is_vessel, 40, -850)
            .reshape(-1, slices_as_one, 80, 80)
            .mean(axis=1)
            .astype(np.int16)
        )
        grid = Geometry(hu.shape, (slices_as_one / 2, 0.5, 0.5), (-20, -20, -20.25 + slices_as_one / 4))
        return Seen(Volume(hu, grid), (0.1 * slices_as_one, 0, 0), outlined_mm3, slices_as_one / 2)

    assert overlaid_ratio(seen(300, 2, 300), seen(300 * ratio, 5, 320 * ratio)) == pytest.approx(
        ratio, abs=0.1
    )
