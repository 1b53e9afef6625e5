"""Folders, discs and zips."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from shutil import copy
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest
from pydicom.data import get_testdata_file

from lungmark.imaging.dicom import Source, load, scan, sources_in
from tests.imaging.dicom.phantom import ct_series, read, write

DISC_CLUTTER = ["__MACOSX/._IM1", ".DS_Store", "autorun.inf", "viewer.exe", "lib/a.dll", "manual.pdf"]


def zipped(path: Path, members: Mapping[str, bytes], method: int = ZIP_DEFLATED) -> Path:
    with ZipFile(path, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


@pytest.fixture
def members(tmp_path: Path) -> dict[str, bytes]:
    return {f"dir/{path.name}": path.read_bytes() for path in write(tmp_path / "loose", ct_series())}


def test_files_are_known_by_content_whatever_their_names(tmp_path: Path) -> None:
    for number, path in enumerate(write(tmp_path, ct_series())):
        target = tmp_path / f"SE{number // 4}" / ["IM1", "a.IMA", "1.2.840.1", "b.zip"][number % 4]
        target.parent.mkdir(exist_ok=True)
        path.rename(target)
    read(tmp_path).assert_same()


def test_sources_are_sorted_and_named_from_the_given_folder_down(tmp_path: Path) -> None:
    (tmp_path / "cd/a").mkdir(parents=True)
    for name in ["cd/b", "cd/a/2", "cd/a/1", os.fsdecode(b"cd/\xff"), "loose"]:
        (tmp_path / name).touch()
    (tmp_path / "cd/a/loop").symlink_to(tmp_path / "cd")
    names = [source.name for source in sources_in([tmp_path / "cd", tmp_path / "loose"])]
    assert names == ["cd/a/1", "cd/a/2", "cd/b", "cd/\N{REPLACEMENT CHARACTER}", "loose"]


def test_missing_paths_and_pipes_are_named(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    _, skipped = scan(sources_in([tmp_path / "pipe", tmp_path / "absent"]), tmp_path)
    assert [entry.what for entry in skipped] == ["pipe", "absent"]


def test_a_stale_dicomdir_is_passed_over(tmp_path: Path) -> None:
    write(tmp_path, ct_series())
    copy(str(get_testdata_file("DICOMDIR", download=False)), tmp_path)
    outcome = read(tmp_path)
    outcome.assert_same()
    assert [entry.what for entry in outcome.skipped] == ["1 other file"]


def test_the_clutter_of_a_disc_gets_one_count(tmp_path: Path, members: dict[str, bytes]) -> None:
    outcome = read(zipped(tmp_path / "cd.zip", members | dict.fromkeys(DISC_CLUTTER, b"clutter")))
    outcome.assert_same()
    assert [entry.what for entry in outcome.skipped] == ["6 other files"]


@pytest.mark.parametrize(
    ("names", "entries"),
    [
        (["a.txt", "b.pdf"], ["x.zip/a.txt", "x.zip/b.pdf"]),
        ([f"{n}.txt" for n in range(9)], ["9 other files"]),
    ],
)
def test_a_few_ordinary_files_are_named_and_many_are_counted(
    tmp_path: Path, names: list[str], entries: list[str]
) -> None:
    outcome = read(zipped(tmp_path / "x.zip", dict.fromkeys(names, b"\x08\x00 is no DICOM element")))
    assert [entry.what for entry in outcome.skipped] == entries


def test_zip_members_keep_their_names_and_bytes_across_scans(
    tmp_path: Path, members: dict[str, bytes]
) -> None:
    scratch = tmp_path / "scratch"
    (series,), _ = scan([Source(zipped(tmp_path / "0001", members), "a.zip")], scratch)
    scan([Source(zipped(tmp_path / "0002", dict.fromkeys(members, b"other")), "a.zip")], scratch)
    unpacked = {instance.source.name: instance.source.path.read_bytes() for instance in series.instances}
    assert list(unpacked.items()) == [(f"a.zip/{name}", data) for name, data in members.items()]


def test_a_zip_may_hold_a_zip_but_no_more(tmp_path: Path, members: dict[str, bytes]) -> None:
    two = zipped(tmp_path / "2.zip", {"1.zip": zipped(tmp_path / "1.zip", members).read_bytes()})
    read(two).assert_same()
    outcome = read(zipped(tmp_path / "3.zip", {"2.zip": two.read_bytes()}))
    assert outcome.volumes == []
    assert "3.zip/2.zip/1.zip: The zip lies too deep" in outcome.refusals


@pytest.mark.parametrize("fault", ["encrypted", "cut short", "empty", "other than Deflate"])
def test_a_bad_zip_is_refused_with_the_reason_and_the_rest_loads(
    tmp_path: Path, members: dict[str, bytes], fault: str
) -> None:
    bad = tmp_path / "loose" / "bad.zip"
    zipped(
        bad, {} if fault == "empty" else {"IM": b"x" * 99}, ZIP_BZIP2 if "Deflate" in fault else ZIP_DEFLATED
    )
    data = bytearray(bad.read_bytes())
    if fault == "encrypted":
        data[data.index(b"PK\x01\x02") + 8] |= 1
    bad.write_bytes(data[:-30] if fault == "cut short" else data)
    outcome = read(tmp_path / "loose")
    outcome.assert_same()
    (entry,) = outcome.skipped
    assert entry.what.startswith("loose/bad.zip")
    assert fault in entry.reason


def test_a_member_that_fails_its_checksum_is_named(tmp_path: Path, members: dict[str, bytes]) -> None:
    path = zipped(tmp_path / "a.zip", members, method=0)
    path.write_bytes(path.read_bytes().replace(members["dir/IM05"][-20:], bytes(20)))
    outcome = read(path)
    assert outcome.only.filled_slices == (5,)
    assert "a.zip/dir/IM05: Damaged" in outcome.refusals


def test_nothing_is_written_outside_the_scratch_folder(tmp_path: Path) -> None:
    scratch = tmp_path / "a" / "b" / "scratch"
    path = zipped(tmp_path / "x.zip", {"../../escaped": b"x", str(tmp_path / "absolute"): b"x"})
    assert "x.zip/../../escaped: Its path leads outside" in read(path, scratch).refusals
    assert [p for p in tmp_path.rglob("*") if p.is_file() and not p.is_relative_to(scratch)] == [path]


def test_each_stage_reports_progress_to_its_end(tmp_path: Path, members: dict[str, bytes]) -> None:
    latest: dict[str, tuple[int, int]] = {}

    def watch(stage: str, done: int, total: int) -> None:
        latest[stage] = (done, total)

    (series,), _ = scan(sources_in([zipped(tmp_path / "a.zip", members)]), tmp_path, watch)
    load(series, watch)
    assert latest == dict.fromkeys(["Unpacking", "Reading headers", "Decoding slices"], (12, 12))


def test_importing_the_package_does_not_import_scipys_parts() -> None:
    check = "import sys, lungmark.imaging.dicom; sys.exit('scipy.ndimage' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
