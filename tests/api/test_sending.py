"""Results, downloaded and delivered to a real PACS."""

import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydicom import uid
from pynetdicom import AE, evt
from pynetdicom.dimse import DIMSEServiceProvider

from lungmark.pacs import receiving
from lungmark.pacs.dimse import DimseNode
from tests.api.exchanging import add_peer, downloaded, items, stow
from tests.api.readers import Reader
from tests.imaging.dicom.phantom import ct_series, write
from tests.peers import free_port
from tests.results.reading_back import segment_points, text_of
from tests.servers import mark_at, mark_nodules, upload


@pytest.fixture
def real(chest):
    return chest(1, real=True)


def nowhere():
    return {"protocol": "dimse", "host": "127.0.0.1", "port": free_port(), "ae_title": "DOWN"}


def states(client):
    return [(each["read_id"], each["state"]) for each in items(client, "/deliveries")][::-1]


def test_a_signed_read_downloads_with_its_marks_and_says_what_came_late(admin, add, real):
    study = add(real.files[:-2])
    read = mark_nodules(admin, study, real.nodules, sign=False)
    assert (
        admin.get(f"/reads/{read['id']}/dicom").status_code == admin.get("/series/1/dicom").status_code == 409
    )
    admin.post(f"/reads/{read['id']}/signature", json={"complete": False})
    add(real.files[-2:])

    objects = downloaded(admin, f"/reads/{read['id']}")

    for number, (centre_mm, _) in enumerate(real.nodules, 1):
        assert segment_points(objects["segmentation-1"], number).mean(axis=0) == pytest.approx(
            centre_mm, abs=3.5
        )
    assert objects["report"].VerifyingObserverSequence[0].VerifyingObserverName == "admin^"
    assert all(words in text_of(objects["report"]) for words in ("more nodules", "arrived after signing"))


@pytest.mark.parametrize("protocol", ["dimse", "dicomweb"])
def test_findings_and_then_the_signed_read_go_once_each_and_start_nothing_on_return(
    site, admin, add, real, work, later, orthanc, protocol, tmp_path
):
    add_peer(admin, getattr(orthanc, protocol), send_signed=True, send_unverified=True, kinds=["sr", "seg"])
    study = add(real.files)
    work()
    assert sorted(each.SeriesDescription for each in orthanc.results()) == [
        "Lungmark UNVERIFIED outlines",
        "Lungmark UNVERIFIED report",
    ]
    read = mark_nodules(admin, study, real.nodules)
    work()
    assert states(admin) == [(None, "done"), (read["id"], "done")]
    assert len(orthanc.client.get("/studies").json()) == 1

    assert stow(admin, write(tmp_path, orthanc.results())).status_code == 202
    stow(admin, real.files)
    later()
    assert (len(orthanc.results()), len(states(admin)), items(admin, "/arrivals")) == (4, 2, [])
    assert [series["id"] for series in admin.get("/studies/1").json()["series"]] == [1]


def test_a_scan_that_was_not_analysed_says_so_in_the_pacs(admin, add, work, orthanc, tmp_path):
    add_peer(admin, orthanc.dimse, send_unverified=True, kinds=["sr"])
    add(write(tmp_path, ct_series()))
    work()
    assert [each.SeriesDescription for each in orthanc.results()] == ["Lungmark: NOT ANALYSED"]


def test_nothing_leaves_that_a_reader_should_not_see_yet(admin, radiologist, add, real, work):
    peer = {"peer_id": add_peer(admin, nowhere(), send_signed=True, send_unverified=True)}
    admin.put("/reading-mode", json={"mode": "second_reader"})
    study = add(real.files)
    admin.put("/studies/1/assignees", json={"user_ids": [1, 2]}).raise_for_status()
    work()
    assert (
        admin.post("/series/1/deliveries", json=peer).status_code
        == admin.get("/series/1/dicom").status_code
        == 409
    )

    first, second = Reader(admin, study), Reader(radiologist, study)
    for reader in (first, second):
        assert states(admin) == []
        assert admin.post(f"{first.path}/deliveries", json=peer).status_code == 409
        assert radiologist.get(f"{first.path}/dicom").status_code == 409
        reader.client.post(f"{reader.path}/own-pass")
        reader.sign().raise_for_status()
        work()
    assert states(admin) == [(first.id, "waiting"), (second.id, "waiting")]


def test_a_read_that_was_amended_while_it_waited_is_not_sent(admin, add, real, work, later):
    add_peer(admin, nowhere(), send_signed=True)
    read = mark_nodules(admin, add(real.files), [])
    work()
    assert "Nothing that speaks DICOM" in items(admin, "/deliveries?troubled=true")[0]["fault"]
    amendment = admin.post(f"/reads/{read['id']}/amendment", json={"reason": "One more."}).json()
    admin.post(f"/reads/{amendment['id']}/signature", json={})
    later()
    assert states(admin) == [(read["id"], "cancelled"), (amendment["id"], "waiting")]
    admin.post("/deliveries/2/cancellation")
    later()
    assert (states(admin)[1][1], admin.get("/troubles").json()["deliveries"]) == ("cancelled", 0)


def test_only_the_objects_that_were_refused_are_sent_again(admin, add, real, work, later):
    received, answers = [], {uid.ComprehensiveSRStorage: [0xA700, 0xB000], uid.SegmentationStorage: [0]}

    def store(event):
        received.append(event.request.AffectedSOPClassUID)
        return answers[received[-1]].pop(0)

    pacs = AE("DOWN")
    for each in answers:
        pacs.add_supported_context(each)
    server = pacs.start_server(("127.0.0.1", 0), block=False, evt_handlers=[(evt.EVT_C_STORE, store)])
    add_peer(
        admin, nowhere() | {"port": server.server_address[1]}, send_signed=True, kinds=["sr", "seg", "gsps"]
    )
    mark_nodules(admin, add(real.files), real.nodules)
    work()
    assert "Comprehensive SR Storage: status A700" in items(admin, "/deliveries")[0]["fault"]
    later()
    pacs.shutdown()

    (delivery,) = items(admin, "/deliveries")
    assert (delivery["state"], delivery["objects_stored"], len(received)) == ("waiting", 2, 3)
    assert "1 object. Grayscale Softcopy Presentation State Storage: it does not take" in delivery["fault"]
    sent = [(each["what"], each["study_id"]) for each in items(admin, "/audit?act=exported")]
    assert sent == [(f"Send results to {delivery['peer']}", delivery["study_id"])] * 2


@pytest.mark.parametrize(
    ("status", "body"), [(200, b"<html>Sign in</html>"), (200, b"{}"), (302, b""), (401, b"")]
)
def test_a_web_answer_that_is_no_receipt_counts_as_a_failure(admin, add, work, tmp_path, status, body):
    headers = []

    class Pacs(BaseHTTPRequestHandler):
        def do_POST(self):
            headers.append(self.headers["Authorization"])
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Pacs) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = {"protocol": "dicomweb", "url": f"http://127.0.0.1:{server.server_port}"}
        add_peer(admin, address, send_unverified=True, authorization="Bearer secret")
        add(write(tmp_path, ct_series()))
        work()
    assert (states(admin), headers) == ([(None, "waiting")], ["Bearer secret"])


def test_credentials_are_never_shown_and_do_not_follow_a_changed_address(admin):
    wanted = {"name": "PACS", "address": {"protocol": "dicomweb", "url": "http://127.0.0.1:1/a"}}
    assert "secret" not in admin.post("/peers", json=wanted | {"authorization": "Basic secret"}).text
    assert admin.put("/peers/1", json=wanted).json()["has_authorization"]
    wanted["address"]["url"] = "http://127.0.0.1:1/b"
    assert not admin.put("/peers/1", json=wanted).json()["has_authorization"]


def test_results_wait_for_a_ruling_and_go_again_under_a_corrected_identity(
    admin, add, work, later, orthanc, tmp_path
):
    add_peer(admin, orthanc.dimse, send_signed=True, kinds=["sr"])
    read = mark_nodules(admin, add(write(tmp_path / "1", ct_series())), [])
    work()
    upload(admin, write(tmp_path / "2", ct_series(PatientID="P2")))
    assert admin.post(f"/reads/{read['id']}/deliveries", json={"peer_id": 1}).status_code == 409
    admin.post("/corrections/1/ruling", json={"accept": True, "reason": "Put right."})
    work()
    assert sorted(each.PatientID for each in orthanc.results()) == ["P1", "P2"]

    third = {"patient_id": "P3", "name": "Doe^Jane"}
    admin.post(
        "/patients/2/split", json={"study_ids": [1], "patient": third, "reason": "Again."}
    ).raise_for_status()
    add(write(tmp_path / "3", ct_series(PatientID="P3")))
    work()
    assert sorted(each.PatientID for each in orthanc.results()) == ["P1", "P2", "P3"]


def test_a_read_that_is_withheld_for_a_time_is_sent_after_it(
    admin, radiologist, add, work, later, orthanc, tmp_path
):
    add_peer(admin, orthanc.dimse, send_signed=True, kinds=["sr"])
    study = add(write(tmp_path, ct_series()))
    mark_nodules(admin, study, [])
    orthanc.stop()
    work()
    admin.put("/studies/1/assignees", json={"user_ids": [1, 2]})
    orthanc.start()
    later()
    assert orthanc.results() == []
    mark_nodules(radiologist, study, [])
    later()
    assert [state for _, state in states(admin)] == ["done", "done"]


def test_earlier_reads_and_imported_marks_are_not_sent_unasked(site, admin, add, work, tmp_path):
    mark_nodules(admin, add(write(tmp_path, ct_series())), [])
    add_peer(admin, nowhere(), send_signed=True)
    table = "seriesuid,coordX,coordY,coordZ,diameter_mm\n1.2.2,-36,-23,0,3"
    assert admin.post("/marks?signed=true", files={"file": ("marks.csv", table)}).json()["signed"] == 1
    work()
    assert states(admin) == []


def test_a_mark_is_exported_on_the_best_current_series_that_shows_it(admin, add, tmp_path):
    thick = ct_series(
        offsets_mm=range(0, 60, 5), first=100, SeriesInstanceUID="1.2.5", SeriesNumber=9, SliceThickness=5
    )
    thin = write(tmp_path / "thin", ct_series())
    gapped = Reader(admin, add([*thin[:4], *thin[6:], *write(tmp_path / "thick", thick)]))
    whole, other = add(thin)["series"]
    reader = Reader(admin, {"series": [whole]})
    Reader(admin, {"series": [other]}).change(
        marks={
            "near": mark_at(other["id"], (-36, -23, 2.5), 2),
            "far": mark_at(other["id"], (-36, -23, 42.5), 2),
        }
    ).raise_for_status()
    gapped.sign().raise_for_status()

    objects = downloaded(admin, reader.path)

    segments = [objects["segmentation-1"], objects["segmentation-2"]]
    assert [each.ReferencedSeriesSequence[0].SeriesInstanceUID for each in segments] == ["1.2.2", "1.2.5"]
    assert [segment_points(each)[:, 2].mean() for each in segments] == pytest.approx([2.5, 42.5])
    assert "missing" not in text_of(objects["report"])


def test_an_answer_reaches_its_caller_though_the_associations_own_thread_runs_first(monkeypatch):
    pacs = AE("PACS")
    pacs.add_supported_context(receiving.VERIFICATION)
    server = pacs.start_server(("127.0.0.1", 0), block=False)
    send = DIMSEServiceProvider.send_msg

    def send_and_be_overtaken(messages, *message):
        send(messages, *message)
        if messages.assoc.is_requestor:
            messages.assoc._reactor_checkpoint.set()
            time.sleep(0.2)

    monkeypatch.setattr(DIMSEServiceProvider, "send_msg", send_and_be_overtaken)
    monkeypatch.setattr(receiving, "ANSWER_TIMEOUT_S", 5)
    try:
        DimseNode(*server.server_address, "PACS", "LUNGMARK").check()
    finally:
        pacs.shutdown()
