import json
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import SimpleITK
import zstandard

from lungmark.imaging.dicom import limits, sources_in
from lungmark.imaging.phantom import make_phantom
from lungmark.studies.service import import_sources
from tests.imaging.dicom.phantom import HU, ct_series, turned_series, write
from tests.servers import mark_nodules, upload


def stored_files(site):
    return {path: path.stat().st_mtime_ns for path in (site.settings.data_dir / "blobs").rglob("*.*")}


@pytest.mark.parametrize(("encoding", "decode"), [("zstd", zstandard.decompress), ("identity", bytes)])
def test_shuffled_files_come_back_as_the_same_hu_in_order(admin, add, chest, encoding, decode):
    volume = chest(1).phantom.volume
    (series,) = add(random.Random(0).sample(chest(1).files, 40))["series"]
    assert series["hu_sha256"] == volume.sha256()
    assert series["origin_mm"] == pytest.approx(volume.geometry.origin_mm, abs=1e-3)

    path = f"/series/{series['id']}/slices/17"
    with admin.stream("GET", path, headers={"Accept-Encoding": encoding}) as response:
        planes = decode(b"".join(response.iter_raw()))
    low, high = np.frombuffer(planes, np.uint8).reshape(2, 192, 192).astype(np.uint16)
    assert response.headers.get("content-encoding", "identity") == encoding
    assert np.array_equal((low | high << 8).view(np.int16), volume.hu[17])
    assert admin.get(f"/series/{series['id']}/slices/40").status_code == 404


@pytest.mark.local_only
def test_originals_are_kept_byte_for_byte_and_scratch_is_cleared(site, add, chest):
    add(chest(1).files)
    kept = {path.read_bytes() for path in stored_files(site) if path.suffix == ".dcm"}
    assert kept == {path.read_bytes() for path in chest(1).files}
    assert not list((site.settings.data_dir / "scratch").iterdir())


def test_importing_again_as_a_zip_changes_nothing(site, admin, add, chest, queued, tmp_path):
    add(chest(1).files)
    before = admin.get("/studies").json(), stored_files(site), list(queued)
    with zipfile.ZipFile(tmp_path / "study.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in chest(1).files:
            archive.write(path, f"DICOM/{path.stem}")

    again = upload(admin, [tmp_path / "study.zip"]).json()

    assert (again["new_series"], again["skipped"], len(again["items"])) == (0, [], 1)
    assert (admin.get("/studies").json(), stored_files(site), queued) == before


def test_a_bad_file_is_named_and_the_rest_loads(admin, chest, tmp_path):
    (tmp_path / "cut.dcm").write_bytes(chest(1).files[20].read_bytes()[:5000])
    (tmp_path / "notes é.txt").write_text("not an image")
    (tmp_path / "empty.dcm").touch()
    bad = [tmp_path / name for name in ("cut.dcm", "notes é.txt", "empty.dcm")]

    result = upload(admin, [*chest(1).files[:20], *bad, *chest(1).files[21:], *chest(2).files]).json()

    assert {each["what"] for each in result["skipped"]} == {path.name for path in bad}
    gapped, whole = (study["series"][0] for study in result["items"])
    assert (gapped["shape"][0], gapped["filled_slices"], whole["warnings"]) == (40, [20], [])
    assert any("missing" in warning for warning in gapped["warnings"])


def test_an_upload_with_nothing_usable_is_refused_with_the_reasons(admin):
    response = admin.post("/studies", files={"files": ("report.txt", b"text")})
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert [each["what"] for each in response.json()["skipped"]] == ["report.txt"]


def test_an_upload_that_is_cut_short_imports_nothing(site, admin, chest):
    request = admin.build_request(
        "POST", "/studies", files=[("files", p.read_bytes()) for p in chest(1).files]
    )
    content_type = {"Content-Type": request.headers["Content-Type"]}
    response = admin.post("/studies", content=request.read()[:-200_000], headers=content_type)
    assert "cut short" in response.json()["detail"]
    assert admin.get("/studies").json()["total"] == 0
    assert not list((site.settings.data_dir / "scratch").iterdir())


def test_requests_past_a_limit_are_refused(admin, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    assert admin.post("/studies", files=[("files", b"x")] * 4).status_code == 413
    assert admin.post("/tokens", json={"label": "x" * 2**20}).status_code == 413


def test_progress_comes_line_by_line_before_the_result(admin, chest):
    response = upload(admin, chest(1).files, headers={"Accept": "application/x-ndjson"})
    *steps, last = map(json.loads, response.text.splitlines())
    assert steps
    assert all(0 <= step["done"] <= step["total"] for step in steps)
    assert last["result"]["new_series"] == 1


def test_late_slices_complete_the_series_and_keep_its_marks(admin, add, chest):
    early = add(chest(1).files[:-3])
    read = mark_nodules(admin, early, chest(1).nodules, sign=False)

    (series,) = add(chest(1).files[-3:])["series"]

    assert series["hu_sha256"] == chest(1).phantom.volume.sha256()
    assert "More slices" in admin.post(f"/reads/{read['id']}/signature", json={}).json()["detail"]
    marks = admin.post(f"/series/{series['id']}/read").json()["read"]["marks"]
    assert marks == read["marks"]
    assert {mark["acquisition"] for mark in marks.values()} == {series["acquisition"]}
    assert admin.post(f"/reads/{read['id']}/signature", json={}).status_code == 200


def test_simultaneous_imports_of_parts_make_one_whole_series(site, admin, chest):
    parts = [chest(1).files[start : start + 14] for start in (0, 13, 26)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda part: import_sources(site, sources_in(part)), parts))
    (study,) = admin.get("/studies").json()["items"]
    assert [series["hu_sha256"] for series in study["series"]] == [chest(1).phantom.volume.sha256()]


def test_two_people_who_share_an_id_are_kept_apart(add, chest):
    first, second = add(chest(1, PatientID="7").files), add(chest(2, PatientID="7").files)
    assert first["patient"]["id"] != second["patient"]["id"]
    assert "kept apart" in second["series"][0]["warnings"][0]


def test_the_thin_axial_series_opens_first_and_the_others_are_offered(add, tmp_path):
    thick = ct_series(HU[::4], [0, 5, 10], 100, SeriesInstanceUID="1.2.5", SliceThickness=5)
    coronal = turned_series((1, 0, 2), (False, True, False), SeriesInstanceUID="1.2.6", SliceThickness=0.5)
    study = add(write(tmp_path, [*thick, *coronal, *ct_series(first=200)]))
    assert {each["series_uid"]: each["is_primary"] for each in study["series"]} == {
        "1.2.2": True,
        "1.2.5": False,
        "1.2.6": False,
    }


def test_a_research_file_is_imported_once_and_its_header_reaches_no_other_file(admin, chest, tmp_path):
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(chest(1).phantom.volume.hu), tmp_path / "scan.mhd")
    pair = [tmp_path / "scan.mhd", tmp_path / "scan.raw"]
    assert [upload(admin, pair).json()["new_series"] for _ in range(2)] == [1, 0]

    pair[0].write_text(pair[0].read_text().replace("scan.raw", str(pair[1])))
    assert "Send the two together" in upload(admin, pair[:1]).json()["detail"]


def test_the_demo_loads_once(admin, monkeypatch):
    monkeypatch.setattr("lungmark.demo.service._SEEDS", (3, 4))
    # At its full size, which the other tests of the demo are spared.
    monkeypatch.setattr("lungmark.demo.service.make_phantom", make_phantom)
    first, again = admin.post("/demo").json(), admin.post("/demo").json()
    assert (first["new_series"], again["new_series"]) == (2, 0)
    assert all(study["synthetic"] and "SYNTHETIC" in study["patient"]["name"] for study in first["items"])
    assert admin.get("/studies?read_state=signed").json()["total"] == 1


def test_an_upload_that_announces_too_much_is_refused_unread(admin):
    headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": str(21 * 10**9)}
    assert admin.post("/studies", content=b"", headers=headers).status_code == 413
