"""Lungmark's own processes between a real scanner's sender and a real PACS."""

import numpy as np
import pydicom
import pytest

from tests.api.exchanging import add_peer, items
from tests.imaging.dicom.phantom import write
from tests.peers import faults_in, needs_dicom_tools, tool
from tests.real_data import DATA, known_nodules, needs_real_data
from tests.results.reading_back import middle, report_points, segment_points
from tests.servers import Installation, mark_nodules, wait_for


@needs_dicom_tools
@needs_real_data
def test_a_real_study_is_pushed_in_and_its_results_come_back_though_the_pacs_was_down(tmp_path, orthanc):
    files = sorted((DATA / "ct" / "LIDC-IDRI-0001").glob("*.dcm"))
    images = {
        (each.SOPInstanceUID, None): each
        for each in (pydicom.dcmread(path, stop_before_pixels=True) for path in files)
    }
    first = next(iter(images.values()))
    ((centre_mm, diameter_mm),) = known_nodules(first.SeriesInstanceUID)
    with Installation(tmp_path) as lungmark:
        lungmark.serve()
        admin = lungmark.client()
        callers = [{"ae_title": title, "address": "127.0.0.1"} for title in ("ORTHANC", "STORESCU")]
        receiving = {
            "listen": True,
            "host": "127.0.0.1",
            "port": orthanc.lungmark_port,
            "callers": callers,
            "quiet_s": 3,
        }
        admin.put("/receiving", json=receiving).raise_for_status()
        add_peer(admin, orthanc.dimse, send_signed=True, send_unverified=True)
        in_pacs = orthanc.add(files[:60])
        wait_for(lambda: admin.get("/receiving/listener").json()["listening"])

        orthanc.client.post("/modalities/lungmark/store", json=[in_pacs]).raise_for_status()
        assert (
            tool(
                "storescu", "-xt", "-aec", "LUNGMARK", "127.0.0.1", orthanc.lungmark_port, *files[60:]
            ).returncode
            == 0
        )
        wait_for(
            lambda: [each for each in items(admin, "/deliveries") if each["state"] == "done"], every_s=0.3
        )
        (study,) = items(admin, "/studies")
        assert (study["series"][0]["shape"][0], study["series"][0]["warnings"]) == (len(files), [])
        unverified = orthanc.results()

        orthanc.stop()
        mark_nodules(admin, study, [(centre_mm, diameter_mm)])
        wait_for(lambda: admin.get("/troubles").json()["deliveries"])
        orthanc.start()
        wait_for(lambda: all(each["state"] == "done" for each in items(admin, "/deliveries")), every_s=0.3)

    signed = [each for each in orthanc.results() if "signed" in each.SeriesDescription]
    assert orthanc.client.get("/studies").json() == [in_pacs]
    for name, objects in (("unverified", unverified), ("signed", signed)):
        paths = write(tmp_path / name, objects)
        assert [fault for path in paths for fault in faults_in(path)] == []
        by_kind = {each.Modality: (each, path) for each, path in zip(objects, paths, strict=True)}
        assert by_kind.keys() == {"OT", "SR", "SEG", "PR"} | ({"DOC"} if name == "signed" else set())
        inside, outlined = segment_points(by_kind["SEG"][0]), report_points(by_kind["SR"][1], images)[0]
        assert np.array([inside.mean(axis=0), middle(outlined)]) == pytest.approx(
            np.array([centre_mm] * 2), abs=3
        )
    assert not [
        secret for secret in (first.PatientID, first.StudyInstanceUID) if secret in lungmark.log.read_text()
    ]
