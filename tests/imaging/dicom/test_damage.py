"""A damaged file is named, and never stops or spoils the rest."""

from functools import cache
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import Dataset, dcmwrite, uid

from tests.imaging.dicom.phantom import (
    ENCODERS,
    HU,
    Outcome,
    ct_series,
    encoded,
    enhanced,
    read,
    read_in_python,
    round_trip,
    with_codestreams,
    write,
)

CODESTREAMS = [uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.HTJ2KLossless]
SYNTAXES = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    *CODESTREAMS,
]
edits = st.lists(
    st.tuples(st.integers(0, 10**6), st.binary(max_size=4), st.integers(0, 4)), min_size=1, max_size=4
)


def assert_slice_5_became_a_gap(outcome: Outcome, name: str = "IM05") -> None:
    expected = HU.copy()
    expected[5] = (HU[4] + HU[6]) // 2
    outcome.assert_same(expected, warned=True)
    assert outcome.only.filled_slices == (5,)
    (entry,) = outcome.skipped
    assert entry.what.endswith(name)
    assert entry.reason.startswith("Damaged")


def as_bytes(image: Dataset) -> bytes:
    dcmwrite(file := BytesIO(), image, enforce_file_format=True)
    return file.getvalue()


@cache
def files_in(syntax: str) -> list[bytes]:
    return [as_bytes(encoded(image, syntax)) for image in ct_series()[:5]]


def corrupted(data: bytes, changes: list[tuple[int, bytes, int]]) -> bytes:
    for place, new, removed in changes:
        # Scattered, since hypothesis favours small numbers and the preamble holds nothing.
        at = place * 7919 % len(data)
        data = data[:at] + new + data[at + (len(new) if removed else 1) :]
    return data


@pytest.mark.parametrize("kept", [0, 60, 140, 400, -300, -40], ids="{} bytes".format)
def test_a_truncated_file_is_named_and_leaves_a_gap(tmp_path: Path, kept: int) -> None:
    path = write(tmp_path, ct_series())[5]
    path.write_bytes(path.read_bytes()[:kept])
    assert_slice_5_became_a_gap(read(tmp_path))


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_short_pixel_data_is_noticed_in_every_encoding(tmp_path: Path, syntax: str) -> None:
    path = write(tmp_path, [encoded(image, syntax) for image in ct_series()])[5]
    path.write_bytes(path.read_bytes()[:-40])
    assert_slice_5_became_a_gap(read(tmp_path))


@pytest.mark.parametrize("syntax", CODESTREAMS, ids=lambda syntax: syntax.keyword)
def test_half_a_codestream_is_not_decoded_into_wrong_pixels(tmp_path: Path, syntax: str) -> None:
    images = ct_series()
    codestream = bytes(ENCODERS[syntax]((HU[5] + 1024).astype(np.uint16)))
    with_codestreams(images[5], syntax, [codestream[: len(codestream) // 2]])
    assert_slice_5_became_a_gap(round_trip(tmp_path, images))


def test_half_a_lossless_jpeg_is_noticed_though_it_keeps_its_end_marker(tmp_path: Path) -> None:
    images = ct_series()
    codestream = bytes(ENCODERS[uid.JPEGLosslessSV1]((HU[5] + 1024).astype(np.uint16)))
    with_codestreams(images[5], uid.JPEGLosslessSV1, [codestream[:-70] + codestream[-2:]])
    assert_slice_5_became_a_gap(round_trip(tmp_path, images))


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, *CODESTREAMS[:3]])
def test_pixels_of_another_size_than_stated_are_damage(tmp_path: Path, syntax: str) -> None:
    images = ct_series()
    images[5] = encoded(ct_series(np.tile(HU, (1, 2, 1)))[5], syntax)
    images[5].Rows = HU.shape[1]
    assert_slice_5_became_a_gap(round_trip(tmp_path, images))


def test_a_damaged_frame_costs_an_enhanced_file_only_that_frame(tmp_path: Path) -> None:
    frames = [bytes(ENCODERS[uid.JPEGLosslessSV1]((plane + 1024).astype(np.uint16))) for plane in HU]
    frames[5] = frames[5][:-30]
    whole = with_codestreams(enhanced(ct_series()), uid.JPEGLosslessSV1, frames)
    assert_slice_5_became_a_gap(round_trip(tmp_path, [whole]), "IM00, frame 6")


def test_a_damaged_end_slice_warns_though_it_leaves_no_gap(tmp_path: Path) -> None:
    path = write(tmp_path, ct_series())[-1]
    path.write_bytes(path.read_bytes()[:-40])
    outcome = read(tmp_path)
    outcome.assert_same(HU[:-1], warned=True)
    assert "IM11" in outcome.warnings


@settings(max_examples=250)
@given(st.sampled_from(SYNTAXES), edits)
def test_corrupt_bytes_in_one_file_never_stop_the_others(
    tmp_path_factory: pytest.TempPathFactory, syntax: str, changes: list[tuple[int, bytes, int]]
) -> None:
    folder = tmp_path_factory.mktemp("ct")
    *sound, last = files_in(syntax)
    for number, data in enumerate([*sound, corrupted(last, changes)]):
        (folder / str(number)).write_bytes(data)
    used = {instance.sop_uid for volume in read_in_python(folder).volumes for instance in volume.instances}
    assert used >= {f"1.2.3.4.{number}" for number in range(1, 5)}


@given(st.sampled_from(["enhanced", "zip"]), edits)
def test_a_corrupt_container_gives_a_volume_or_a_reason(
    tmp_path_factory: pytest.TempPathFactory, kind: str, changes: list[tuple[int, bytes, int]]
) -> None:
    data = as_bytes(encoded(enhanced(ct_series()[:3]), uid.JPEGLSLossless))
    if kind == "zip":
        with ZipFile(packed := BytesIO(), "w") as archive:
            archive.writestr(ZipInfo("IM1"), data, ZIP_DEFLATED)
        data = packed.getvalue()
    path = tmp_path_factory.mktemp("ct") / "upload"
    path.write_bytes(corrupted(data, changes))
    outcome = read(path)
    assert outcome.volumes or outcome.skipped
