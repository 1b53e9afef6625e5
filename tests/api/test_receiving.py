"""Studies that are pushed, by STOW-RS or to the listener."""

import threading
from contextlib import contextmanager
from datetime import UTC, datetime

import pydicom
import pytest
import sqlalchemy as sa
from pydicom import uid

from lungmark.exchange import arrivals
from lungmark.exchange.listener import keep_listening
from tests.api.exchanging import items, stow
from tests.imaging.dicom.phantom import HU, ct_series, encoded, write
from tests.peers import free_port, needs_dicom_tools, tool
from tests.servers import wait_for


def inbox(site):
    return list(site.blobs.sizes("inbox"))


def slices_stored(admin):
    return [series["shape"][0] for study in items(admin, "/studies") for series in study["series"]]


def test_a_series_is_imported_once_when_it_has_stopped_arriving(
    site, admin, work, later, postponed, queued, tmp_path
):
    files = write(tmp_path, ct_series())
    for path in files:
        assert stow(admin, [path]).status_code == 200
    queued.extend(postponed)
    work()
    assert (slices_stored(admin), len(inbox(site)), items(admin, "/arrivals")[0]["images"]) == ([], 12, 12)

    later()

    assert (slices_stored(admin), inbox(site), items(admin, "/arrivals")) == ([12], [], [])
    assert items(admin, "/studies")[0]["series"][0]["id"] == 1


def test_a_lone_slice_is_kept_and_shown_until_the_rest_comes(site, admin, later, tmp_path):
    files = write(tmp_path, ct_series())
    stow(admin, files[:1])
    later()
    assert "only one slice" in items(admin, "/arrivals")[0]["fault"]
    assert admin.get("/troubles").json()["arrivals"] == 1

    stow(admin, files[1:])
    assert admin.delete("/arrivals/1").status_code == 409
    later()
    assert (slices_stored(admin), inbox(site)) == ([12], [])


def test_the_receipt_answers_for_each_instance(site, admin, later, tmp_path):
    images = ct_series()
    images[0].PixelData = b"\0\0"
    images[1].SOPClassUID = uid.SecondaryCaptureImageStorage
    images[2].StudyInstanceUID = "1.2.7"
    files = write(tmp_path, images)
    (tmp_path / "junk").write_text("no DICOM")

    answer = stow(admin, [*files, tmp_path / "junk"], "1.2.1")

    receipt = pydicom.Dataset.from_json(answer.json())
    assert answer.status_code == 202
    assert [each.get("ReferencedSOPInstanceUID") for each in receipt.FailedSOPSequence] == [
        "1.2.3.4.3",
        None,
    ]
    assert [each.get("WarningReason") for each in receipt.ReferencedSOPSequence] == [None, 0xB006] + [
        None
    ] * 9
    assert stow(admin, [tmp_path / "junk"]).status_code == 409
    stow(admin, files[:1])
    later()
    assert len(inbox(site)) == 1
    assert "1 damaged" in items(admin, "/studies")[0]["series"][0]["warnings"][0]
    admin.delete("/arrivals/1").raise_for_status()
    assert inbox(site) == []


@pytest.mark.parametrize(
    ("rules", "unwanted"),
    [
        ({"thickest_mm": 3}, {"SliceThickness": 5}),
        ({"originals_only": True}, {"ImageType": ["DERIVED", "SECONDARY", "AXIAL"]}),
        ({"with_words": ["thorax", "chest"]}, {"SeriesDescription": "Head"}),
        ({"without_words": ["mip"]}, {"SeriesDescription": "CHEST MIP"}),
    ],
)
def test_rules_choose_the_series_that_are_kept(admin, later, tmp_path, rules, unwanted):
    admin.put("/receiving", json={"rules": rules}).raise_for_status()
    stow(
        admin,
        write(tmp_path, ct_series() + ct_series(HU[:5], first=50, SeriesInstanceUID="1.2.5", **unwanted)),
    )
    later()
    assert slices_stored(admin) == [12]


@pytest.mark.local_only
def test_todays_exam_is_queued_before_an_upload_and_that_before_a_backfill(site, admin, add, later, tmp_path):
    def exam(number, day):
        return write(tmp_path / str(number), ct_series(StudyInstanceUID=f"1.3.{number}", StudyDate=day))

    stow(admin, exam(1, "20200101"))
    later()
    add(exam(2, "20200101"))
    stow(admin, exam(3, f"{datetime.now(UTC):%Y%m%d}"))
    later()
    with site.transaction() as db:
        analyses = "SELECT priority FROM workflow_status WHERE queue_name = 'analyse' ORDER BY created_at"
        assert db.scalars(sa.text(analyses)).all() == [3, 2, 1]


@contextmanager
def listener(site, admin, **settings):
    port, stop = free_port(), threading.Event()
    callers = [
        {"ae_title": "SCANNER", "address": "127.0.0.1"},
        {"ae_title": "FAR", "address": "192.0.2.0/24"},
    ]
    wanted = {"listen": True, "host": "127.0.0.1", "port": port, "callers": callers} | settings
    admin.put("/receiving", json=wanted).raise_for_status()
    thread = threading.Thread(target=keep_listening, args=(site, stop))
    thread.start()
    try:
        wait_for(lambda: admin.get("/receiving/listener").json()["listening"])
        yield lambda program, *arguments, by="SCANNER", to="LUNGMARK": tool(
            program, "-aet", by, "-aec", to, "127.0.0.1", port, *arguments
        )
    finally:
        stop.set()
        thread.join()


@needs_dicom_tools
def test_the_listener_is_off_until_enabled_and_lets_in_only_its_callers(site, admin):
    assert admin.get("/receiving").json()["listen"] is False
    refused = admin.put("/receiving", json={"listen": True})
    assert (refused.status_code, refused.json()["detail"].startswith("list who may call")) == (422, True)
    with listener(site, admin) as call:
        assert call("echoscu").returncode == 0
        assert "Calling AE Title Not Recognized" in call("echoscu", by="FAR").stderr
        assert "Called AE Title Not Recognized" in call("echoscu", to="OTHER").stderr
        assert "FAR at 127.0.0.1" in admin.get("/receiving/listener").json()["turned_away"]
        admin.put("/receiving", json={})
        wait_for(lambda: call("echoscu").returncode)
    with listener(site, admin, callers=[{"ae_title": "SCANNER", "address": "192.0.2.1"}]) as call:
        assert call("echoscu").returncode
        assert "no allowed address" in admin.get("/receiving/listener").json()["turned_away"]


@needs_dicom_tools
@pytest.mark.local_only
def test_success_is_answered_only_for_what_is_stored(site, admin, later, monkeypatch, tmp_path):
    files = write(tmp_path / "ct", [encoded(image, uid.JPEGLosslessSV1) for image in ct_series()])
    report = write(tmp_path / "sr", ct_series(first=50, SOPClassUID=uid.XRayRadiationDoseSRStorage)[:1])

    def disk_is_full(*_):
        raise OSError(28, "No space left on device")

    with listener(site, admin) as call:
        with monkeypatch.context() as patch:
            patch.setattr("os.fsync", disk_is_full)
            assert "OutOfResources" in call("storescu", "-v", "-xs", files[0]).stderr
        assert (inbox(site), items(admin, "/arrivals")) == ([], [])
        with monkeypatch.context() as patch:
            patch.setattr("lungmark.pacs.receiving.MAX_INSTANCE_BYTES", 2**20)
            huge = write(tmp_path / "huge", ct_series(HU[:1].repeat(256, 1).repeat(200, 2)))
            assert call("storescu", *huge).returncode
        assert call("storescu", "-R", "-xs", *report, *files).returncode == 0
    assert len(inbox(site)) == 12
    later()
    assert slices_stored(admin) == [12]


def test_slices_that_come_during_a_failing_import_are_imported(admin, later, tmp_path, monkeypatch):
    files = write(tmp_path, ct_series())
    stow(admin, files[:6])

    def fail_once(*_):
        patch.undo()
        stow(admin, files[6:])
        raise ValueError

    with monkeypatch.context() as patch:
        patch.setattr(arrivals, "_import", fail_once)
        later()
    later()
    assert slices_stored(admin) == [12]
