"""Searching a real PACS, and fetching from it."""

import pytest
from pydicom import uid

from tests.api.exchanging import add_peer, items
from tests.api.test_receiving import listener
from tests.imaging.dicom.phantom import ct_series, write

JEROME = {
    "SpecificCharacterSet": "ISO_IR 100",
    "PatientName": "Buc^Jérôme",
    "PatientID": "J*1",
    "PatientBirthDate": "19500101",
}


@pytest.fixture
def exam(orthanc, tmp_path):
    def in_the_pacs(number, **attributes):
        uids = {"StudyInstanceUID": f"1.3.{number}", "SeriesInstanceUID": f"1.4.{number}"}
        orthanc.add(
            write(tmp_path / str(number), ct_series(first=100 * number, **JEROME | uids | attributes)[:3])
        )

    return in_the_pacs


@pytest.mark.parametrize("way", ["get", "move", "dicomweb"])
def test_a_study_is_found_and_fetched(site, admin, radiologist, work, orthanc, exam, way):
    exam(1, StudyDate="20240301", AccessionNumber="A1")
    exam(2, PatientID="JX1", StudyDate="20250301")
    exam(3, Modality="MR")
    add_peer(admin, orthanc.dicomweb if way == "dicomweb" else orthanc.dimse | {"retrieve_by": way})
    assert admin.post("/peers/1/check").status_code == 204

    def found(**search):
        return [
            each["study_uid"] for each in radiologist.get("/pacs/1/studies", params=search).json()["items"]
        ]

    # Orthanc 1.10 does not decode the escapes in a URL.
    assert found(name="buc, j" if way == "dicomweb" else "buc, jérô") == ["1.3.2", "1.3.1"]
    assert found(patient_id="J*1") == found(accession="A1") == found(until="2024-12-31") == ["1.3.1"]
    assert radiologist.get("/pacs/1/studies?name=*").status_code == 422

    radiologist.post("/pacs/1/fetches", json={"study_uid": "1.3.1"}).raise_for_status()
    if way == "move":
        work()
        assert items(admin, "/fetches?troubled=true")
        admin.post("/fetches/1/retry")
        with listener(
            site, admin, port=orthanc.lungmark_port, callers=[{"ae_title": "ORTHANC", "address": "127.0.0.1"}]
        ):
            work()
    work()

    fetch, (study,) = radiologist.get("/fetches/1").json(), items(admin, "/studies?q=jerome")
    assert (fetch["state"], fetch["study_id"], study["series"][0]["shape"][0]) == ("done", study["id"], 3)
    (entry,) = items(admin, "/audit?patient=J*1&user=reader&act=changed")
    assert (entry["what"], entry["study_id"]) == (f"Fetch from {fetch['peer']}", study["id"])
    (listed,) = items(radiologist, "/pacs/1/studies?accession=A1")
    assert (listed["patient"]["name"], listed["study_id"], study["is_prior"]) == ("Buc^Jérôme", 1, False)


@pytest.mark.parametrize("protocol", ["dimse", "dicomweb"])
def test_the_latest_earlier_chest_cts_of_the_same_person_come_unasked(
    admin, add, chest, work, later, orthanc, exam, protocol
):
    exam(1, StudyDate="20190101")
    exam(2, StudyDate="20200101", SeriesDescription="", BodyPartExamined="CHEST")
    exam(3, StudyDate="20210101", SeriesDescription="1 mm", StudyDescription="CT Thorax")
    exam(4, StudyDate="20220101", SeriesDescription="Head")
    exam(5, StudyDate="20230101", PatientBirthDate="19600101")
    exam(6, StudyDate="20260101")
    orthanc.stop()
    add_peer(admin, getattr(orthanc, protocol), priors=2, send_unverified=True, kinds=["sr"])
    new = add(chest(1, real=True, StudyDate="20250101", **JEROME).files)
    work()
    assert admin.post("/peers/1/check").status_code == 502
    orthanc.start()
    later()

    priors = [each for each in items(admin, "/studies") if each["is_prior"]]
    assert {(each["study_uid"], each["patient"]["id"]) for each in priors} == {("1.3.2", 1), ("1.3.3", 1)}
    assert [each["study_id"] for each in items(admin, "/deliveries")] == [new["id"]]
    assert admin.get("http://testserver/next?after=1", follow_redirects=False).headers["location"] == "/?done"


@pytest.mark.parametrize("protocol", ["dimse", "dicomweb"])
def test_odd_or_damaged_objects_do_not_hold_up_the_rest(admin, work, orthanc, exam, tmp_path, protocol):
    exam(1, SOPClassUID="1.3.12.2.1107.5.9.1")
    exam(2, StudyInstanceUID="1.3.1", SOPClassUID=uid.RawDataStorage)
    exam(3, StudyInstanceUID="1.3.1")
    orthanc.add(
        write(
            tmp_path,
            ct_series(
                first=900, StudyInstanceUID="1.3.1", SeriesInstanceUID="1.4.3", PixelData=b"00", **JEROME
            )[:1],
        )
    )
    add_peer(admin, getattr(orthanc, protocol))
    admin.post("/pacs/1/fetches", json={"study_uid": "1.3.1"})
    work()
    ((series,),) = (study["series"] for study in items(admin, "/studies"))
    assert (series["shape"][0], "1 damaged" in series["warnings"][0]) == (3, True)
    # C-GET cannot take a private class that it has not offered.
    assert admin.get("/fetches/1").json()["state"] == ("waiting" if protocol == "dimse" else "done")
