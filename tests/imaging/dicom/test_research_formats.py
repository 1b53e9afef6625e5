"""NIfTI and MetaImage."""

import struct
from zipfile import ZipFile

import nibabel
import numpy as np
import pytest
import SimpleITK

from tests.imaging.dicom.phantom import HU, ORIGIN_MM, SPACING_MM, read, read_in_python

NAMES = ["scan.nii", "scan.nii.gz", "scan.mha", "scan.mhd"]


def written(path, values=HU, orientation="LPS", *, compressed=False):
    image = SimpleITK.GetImageFromArray(values, isVector=False)
    if values.ndim == 3:
        image.SetOrigin(ORIGIN_MM)
        image.SetSpacing(SPACING_MM[::-1])
        image = SimpleITK.DICOMOrient(image, orientation)
    path.parent.mkdir(parents=True, exist_ok=True)
    SimpleITK.WriteImage(image, path, useCompression=compressed)
    return path


@pytest.mark.parametrize("orientation", ["LPS", "RAS", "PLI"])
@pytest.mark.parametrize("name", NAMES)
def test_each_format_and_orientation_gives_the_same_volume(tmp_path, name, orientation):
    values = HU if orientation == "LPS" else HU.astype(np.float32) + 0.2
    outcome = read(
        written(tmp_path / "in" / name, values, orientation, compressed=orientation == "PLI").parent
    )
    volume = outcome.only.volume
    assert (outcome.only.series_uid, outcome.warnings, outcome.skipped) == ("scan", "", [])
    assert np.array_equal(volume.hu, HU)
    assert (*volume.geometry.origin_mm, *volume.geometry.spacing_mm) == pytest.approx(
        (*ORIGIN_MM, *SPACING_MM)
    )


def test_a_header_finds_its_pixels_when_named_alone_or_zipped(tmp_path):
    header = written(tmp_path / "1.3.6.1.4.mhd")
    assert read_in_python(header).only.series_uid == "1.3.6.1.4"
    with ZipFile(tmp_path / "set.zip", "w") as archive:
        for path in tmp_path.glob("1.3*"):
            archive.write(path, f"subset0/{path.name}")
    read(tmp_path / "set.zip").assert_same()


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for patient in ("a", "王"):
        written(tmp_path / "set" / patient / "ct.nii")
    assert [each.series_uid for each in read(tmp_path / "set").volumes] == ["set/a/ct", "set/%E7%8E%8B/ct"]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_cut_short_is_never_filled_up(tmp_path, name, compressed):
    written(tmp_path / "in" / name, compressed=compressed)
    path = max((tmp_path / "in").iterdir(), key=lambda path: path.stat().st_size)
    path.write_bytes(path.read_bytes()[:-300])
    outcome = read(tmp_path / "in")
    assert (outcome.volumes, "Damaged" in outcome.refusals) == ([], True)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ((HU > 0).astype(np.uint8), "not Hounsfield"),
        (HU + 1024, "not Hounsfield"),
        (np.stack([HU, HU]), "three-dim"),
    ],
)
def test_what_is_no_ct_volume_is_refused(tmp_path, values, words):
    assert words in read(written(tmp_path / "scan.nii", values)).refusals


@pytest.mark.parametrize(
    ("at", "patch", "words"),
    [(252, bytes(4), "which way"), (42, struct.pack("<3h", *[30_000] * 3), "past the limit")],
)
def test_a_nifti_header_without_an_orientation_or_with_a_huge_size_is_refused(tmp_path, at, patch, words):
    data = written(path := tmp_path / "scan.nii").read_bytes()
    path.write_bytes(data[:at] + patch + data[at + len(patch) :])
    assert words in read(path).refusals


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_the_sform_counts_even_if_sheared_and_nan_is_air(tmp_path, kind):
    values = np.full((20, 30, 10), -900, np.float32)
    values[:2], values[12:15, 20:23, 5:8] = np.nan, 500
    affine = np.array([[-0.7, 0, 0, 5], [0, 0.8, 0.6, -9], [0, 0, 2.5, 40], [0, 0, 0, 1]])
    image = kind(values, None)
    image.header.set_sform(affine, "scanner")
    nibabel.save(image, tmp_path / "scan.nii.gz")
    volume = read(tmp_path / "scan.nii.gz").only.volume
    found_mm = volume.geometry.to_patient(np.argwhere(volume.hu > -200).mean(axis=0))
    assert found_mm == pytest.approx((affine @ (13, 21, 6, 1))[:3] * (-1, -1, 1), abs=0.5)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("size", [b"10 8 11", b"10 8 13", b"1024 1024 400"])
def test_a_metaimage_of_another_size_than_stated_is_refused(tmp_path, size, compressed):
    path = written(tmp_path / "scan.mha", compressed=compressed)
    path.write_bytes(path.read_bytes().replace(b"10 8 12", size))
    assert "Damaged" in read(path).refusals
