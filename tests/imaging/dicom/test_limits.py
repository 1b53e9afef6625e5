"""Past a limit, input is refused before its memory or disk is claimed."""

import subprocess
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from pydicom import uid

from lungmark.imaging.dicom import TooLarge, limits
from tests.imaging.dicom.phantom import (
    HU,
    Outcome,
    ct_series,
    encoded,
    read,
    read_in_python,
    round_trip,
    write,
)
from tests.servers import LUNGMARK


def with_peak_bytes(work: Callable[[], Outcome]) -> tuple[Outcome, int]:
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("limit", "words"), [("MAX_FILES", "10 files"), ("MAX_UNPACKED_BYTES", "GB")])
@pytest.mark.parametrize("name", ["ct", "ct.zip"])
def test_too_much_input_is_refused_before_anything_is_unpacked(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, limit: str, words: str, name: str
) -> None:
    with ZipFile(tmp_path / "ct.zip", "w", ZIP_DEFLATED) as archive:
        for path in write(tmp_path / "ct", ct_series()):
            archive.write(path, path.name)
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(TooLarge, match=words):
        read(tmp_path / name, tmp_path / "scratch")
    assert not (tmp_path / "scratch").exists()


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ({"Rows": 60_000, "Columns": 60_000}, "past the limit of 2048"),
        ({"NumberOfFrames": 1_000_000}, "past the limit of 5,000"),
        ({"Rows": 2048, "Columns": 2048, "NumberOfFrames": 400}, "1,500,000,000 voxels"),
        ({"Rows": 2048, "Columns": 2048}, "does not match its stated size"),
        (
            {"PixelSpacing": [0.001, 100], "ImageOrientationPatient": [0.8, 0.6, 0, -0.6, 0.8, 0]},
            "need a grid",
        ),
    ],
    ids=["matrix", "frames", "voxels", "absent pixels", "resampled grid"],
)
def test_a_header_that_claims_a_huge_image_allocates_nothing(
    tmp_path: Path, claim: dict[str, Any], words: str
) -> None:
    write(tmp_path, ct_series(**claim))
    outcome, peak_bytes = with_peak_bytes(lambda: read_in_python(tmp_path))
    assert outcome.volumes == []
    assert words in outcome.refusals
    assert peak_bytes < 2**21
    read(tmp_path)


@pytest.mark.parametrize(("limit", "most"), [("MAX_SLICES", len(HU)), ("MAX_VOXELS", HU.size)])
def test_a_series_loads_at_a_limit_and_not_past_it(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, limit: str, most: int
) -> None:
    monkeypatch.setattr(limits, limit, most)
    round_trip(tmp_path, ct_series()).assert_same()
    monkeypatch.setattr(limits, limit, most - 1)
    assert 'Series 3 ("CHEST"): Its 12 slices' in read(tmp_path).refusals


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGLosslessSV1])
def test_a_large_matrix_loads_in_little_more_memory_than_its_volume(tmp_path: Path, syntax: str) -> None:
    hu = np.zeros((12, 1024, 1024), np.int16)
    write(tmp_path, [encoded(image, syntax) for image in ct_series(hu)])
    outcome, peak_bytes = with_peak_bytes(lambda: read_in_python(tmp_path))
    outcome.assert_same(hu)
    assert peak_bytes < 1.25 * hu.nbytes


def test_what_is_past_the_true_limits_is_refused_within_a_gigabyte_and_seconds(tmp_path: Path) -> None:
    def refusal(path: Path) -> str:
        capped = ["bash", "-c", 'ulimit -v 1000000 -t 20 && exec "$@"', "-", LUNGMARK, "inspect", path]
        done = subprocess.run(capped, capture_output=True, text=True)
        assert done.returncode == 1
        return done.stderr

    with ZipFile(tmp_path / "many.zip", "w") as archive:
        for number in range(limits.MAX_FILES + 1):
            archive.writestr(str(number), b"")
    assert "100,000 files" in refusal(tmp_path / "many.zip")

    with ZipFile(tmp_path / "large.zip", "w", ZIP_DEFLATED) as archive:
        for number in range(6):
            archive.writestr(str(number), bytes(1000))
            archive.infolist()[-1].file_size = 4 * 10**9
    assert "20 GB" in refusal(tmp_path / "large.zip")

    write(tmp_path / "ct", ct_series(Rows=60_000, Columns=60_000))
    assert "past the limit of 2048" in refusal(tmp_path / "ct")
