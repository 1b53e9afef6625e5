import math
from datetime import timedelta

import numpy as np
import pytest

from lungmark.analysis.service import Model
from lungmark.analysis.tiling import blocks_of
from lungmark.core.database import now
from lungmark.core.jobs import Job
from lungmark.detect.context import fine_tuning
from lungmark.detect.labels import Label, label_blocks
from lungmark.detect.learners import Learner
from lungmark.detect.lung_blocks import FEATURES
from lungmark.detect.profiles import Profile
from lungmark.reading.service import Read, opinion_of
from lungmark.studies.service import Series
from lungmark.training import leftovers, making
from tests.servers import ANY_SCAN, mark_nodules


@pytest.fixture
def model(admin, train, work):
    def trained(**request):
        work()
        return admin.get(f"/models/{train(**request)['model_id']}").raise_for_status().json()

    return trained


def refusal(admin, **request):
    response = admin.post("/training-runs", json=request)
    assert response.status_code == 409
    return response.json()["detail"]


def test_too_few_marks_is_told_what_is_missing(admin, add, chest):
    study = add(chest(1).files)
    assert "Still needed: a marked nodule." in refusal(admin)
    assert "a marked nodule, and a read signed as complete" in refusal(admin, learner="pl-tri-training")
    read = mark_nodules(admin, study, chest(1).nodules, sign=False)
    assert "Still needed: a read signed as complete" in refusal(admin, learner="single")
    admin.post(f"/reads/{read['id']}/signature", json={"complete": False})
    assert "Still needed: a read signed as complete" in refusal(admin, learner="single")
    assert admin.get("/training-runs").json()["items"] == []


@pytest.mark.parametrize("profile", ["context", "paper"])
def test_marks_outside_the_lungs_fail_the_run_with_the_reason(admin, add, chest, train, profile):
    study = add(chest(1).files)
    mark_nodules(admin, study, [(study["series"][0]["origin_mm"], 10)])
    run = train(profile=profile)
    assert (run["status"], run["model_id"]) == ("failed", None)
    assert "0 nodule blocks" in run["message"]


@pytest.mark.parametrize("profile", ["context", "paper"])
def test_marks_alone_train_hd_pan_until_a_read_is_signed(admin, add, chest, train, profile):
    read = mark_nodules(admin, add(chest(1).files), chest(1).nodules, sign=False)
    run = train(profile=profile)
    assert (run["status"], run["learner"]) == ("succeeded", "hd-pan")
    assert "marks alone" in run["learner_reason"]
    assert "merit" in admin.get(f"/models/{run['model_id']}").json()["training"]["history"][0]
    admin.post(f"/reads/{read['id']}/signature", json={})
    assert train(profile=profile)["learner"] == "pl-tri-training"


@pytest.mark.parametrize("learner", Learner)
def test_every_learner_gives_a_model_that_ranks_an_unseen_nodule_first(
    admin, signed, add, chest, train, promote, learner
):
    signed(1)
    study = add(chest(2).files)
    run = train(learner=learner)
    promote(run["model_id"])
    analysis = admin.get(f"/studies/{study['id']}/findings?min_score=0").json()
    assert (run["learner"], analysis["model_id"]) == (learner, run["model_id"])
    best = [analysis["items"][0][axis] for axis in ("x_mm", "y_mm", "z_mm")]
    assert any(math.dist(best, centre) < diameter / 2 for centre, diameter in chest(2).nodules)


def test_a_model_has_its_history_and_figures_on_a_held_out_patient(signed, add, chest, model):
    first, second, third = signed(1), signed(2), signed(3)
    unread = add(chest(4).files)["series"][0]["id"]
    trained = model()
    assert not trained["active"]
    assert trained["training"]["series_ids"] == [first, third, unread]
    assert trained["training"]["held_out_series_ids"] == [second]
    assert trained["training"]["unlabelled_blocks"] > 0
    assert [len(each["updates"]) for each in trained["training"]["history"]][:1] == [3]
    assert len(trained["training"]["rounds"]) == len(trained["training"]["history"]) + 1
    comparison = trained["comparison"]
    assert (comparison["candidate"]["patients"], comparison["candidate"]["nodules"]) == (1, 3)
    assert (comparison["active_id"], comparison["verdict"]) == (1, "too_little_evidence")


def test_a_held_out_patient_stays_out_with_all_their_exams(admin, signed, add, chest, model):
    first, _ = signed(1), signed(2)
    model()
    patient = admin.get("/studies/2").json()["patient"]
    same = {"PatientID": patient["patient_id"], "PatientName": patient["name"]}
    later_exam = add(chest(3, **same, PatientBirthDate=patient["birth_date"].replace("-", "")).files)
    assert later_exam["patient"] == patient
    assert model()["training"]["series_ids"] == [first]


def test_synthetic_patients_take_no_turns_from_real_ones(signed, model):
    signed(1)
    model()
    first = signed(2, real=True)
    assert model(**ANY_SCAN)["training"]["series_ids"] == [first]


def test_the_same_pixels_under_another_name_count_once(signed, model):
    first = signed(1)
    signed(1, PatientID="COPY", StudyInstanceUID="2.25.1")
    trained = model()
    assert (trained["training"]["series_ids"], trained["training"]["held_out_series_ids"]) == ([first], [])


def test_a_copy_of_a_held_out_scan_is_held_out_too(admin, signed, add, chest, model):
    first = signed(1)
    mark_nodules(admin, add(chest(2).files), chest(2).nodules, sign=False)
    model()
    copy = signed(2, PatientID="COPY", StudyInstanceUID="2.25.1")
    training = model()["training"]
    assert (training["series_ids"], training["held_out_series_ids"]) == ([first], [copy])


def test_another_exam_under_a_held_out_patients_other_name_is_held_out(signed, add, chest, model):
    first, second = signed(1), signed(2)
    model()
    alias = {"PatientID": "ALIAS", "PatientName": "Alias", "PatientBirthDate": "19500101"}
    add(chest(2, StudyInstanceUID="2.25.1", **alias).files)
    other_exam = signed(3, **alias)
    training = model()["training"]
    assert (training["series_ids"], training["held_out_series_ids"]) == ([first], [second, other_exam])


def test_studies_are_chosen_by_date_scanner_and_reader(admin, radiologist, signed, add, chest, model):
    old, held_out = (signed(seed, real=True, StudyDate="20200131") for seed in (1, 2))
    study = add(chest(3, StudyDate="20200201", ManufacturerModelName="New").files)
    mark_nodules(radiologist, study, chest(3).nodules[:2])
    (reader_id,) = [each["id"] for each in admin.get("/users").json()["items"] if each["name"] == "reader"]
    new, scanners = (
        study["series"][0]["id"],
        [each["name"] for each in admin.get("/scanners").json()["items"]],
    )

    def trained_on(**studies):
        training = model(studies=studies | ANY_SCAN["studies"], learner="single")["training"]
        assert training["held_out_series_ids"] == [held_out]
        assert training["studies"].items() >= studies.items()
        return training["series_ids"], training["unlabelled_blocks"] > 0

    assert trained_on(acquired_to="2020-01-31") == ([old], False)
    assert trained_on(acquired_from="2020-02-01") == ([new], False)
    assert trained_on(scanners=[name for name in scanners if name.endswith(" New")]) == ([new], False)
    assert trained_on(reader_ids=[reader_id]) == ([old, new], True)
    assert "dates and scanners" in refusal(admin, studies={"scanners": ["None such"], **ANY_SCAN["studies"]})


def test_real_studies_leave_the_synthetic_ones_out(admin, signed, add, chest, model):
    signed(1)
    add(chest(2, real=True).files)
    assert "synthetic studies do not count" in refusal(admin)
    real = signed(2, real=True)
    assert "slices over 3 mm" in refusal(admin)
    trained = model(**ANY_SCAN)
    assert (trained["training"]["series_ids"], trained["synthetic"]) == ([real], False)


def test_a_run_trains_on_what_was_there_when_it_was_requested(admin, signed, add, chest, work):
    signed(1)
    unread = add(chest(2).files)
    work()
    admin.post("/training-runs", json={})
    work()
    admin.post("/training-runs", json={})
    mark_nodules(admin, unread, chest(2).nodules)
    add(chest(3).files)
    work()
    _, later, earlier = (each["training"] for each in admin.get("/models").json()["items"])
    assert later == earlier | {"run_id": 2}


@pytest.mark.parametrize("profile", ["context", "paper"])
def test_verdicts_feed_the_next_run(admin, analysed, model, promote, profile):
    first = model(profile=profile)
    before = first["training"]
    promote(first["id"])
    opened = admin.post(f"/series/{analysed['series'][0]['id']}/read").json()
    findings, path = opened["analysis"]["items"], f"/reads/{opened['read']['id']}"

    admin.patch(path, json={"verdicts": {finding["id"]: "reject" for finding in findings[-3:]}})
    rejecting = model(profile=profile)["training"]
    blocks = {tuple(block) for finding in findings[-3:] for block in finding["blocks"]}
    assert rejecting["negative_blocks"] >= before["negative_blocks"] + len(blocks)

    admin.patch(path, json={"verdicts": {findings[0]["id"]: "accept"}})
    assert model(profile=profile)["training"]["positive_blocks"] > before["positive_blocks"]


def test_the_blocks_of_an_accepted_finding_are_never_negative(site, admin, analysed, model, promote):
    promote(model(profile="paper")["id"])
    opened = admin.post(f"/series/{analysed['series'][0]['id']}/read").json()
    finding, read = min(opened["analysis"]["items"][:20], key=lambda f: f["diameter_mm"]), opened["read"]
    admin.patch(f"/reads/{read['id']}", json={"verdicts": {finding["id"]: "accept"}})
    admin.post(f"/reads/{read['id']}/signature", json={})
    with site.transaction() as db:
        series = db.get(Series, analysed["series"][0]["id"])
        opinion = opinion_of(db, db.get(Read, read["id"]), series.acquisition)
    blocks = blocks_of(site, series.id, None)
    labels = label_blocks(blocks, series.geometry, [opinion], Profile.PAPER)
    own = [row for row, index in enumerate(blocks.index.tolist()) if index in finding["blocks"]]
    assert own
    assert set(labels[own]) <= {Label.POSITIVE, Label.LEFT_OUT}


def test_slices_that_came_after_signing_are_unlabelled(admin, add, chest, model):
    middle = chest(1).files[4:-8]
    study = add(middle)
    z_mm = [centre[2] for centre in chest(1).phantom.volume.geometry.to_patient([(4, 0, 0), (31, 0, 0)])]
    mark_nodules(admin, study, [each for each in chest(1).nodules if z_mm[0] < each[0][2] < z_mm[1]])
    assert model(profile="paper")["training"]["unlabelled_blocks"] == 0
    assert [series["late"] for series in add(chest(1).files)["series"]] == [True]
    assert model(profile="paper")["training"]["unlabelled_blocks"] > 0


def test_cancelling_stops_a_run_in_the_middle_and_stores_nothing(admin, signed, train, monkeypatch):
    signed(1)
    fit, seen = making.fit_detector, []

    def cancelled_meanwhile(*arguments):
        seen.append(admin.get("/training-runs/1").json()["status"])
        admin.post("/training-runs/1/cancellation").raise_for_status()
        seen.append(fit(*arguments))

    monkeypatch.setattr(making, "fit_detector", cancelled_meanwhile)
    assert (train()["status"], seen) == ("cancelled", ["running"])
    assert admin.get("/models/2").status_code == 404
    assert admin.post("/training-runs/1/cancellation").status_code == 409


def test_a_job_that_runs_again_stores_no_second_model(admin, signed, train, queued, work):
    signed(1)
    queued.append((Job.TRAIN, train()["id"]))
    before = admin.get("/models").json()
    work()
    assert admin.get("/models").json() == before


@pytest.mark.slow
def test_fine_tuning_changes_only_the_plane_network_and_features_follow_in_the_background(
    site, admin, signed, add, chest, model, train, promote, work, monkeypatch
):
    monkeypatch.setattr(fine_tuning, "STEPS", 3)
    signed(1)
    assert "two training patients" in train(fine_tune=True)["message"]
    signed(2), signed(3)
    earlier = add(chest(4).files)
    tuned = model(fine_tune=True)
    promote(tuned["id"])
    later = add(chest(5).files)
    work()
    with site.transaction() as db:
        networks = [db.get(Model, each).networks_sha256 for each in (1, tuned["id"])]
    for study in (earlier, later):
        assert admin.get(f"/studies/{study['id']}/findings").json()["model_id"] == tuned["id"]
        before, after = (blocks_of(site, study["series"][0]["id"], each).features for each in networks)
        changed = np.array(FEATURES[Profile.CONTEXT])[(before != after).any(axis=0)]
        assert list(changed) == ["evidence", "axial", "coronal", "sagittal"]

    def stored():
        return site.blobs.sizes("models").keys() | site.blobs.sizes("studies").keys()

    def cancelled_at_last(*_):
        admin.post("/training-runs/3/cancellation").raise_for_status()
        leftovers.remove_leftovers(site)

    before = stored()
    monkeypatch.setattr(making.Making, "comparison", cancelled_at_last)
    assert train(fine_tune=True, seed=1)["status"] == "cancelled"
    assert len(stored() - before) == 3
    monkeypatch.setattr(leftovers, "now", lambda: now() + timedelta(hours=2))
    leftovers.remove_leftovers(site)
    assert stored() == before
    assert admin.post("/training-runs", json={"fine_tune": True, "profile": "paper"}).status_code == 422
