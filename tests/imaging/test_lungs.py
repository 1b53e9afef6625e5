from dataclasses import replace

import numpy as np
import pydicom
import pytest
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from lungmark.imaging.geometry import Geometry
from lungmark.imaging.lungs import segment_lungs
from lungmark.imaging.phantom import Phantom, make_phantom
from lungmark.imaging.volume import AIR_HU, Volume
from tests.real_data import DATA, known_nodules, needs_real_data, real_volume

Mask = NDArray[np.bool_]
SOFT_TISSUE_HU = 40


@pytest.fixture(scope="module")
def chest() -> Phantom:
    return make_phantom(7, matrix=192, slices=90, nodules=0)


def segment(chest: Phantom, hu: ArrayLike) -> Mask:
    """The mask of an altered or cropped scan of the chest."""
    hu = np.asarray(hu, dtype=np.int16)
    return segment_lungs(Volume(hu, replace(chest.volume.geometry, shape=hu.shape)))


def ball(geometry: Geometry, centre_zyx: ArrayLike, diameter_mm: float) -> Mask:
    axes = zip(
        np.indices(geometry.shape, sparse=True), np.asarray(centre_zyx), geometry.spacing_mm, strict=True
    )
    squared_mm2 = sum(((index - centre) * step_mm) ** 2 for index, centre, step_mm in axes)
    return np.asarray(squared_mm2 < (diameter_mm / 2) ** 2)


def assert_matches(mask: Mask, truth: Mask, dice: float = 0.93) -> None:
    assert mask.shape == truth.shape
    assert mask[truth].mean() > 0.99
    assert 2 * (mask & truth).sum() / (mask.sum() + truth.sum()) > dice


@pytest.mark.parametrize(
    ("seed", "matrix", "slices"), [(0, 192, 40), (1, 512, 54), (2, 128, 541), (3, 255, 217), (4, 96, 60)]
)
def test_mask_matches_the_lungs_and_holds_the_nodules_on_any_grid(
    seed: int, matrix: int, slices: int
) -> None:
    phantom = make_phantom(seed, matrix=matrix, slices=slices)
    geometry = phantom.volume.geometry
    mask = segment_lungs(phantom.volume)

    assert_matches(mask, phantom.lungs)
    for nodule in phantom.nodules:
        inside = ball(geometry, geometry.to_index(nodule.centre_mm), nodule.diameter_mm) & phantom.lungs
        assert mask[inside].mean() > 0.9


@pytest.mark.parametrize(
    ("direction_zyx", "diameter_mm"),
    [
        pytest.param((0, 0, -1), 20, id="side"),
        pytest.param((0, 1, 0), 20, id="back"),
        pytest.param((0, -1, 0), 20, id="front"),
        pytest.param((0, 0, 1), 20, id="mediastinum"),
        pytest.param((1, 0, 0), 20, id="apex"),
        pytest.param((-1, 0, 0), 20, id="diaphragm"),
        pytest.param((0, 0, -1), 55, id="mass on the side"),
    ],
)
def test_a_nodule_on_the_pleura_stays_inside(
    chest: Phantom, direction_zyx: tuple[int, int, int], diameter_mm: float
) -> None:
    centre = np.array([45, 105, 64])
    while chest.lungs[tuple(centre + direction_zyx)]:
        centre += direction_zyx
    nodule = ball(chest.volume.geometry, centre, diameter_mm) & chest.lungs

    assert segment(chest, np.where(nodule, SOFT_TISSUE_HU, chest.volume.hu))[nodule].mean() > 0.8


def test_a_60_mm_mass_within_the_lung_stays_inside(chest: Phantom) -> None:
    mass = ball(chest.volume.geometry, (45, 100, 55), 60) & chest.lungs

    assert segment(chest, np.where(mass, SOFT_TISSUE_HU, chest.volume.hu))[mass].all()


def test_room_table_stomach_heart_and_trachea_stay_out(chest: Phantom) -> None:
    depth_mm = ndimage.distance_transform_edt(~chest.lungs, sampling=chest.volume.geometry.spacing_mm)
    mask = segment_lungs(chest.volume)
    gas = (chest.volume.hu < -950) & ~chest.lungs
    above_carina = np.s_[65:]

    assert mask[depth_mm > 20].sum() < 0.001 * mask.sum()
    assert not mask[above_carina][gas[above_carina]].any()
    assert not mask[:8][gas[:8]].any()


@pytest.mark.parametrize("padding_hu", [-3024, -1000])
@pytest.mark.parametrize("radius", [60, 46])
def test_a_round_field_of_view_may_cut_the_lungs(chest: Phantom, radius: int, padding_hu: int) -> None:
    square = np.s_[:, 96 - radius : 96 + radius, 96 - radius : 96 + radius]
    field = np.hypot(*np.ogrid[0.5 - radius : radius, 0.5 - radius : radius]) < radius
    assert chest.lungs[square][:, ~field].any()

    mask = segment(chest, np.where(field, chest.volume.hu[square], padding_hu))
    assert_matches(mask, chest.lungs[square] & field, dice=0.9)


@pytest.mark.parametrize(
    "part",
    [
        pytest.param(np.s_[:, :, 45:150], id="both sides cut"),
        pytest.param(np.s_[:, 70:, :], id="front cut"),
        pytest.param(np.s_[:, :, :96], id="right half"),
        pytest.param(np.s_[:, :, 96:], id="left half"),
        pytest.param(np.s_[:22], id="bases"),
        pytest.param(np.s_[76:], id="apices"),
        pytest.param(np.s_[40:43], id="three slices"),
    ],
)
def test_part_of_a_chest_is_enough(chest: Phantom, part: tuple[slice, ...]) -> None:
    assert_matches(segment(chest, chest.volume.hu[part]), chest.lungs[part], dice=0.85)


def test_one_lung_is_enough(chest: Phantom) -> None:
    removed = chest.lungs & (np.arange(192) >= 96)

    assert_matches(segment(chest, np.where(removed, SOFT_TISSUE_HU, chest.volume.hu)), chest.lungs & ~removed)


def test_an_airway_that_joins_the_lungs_to_the_room_lets_no_room_in(chest: Phantom) -> None:
    hu = chest.volume.hu.copy()
    hu[-2:, :96, 92:100] = AIR_HU
    hu[60:, 90:98, 92:100] = AIR_HU
    hu[60:63, 90:98, 70:122] = AIR_HU

    assert_matches(segment(chest, hu), chest.lungs)


def test_a_mattress_as_dense_as_lung_stays_out(chest: Phantom) -> None:
    hu = chest.volume.hu.copy()
    behind = hu[:, 140:]
    behind[(behind < -900) & ~chest.lungs[:, 140:]] = -880

    assert_matches(segment(chest, hu), chest.lungs)


def test_lungs_as_dark_as_gas_are_known_by_their_vessels(chest: Phantom) -> None:
    hu = np.where(chest.lungs & (chest.volume.hu < -780), -980, chest.volume.hu)
    hu[chest.lungs & (np.random.default_rng(0).random(hu.shape) < 0.08)] = -700

    assert_matches(segment(chest, hu), chest.lungs)


def test_heavy_noise_does_no_harm(chest: Phantom) -> None:
    noise_hu = np.random.default_rng(0).normal(0, 150, chest.lungs.shape)

    assert_matches(segment(chest, chest.volume.hu + noise_hu), chest.lungs)


def test_a_body_with_gas_but_no_lungs_has_an_empty_mask(chest: Phantom) -> None:
    hu = np.where(ndimage.binary_dilation(chest.lungs), SOFT_TISSUE_HU, chest.volume.hu)
    hu[ball(chest.volume.geometry, (40, 90, 60), 90)] = AIR_HU
    stool = ball(chest.volume.geometry, (40, 100, 135), 45)
    hu[stool] = -600

    assert not segment(chest, hu).any()


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 64, 64), (20, 64, 48)])
@pytest.mark.parametrize("hu", [-3024, -1000, -850, 0])
def test_a_uniform_volume_has_an_empty_mask(chest: Phantom, shape: tuple[int, int, int], hu: int) -> None:
    mask = segment(chest, np.full(shape, hu))

    assert mask.shape == shape
    assert not mask.any()


@needs_real_data
@pytest.mark.parametrize("patient", ["LIDC-IDRI-0001", "LIDC-IDRI-0003"])
def test_real_lungs_have_an_adult_volume_and_hold_their_luna16_nodules(patient: str) -> None:
    image = pydicom.dcmread(next((DATA / "ct" / patient).glob("*.dcm")))
    volume, nodules = real_volume(patient), known_nodules(image.SeriesInstanceUID)
    mask = segment_lungs(volume)

    assert 2.5 < mask.sum() * volume.geometry.voxel_mm3 / 1e6 < 8
    assert (volume.hu[mask] < -400).mean() > 0.75
    assert nodules
    for centre_mm, diameter_mm in nodules:
        assert mask[ball(volume.geometry, volume.geometry.to_index(centre_mm), diameter_mm / 2)].all()
