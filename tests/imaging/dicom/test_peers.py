"""Agreement with other readers, on files that others wrote."""

from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK

from lungmark.imaging.dicom import scan, sources_in
from lungmark.imaging.dicom.decoding import decode_into
from lungmark.imaging.dicom.header import read_header
from lungmark.imaging.volume import AIR_HU
from lungmark.progress import unwatched
from tests.imaging.dicom.phantom import read, read_in_python, turned_series, write
from tests.real_data import DATA, needs_real_data

SAMPLES = Path(pydicom.__file__).parent / "data" / "test_files"


def assert_equals_simpleitk(folder: Path, scratch: Path) -> None:
    files = SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder))
    image = SimpleITK.DICOMOrient(SimpleITK.ReadImage(files), "LPS")
    expected = SimpleITK.GetArrayFromImage(image)
    # Padding of -2000 under an intercept of -1024, which SimpleITK leaves in.
    expected[expected == -3024] = AIR_HU
    outcome = read_in_python(folder, scratch)
    volume = outcome.only.volume
    assert np.array_equal(volume.hu, expected)
    assert volume.geometry.origin_mm == pytest.approx(image.GetOrigin())
    assert volume.geometry.spacing_mm[::-1] == pytest.approx(image.GetSpacing())
    assert outcome.warnings == ""


def test_a_decubitus_series_equals_simpleitks(tmp_path: Path) -> None:
    write(tmp_path, turned_series((0, 2, 1), (True, True, False)))
    assert_equals_simpleitk(tmp_path, tmp_path)


@needs_real_data
def test_a_real_series_equals_simpleitks(tmp_path: Path) -> None:
    assert_equals_simpleitk(DATA / "ct" / "LIDC-IDRI-0001", tmp_path)


@pytest.mark.parametrize("name", ["CT_small.dcm", "J2K_pixelrep_mismatch.dcm"])
def test_a_sample_slice_has_the_values_that_pydicom_gives(tmp_path: Path, name: str) -> None:
    (series,), _ = scan(sources_in([SAMPLES / name]), tmp_path)
    (image,) = series.instances[0].slices
    decode_into({image: (hu := np.empty(image.encoding.shape, np.int16))}, unwatched)
    original = pydicom.dcmread(SAMPLES / name)
    expected = pydicom.pixels.apply_modality_lut(original.pixel_array, original)
    expected[original.pixel_array == original.get("PixelPaddingValue")] = AIR_HU
    np.testing.assert_array_equal(hu, expected)


@pytest.mark.filterwarnings("ignore:::pydicom")
def test_headers_parse_as_pydicom_parses_them(monkeypatch: pytest.MonkeyPatch) -> None:
    # Reading otherwise ends as soon as an object proves not to be CT.
    monkeypatch.setattr("lungmark.imaging.dicom.header.READ_SIZES", [2**22])
    compared = 0
    for path in sorted(SAMPLES.glob("*.dcm")):
        original = pydicom.dcmread(path, force=True)
        if original.get("SOPClassUID") and original.get("Rows"):
            header = read_header(path)
            assert header, path.name
            assert header.fields.code("SeriesInstanceUID") == original.get("SeriesInstanceUID", ""), path.name
            assert header.fields.word("Rows") == original.Rows, path.name
            compared += 1
    assert compared > 50


def test_all_of_pydicoms_samples_together_are_read_or_explained(tmp_path: Path) -> None:
    outcome = read(SAMPLES, tmp_path)
    assert "MR Image Storage" in outcome.refusals
    assert "CT localizer" in outcome.refusals
    assert all("dicomdirtests" in volume.instances[0].source.name for volume in outcome.volumes)
    assert outcome.volumes
