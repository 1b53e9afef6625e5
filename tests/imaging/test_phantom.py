# mypy: disable-error-code="no-untyped-call"
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK
from numpy.typing import NDArray

from lungmark.imaging.phantom import Phantom, is_synthetic, make_phantom, write_dicom


@cache
def small_phantom(seed: int, nodules: int = 3) -> Phantom:
    return make_phantom(seed, matrix=192, slices=40, nodules=nodules)


def litres(phantom: Phantom) -> float:
    return float(phantom.lungs.sum() * phantom.volume.geometry.voxel_mm3 / 1e6)


def voxels_mm(phantom: Phantom, where: NDArray[np.bool_]) -> NDArray[np.float64]:
    return phantom.volume.geometry.to_patient(np.argwhere(where))


def test_a_seed_gives_one_scan_and_another_seed_another_chest() -> None:
    first, again, other = small_phantom(1), make_phantom(1, matrix=192, slices=40), small_phantom(2)

    assert first.volume.sha256() == again.volume.sha256()
    assert first.nodules == again.nodules != other.nodules
    assert (first.lungs != other.lungs).sum() > 0.02 * first.lungs.sum()


def test_the_chest_is_the_same_on_any_grid() -> None:
    coarse, fine = small_phantom(4), make_phantom(4, matrix=300, slices=70)

    assert fine.volume.hu.shape == fine.lungs.shape == (70, 300, 300)
    assert coarse.nodules == fine.nodules
    assert litres(coarse) == pytest.approx(litres(fine), rel=0.03)
    middles_mm = [voxels_mm(phantom, phantom.lungs).mean(axis=0) for phantom in (coarse, fine)]
    assert middles_mm[0] == pytest.approx(middles_mm[1], abs=1.5)


@pytest.mark.parametrize("seed", range(4))
def test_lungs_are_adult_sized_and_hold_air_and_vessels(seed: int) -> None:
    phantom = small_phantom(seed, nodules=0)
    hu = phantom.volume.hu[phantom.lungs]

    assert 3 < litres(phantom) < 7
    assert -900 < np.median(hu) < -780
    assert 0.01 < (hu > -400).mean() < 0.15


@pytest.mark.parametrize("seed", range(4))
def test_nodules_are_solid_in_the_lungs_and_apart(seed: int) -> None:
    phantom = small_phantom(seed, nodules=6)

    assert len(phantom.nodules) == 6
    for nodule in phantom.nodules:
        voxel = tuple(np.rint(phantom.volume.geometry.to_index(nodule.centre_mm)).astype(int))
        assert 8 <= nodule.diameter_mm <= 22
        assert phantom.lungs[voxel]
        assert phantom.volume.hu[voxel] > -450
    for one, other in combinations(phantom.nodules, 2):
        gap_mm = np.linalg.norm(np.subtract(one.centre_mm, other.centre_mm))
        assert gap_mm > (one.diameter_mm + other.diameter_mm) / 2 + 15


def test_a_nodule_adds_the_mass_of_a_ball_of_its_diameter_at_its_centre() -> None:
    healthy, ill = small_phantom(5, nodules=0), small_phantom(5, nodules=1)
    (nodule,) = ill.nodules
    added_hu = ill.volume.hu - healthy.volume.hu

    # Soft tissue is about 900 HU denser than the lung that it replaces.
    volume_mm3 = added_hu.sum() / 900 * ill.volume.geometry.voxel_mm3
    centre_mm = np.average(voxels_mm(ill, added_hu > 0), weights=added_hu[added_hu > 0], axis=0)
    assert volume_mm3 == pytest.approx(np.pi / 6 * nodule.diameter_mm**3, rel=0.1)
    assert centre_mm == pytest.approx(nodule.centre_mm, abs=1)


@pytest.mark.parametrize("seed", range(4))
def test_the_second_nodule_touches_the_chest_wall(seed: int) -> None:
    phantom = small_phantom(seed)
    nodule = phantom.nodules[1]

    distances_mm = np.linalg.norm(voxels_mm(phantom, ~phantom.lungs) - nodule.centre_mm, axis=1)
    assert distances_mm.min() < nodule.diameter_mm / 2 + 1


def test_too_many_nodules_are_refused() -> None:
    with pytest.raises(ValueError, match="Ask for fewer"):
        small_phantom(0, nodules=500)


def test_simpleitk_reads_back_the_pixels_and_the_geometry(tmp_path: Path) -> None:
    phantom = make_phantom(3, matrix=140, slices=21)
    paths = write_dicom(phantom, tmp_path / "series")

    by_position = SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / "series"))
    image = SimpleITK.ReadImage(by_position)
    assert [Path(name) for name in by_position] == paths
    assert np.array_equal(SimpleITK.GetArrayFromImage(image), phantom.volume.hu)
    assert image.GetSpacing()[::-1] == pytest.approx(phantom.volume.geometry.spacing_mm)
    assert image.GetOrigin() == pytest.approx(phantom.volume.geometry.origin_mm)


def test_writing_twice_gives_the_same_bytes(tmp_path: Path) -> None:
    first, again = (write_dicom(make_phantom(3, matrix=64, slices=4), tmp_path / name) for name in "ab")

    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in again]


def test_different_phantoms_share_no_uid(tmp_path: Path) -> None:
    uids = []
    for seed, matrix, nodules in ((1, 64, 3), (2, 64, 3), (1, 32, 3), (1, 64, 0)):
        paths = write_dicom(make_phantom(seed, matrix=matrix, slices=2, nodules=nodules), tmp_path)
        first, second = (pydicom.dcmread(path) for path in paths)
        uids += [first.StudyInstanceUID, first.SeriesInstanceUID, first.SOPInstanceUID, second.SOPInstanceUID]

    assert len(set(uids)) == len(uids)


def test_files_say_that_they_are_synthetic_unless_overridden(tmp_path: Path) -> None:
    phantom = make_phantom(3, matrix=64, slices=2)
    plain = pydicom.dcmread(write_dicom(phantom, tmp_path)[0])
    other = pydicom.dcmread(write_dicom(phantom, tmp_path, Manufacturer="Other", PatientName="Núñez^Ana")[0])

    assert (plain.PatientName, plain.PatientID) == ("SYNTHETIC^Chest 3", "SYNTHETIC-3")
    assert is_synthetic(plain.Manufacturer, plain.ManufacturerModelName)
    assert other.PatientName == "Núñez^Ana"
    assert not is_synthetic(other.Manufacturer, other.ManufacturerModelName)
