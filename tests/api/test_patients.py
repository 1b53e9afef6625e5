"""Corrected identities, merging and splitting."""

import pytest

from lungmark.studies.service import pixel_owners
from tests.api.exchanging import downloaded, items
from tests.imaging.dicom.phantom import ct_series, write
from tests.servers import mark_nodules, upload

WHY = {"reason": "The ward mixed them up."}


@pytest.fixture
def exam(add, tmp_path):
    def study(number, **who):
        return add(write(tmp_path / str(number), ct_series(StudyInstanceUID=f"1.3.{number}", **who)))

    return study


@pytest.mark.parametrize("accept", [True, False])
def test_known_uids_under_another_name_wait_for_an_admin(site, admin, add, chest, work, accept):
    study = add(chest(1).files[:-2])
    read = mark_nodules(admin, study, chest(1).nodules)
    corrected = chest(1, PatientName="Right^Name", PatientID="R1").files
    for _ in range(2):
        assert "held until an admin" in upload(admin, corrected).json()["detail"]
    assert admin.get("/studies/1").json()["patient"] == study["patient"]
    (waiting,) = items(admin, "/corrections")
    assert (waiting["claimed"]["name"], waiting["new_images"]) == ("Right^Name", 2)
    assert admin.get("/troubles").json()["corrections"] == 1

    ruling = f"/corrections/{waiting['id']}/ruling"
    assert [admin.post(ruling, json={"accept": accept} | WHY).status_code for _ in range(2)] == [200, 409]
    work()

    now = admin.get("/studies/1").json()
    name, slices = ("Right^Name", 40) if accept else (study["patient"]["name"], 38)
    assert (now["patient"]["name"], now["series"][0]["shape"][0], now["series"][0]["warnings"]) == (
        name,
        slices,
        [],
    )
    assert sum(key.endswith(".dcm") for key in site.blobs.sizes("studies")) == slices
    assert len(items(admin, "/studies?q=right")) == accept
    assert downloaded(admin, f"/reads/{read['id']}")["report"].PatientName == name
    (change,) = items(admin, "/identity-changes")
    assert (change["act"], change["by"], change["study_ids"]) == (
        "corrected" if accept else "declined",
        "admin",
        [1],
    )
    assert (change["before"], change["reason"]) == (study["patient"], WHY["reason"])


def test_a_merge_holds_for_later_studies_and_a_split_undoes_it(site, admin, exam):
    kept, former = exam(1)["patient"], exam(2, PatientName="Doe^J")["patient"]
    assert admin.get("/studies/2").json()["series"][0]["warnings"]

    admin.post(f"/patients/{former['id']}/merge", json={"into": kept["id"]} | WHY).raise_for_status()
    later, again = exam(3, PatientName="Doe^J"), exam(2, PatientName="Doe^J")
    assert (later["patient"], later["sent_as"], again["series"][0]["warnings"]) == (kept, former, [])
    assert [len(each["studies"]) for each in items(admin, "/patients?q=doe")] == [3]
    assert admin.post(f"/patients/{kept['id']}/merge", json={"into": former["id"]} | WHY).status_code == 409

    who = {name: value for name, value in former.items() if name != "id"}
    admin.post(
        f"/patients/{kept['id']}/split", json={"study_ids": [2, 3], "patient": who} | WHY
    ).raise_for_status()
    assert exam(4, PatientName="Doe^J")["patient"] == admin.get("/studies/3").json()["patient"] == former
    assert [each["act"] for each in items(admin, "/identity-changes")] == ["split", "merged"]


def test_a_study_that_was_split_off_still_takes_its_own_late_slices(site, admin, add, exam, tmp_path):
    files = write(tmp_path, ct_series())
    mine, other = add(files[:-1])["patient"], exam(2, PatientID="X")["patient"]
    wanted = {"patient": {"patient_id": "P2", "name": "Roe^Joan"}} | WHY
    assert admin.post(f"/patients/{other['id']}/split", json=wanted | {"study_ids": [1]}).status_code == 409
    admin.post(f"/patients/{mine['id']}/split", json=wanted | {"study_ids": [1]}).raise_for_status()

    study = add(files[-1:])

    assert (study["patient"]["name"], study["series"][0]["shape"][0]) == ("Roe^Joan", 12)
    # A model may have learnt from it under the old name, so training takes the two for one.
    with site.transaction() as db:
        owners = pixel_owners(db, [study["patient"]["id"]])
    assert owners[study["series"][0]["hu_sha256"]] >= {mine["id"], study["patient"]["id"]}


def test_undoing_the_second_of_two_merges_keeps_the_first(admin, exam):
    first, second, third = (exam(number, PatientID=f"P{number}")["patient"] for number in (1, 2, 3))
    admin.post(f"/patients/{first['id']}/merge", json={"into": second["id"]} | WHY)
    admin.post(f"/patients/{second['id']}/merge", json={"into": third["id"]} | WHY)
    assert exam(4, PatientID="P1")["patient"] == third
    who = {"patient_id": "P2", "name": "Doe^Jane"}
    admin.post(f"/patients/{third['id']}/split", json={"study_ids": [1, 2, 4], "patient": who} | WHY)
    assert exam(5, PatientID="P1")["patient"] == second


def test_an_accepted_lone_slice_waits_for_the_rest_of_its_series(admin, add, exam, work, tmp_path):
    exam(1)
    files = write(
        tmp_path / "new",
        ct_series(first=50, StudyInstanceUID="1.3.1", SeriesInstanceUID="1.2.5", PatientID="P2"),
    )
    upload(admin, files[:1])
    admin.post("/corrections/1/ruling", json={"accept": True} | WHY)
    work()
    assert [series["shape"][0] for series in add(files[1:])["series"]] == [12, 12]
