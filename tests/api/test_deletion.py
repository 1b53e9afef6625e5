"""Deleting a patient, dropping old pixels, and the floor of free space."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pydicom
import pytest
import sqlalchemy as sa

from lungmark.core.database import Table, now
from lungmark.core.jobs import Job
from lungmark.exchange import inbox
from lungmark.studies import erasing, importing
from lungmark.studies.originals import study_folder
from lungmark.upkeep import retention
from lungmark.upkeep.verifying import verify
from tests.api.exchanging import stow
from tests.api.readers import Reader
from tests.servers import mark_nodules, upload

NAMED = {"PatientName": "Zyxwright^Quenna", "PatientID": "MRN-Q4711", "AccessionNumber": "ACC-Z815"}


def everything_in(site):
    with site.transaction() as db:
        return (
            repr([db.execute(table.select()).all() for table in Table.metadata.sorted_tables])
            .lower()
            .encode()
        )


def files_of(site, study):
    return {key.rpartition("/")[2] for key in site.blobs.sizes(study_folder(study["study_uid"]))}


@pytest.fixture
def read(admin, add, chest, work):
    study = add(chest(1, **NAMED).files)
    work()
    mark_nodules(admin, study, chest(1).nodules)
    work()
    return study


@pytest.fixture
def years_pass(site, monkeypatch, work):
    def and_retention_runs(days=400):
        site.settings = site.settings.model_copy(update={"keep_pixels_days": 365})
        monkeypatch.setattr(retention, "now", lambda: now() + timedelta(days=days))
        dropped = retention.drop_old_pixels(site)
        work()
        return dropped

    return and_retention_runs


@pytest.mark.both_backends
def test_nothing_is_left_of_a_deleted_patient_and_all_of_another(
    site, admin, add, chest, read, work, later, tmp_path
):
    other, alias = add(chest(2).files), add(chest(3, PatientName="Zyxwright^Q").files[:3])
    admin.post(f"/patients/{alias['patient']['id']}/merge", json={"into": 1, "reason": "Zyxwright twice"})
    work()
    unimported = pydicom.dcmread(chest(1, **NAMED).files[0])
    unimported.StudyInstanceUID = "1.2.7"
    unimported.save_as(tmp_path / "unimported.dcm")
    stow(admin, [tmp_path / "unimported.dcm"]).raise_for_status()
    assert len(files_of(site, read)) > 40
    assert admin.delete(f"/patients/{alias['patient']['id']}").status_code == 409
    assert admin.delete("/patients/1").status_code == 204

    assert files_of(site, read) == files_of(site, alias) == set()
    assert [each["id"] for each in admin.get("/studies").json()["items"]] == [other["id"]]
    assert admin.get("/reads/1/report").status_code == 404
    with site.transaction() as db:
        counts = [
            db.scalar(sa.text(f"SELECT count(*) FROM {name}")) for name in ("patients", "analyses", "marks")
        ]
    assert counts == [1, 1, 0]
    stored = everything_in(site) + b"".join(
        path.read_bytes().lower() for path in site.folder.rglob("*") if path.is_file()
    )
    assert [word for word in (b"zyxwright", b"q4711", b"z815") if word in stored] == []

    site.blobs.put(f"{study_folder(read['study_uid'])}/by-a-job-that-was-still-running", b"features")
    later()
    assert files_of(site, read) == set()
    assert not verify(site.engine, site.blobs).faults


def test_a_study_sent_again_before_its_files_were_removed_keeps_the_new_ones(
    site, admin, add, chest, monkeypatch, work, later
):
    add(chest(1).files[:5])
    with monkeypatch.context() as crash:
        crash.setattr(erasing, "finish", lambda *_: None)
        admin.delete("/patients/1").raise_for_status()
    again = add(chest(1).files[:5])
    erasing.erase(site, 1)
    erasing.erase_again(site, 1)
    assert len(files_of(site, again)) == 7


@pytest.mark.parametrize("mid_file", [False, True])
def test_an_import_that_a_deletion_overtakes_starts_again(site, admin, add, chest, monkeypatch, mid_file):
    add(chest(1, SeriesInstanceUID="2.25.9").files[:5])
    store_blobs, deletions = importing.store_blobs, ["/patients/1"]

    def overtaken(*arguments):
        stored = store_blobs(*arguments)
        while deletions:
            admin.delete(deletions.pop()).raise_for_status()
            if mid_file:
                raise FileNotFoundError
        return stored

    monkeypatch.setattr(importing, "store_blobs", overtaken)
    assert len(add(chest(1).files[:5])["series"]) == 1
    assert not verify(site.engine, site.blobs).faults


def test_a_run_goes_on_without_a_patient_who_is_deleted_meanwhile(admin, signed, work, queued):
    for seed in (1, 2, 3):
        signed(seed)
    work()
    run = admin.post("/training-runs", json={"profile": "paper"}).json()
    admin.delete("/patients/3").raise_for_status()
    assert (Job.TRAIN, run["id"]) in queued
    work()
    assert admin.get(f"/training-runs/{run['id']}").json()["status"] == "succeeded"


@pytest.mark.both_backends
def test_retention_keeps_marks_features_and_reports_and_sending_again_undoes_it(
    site, admin, add, chest, read, years_pass, train
):
    report, marks = admin.get("/reads/1/report.txt").text, admin.get("/marks").text
    assert years_pass(days=300) == 0
    assert years_pass() == 1
    assert not [name for name in files_of(site, read) if name.endswith((".dcm", ".zst"))]
    gone = admin.get("/series/1/slices/0")
    assert (gone.status_code, "again" in gone.text) == (410, True)
    assert (admin.get("/reads/1/report.txt").text, admin.get("/marks").text) == (report, marks)
    assert admin.get("/reads/1/report.pdf").content.startswith(b"%PDF")
    assert admin.get("/studies/1/findings").json()["items"]
    assert train(profile="paper")["status"] == "succeeded"
    assert not verify(site.engine, site.blobs).faults

    add(chest(1, **NAMED).files[:20])
    assert [(each["id"], each["late"]) for each in add(chest(1, **NAMED).files[20:])["series"]] == [
        (1, False)
    ]
    assert admin.get("/series/1/slices/0").is_success
    assert not verify(site.engine, site.blobs).faults


def test_retention_spares_a_patient_with_a_draft_and_no_one_signs_without_images(
    admin, add, chest, work, years_pass
):
    begun, prior = (
        add(chest(1, PatientID="A").files),
        add(chest(1, PatientID="A", StudyInstanceUID="2.25.1").files),
    )
    unread = add(chest(2).files)
    work()
    Reader(admin, begun).mark("m", *chest(1).nodules[0]).raise_for_status()
    assert years_pass() == 1
    assert [admin.get(f"/series/{each['id']}/slices/0").status_code for each in (begun, prior, unread)] == [
        200,
        200,
        410,
    ]
    assert Reader(admin, unread).sign().status_code == 410
    assert admin.get("/next-study", params={"after": prior["id"]}).json()["id"] == begun["id"]


def test_below_the_floor_imports_are_refused_and_marks_still_save(site, admin, add, chest):
    study = add(chest(1).files)
    site.settings = site.settings.model_copy(update={"min_free_gb": 1e9})
    refused = upload(admin, chest(2).files)
    assert (refused.status_code, "make room" in refused.text) == (507, True)
    assert admin.get("/system").json()["spare_bytes"] < 0
    assert mark_nodules(admin, study, chest(1).nodules)["signed_at"]
    assert admin.get("/studies").json()["total"] == 1


def test_an_identity_that_was_corrected_goes_with_its_patient(site, admin, add, chest):
    add(chest(1, PatientName="Zyxwrite").files[:3])
    upload(admin, chest(1, **NAMED).files[:3])
    assert admin.delete("/patients/1").status_code == 409
    admin.post("/corrections/1/ruling", json={"accept": True, "reason": "Misspelt."}).raise_for_status()
    admin.delete("/patients/2").raise_for_status()
    assert b"zyx" not in everything_in(site)


@pytest.mark.both_backends
@pytest.mark.parametrize("meanwhile", ["merge", "delete"])
def test_a_merge_or_deletion_waits_for_the_patients_study_that_is_being_stored(
    site, admin, add, chest, monkeypatch, meanwhile
):
    add(chest(1, **NAMED).files[:3])
    add(chest(2).files[:3])
    store_rows, started = importing.store_rows, []
    request = {"merge": ("POST", "/patients/1/merge"), "delete": ("DELETE", "/patients/1")}[meanwhile]

    def lingering(*arguments):
        stored = store_rows(*arguments)
        started.append(thread.submit(admin.request, *request, json={"into": 2, "reason": "One person."}))
        time.sleep(0.5)
        return stored

    monkeypatch.setattr(importing, "store_rows", lingering)
    with ThreadPoolExecutor() as thread:
        upload(admin, chest(1, StudyInstanceUID="2.25.7", **NAMED).files[:3])
    started[0].result().raise_for_status()
    assert {each["patient"]["id"] for each in admin.get("/studies").json()["items"]} == {2}
    assert bool(files_of(site, {"study_uid": "2.25.7"})) == (meanwhile == "merge")


def test_a_received_file_without_a_row_is_swept_up_after_an_hour(site, monkeypatch):
    site.blobs.put("inbox/left.dcm", b"named")
    inbox.remove_leftovers(site)
    assert site.blobs.has("inbox/left.dcm")
    monkeypatch.setattr(inbox, "now", lambda: now() + timedelta(hours=2))
    inbox.remove_leftovers(site)
    assert not site.blobs.has("inbox/left.dcm")
