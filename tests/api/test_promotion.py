import pytest

from lungmark.analysis import jobs as analysis_jobs
from lungmark.detect import comparison
from tests.servers import ANY_SCAN, mark_nodules


@pytest.fixture
def one_patient_is_enough(monkeypatch):
    monkeypatch.setattr(comparison, "MIN_NODULES", 1)
    monkeypatch.setattr(comparison, "MIN_PATIENTS", 1)
    monkeypatch.setattr(comparison, "_UNSEEN_NODULES", 0)


@pytest.fixture
def read(signed):
    """One patient to train on, and one held out."""
    return signed(1), signed(2)


def active(client):
    return [model["id"] for model in client.get("/models").json()["items"] if model["active"]]


def refusal(response):
    assert response.status_code == 409
    return response.json()["detail"]


def judge(client, study):
    (model_id,) = {
        each["model_id"] for each in client.get(f"/studies/{study['id']}/findings").json()["items"]
    }
    return model_id


@pytest.mark.usefixtures("read")
def test_too_little_evidence_takes_an_override_which_is_recorded(admin, train):
    path = f"/models/{train()['model_id']}/promotion"
    for body in (None, {"override": "  "}):
        assert "A verdict takes 20 nodules" in refusal(admin.post(path, json=body))
    assert active(admin) == [1]
    admin.post(path, json={"override": "We checked."}).raise_for_status()
    assert active(admin) == [2]
    assert [each["override"] for each in admin.get("/promotions").json()["items"]] == ["We checked."]
    assert "already" in refusal(admin.post(path))


@pytest.mark.usefixtures("read", "one_patient_is_enough")
def test_a_verdict_holds_only_against_the_model_that_it_was_reached_on(admin, train, work):
    first, second = train()["model_id"], train(seed=1)["model_id"]
    assert admin.post(f"/models/{first}/promotion").json()["override"] is None
    assert f"not been compared with model {first}" in refusal(admin.post(f"/models/{second}/promotion"))
    admin.post(f"/models/{second}/comparisons").raise_for_status()
    work()
    assert admin.get(f"/models/{second}").json()["comparison"]["active_id"] == first
    admin.post(f"/models/{second}/promotion").raise_for_status()
    assert admin.get("/models").json()["total"] == 3


@pytest.mark.usefixtures("read", "one_patient_is_enough")
def test_automatic_promotion_is_off_at_first_and_never_takes_a_worse_model(admin, train):
    train()
    admin.put("/training-policy", json={"auto_promote": True}).raise_for_status()
    texture_alone = admin.get(f"/models/{train(profile='paper')['model_id']}").json()
    assert (texture_alone["comparison"]["verdict"], active(admin)) == ("worse", [1])
    assert "worse" in refusal(admin.post(f"/models/{texture_alone['id']}/promotion"))
    assert [train()["model_id"]] == active(admin)
    assert admin.get("/promotions").json()["items"][0]["user_id"] is None


@pytest.mark.usefixtures("one_patient_is_enough")
def test_without_signed_reads_a_run_reports_recall_and_never_promotes_itself(admin, add, chest, train):
    for seed in (1, 2):
        mark_nodules(admin, add(chest(seed).files), chest(seed).nodules, sign=False)
    admin.put("/training-policy", json={"auto_promote": True})
    compared = admin.get(f"/models/{train()['model_id']}").json()["comparison"]
    figures = compared["candidate"]
    assert (compared["verdict"], active(admin)) == ("too_little_evidence", [1])
    assert (figures["nodules"], figures["false_findings_per_scan"], figures["froc"]) == (3, None, [])
    assert figures["findings_per_scan"] >= figures["nodules_found"] > 0


def test_only_unopened_studies_are_scored_again_and_show_findings_meanwhile(
    admin, analysed, add, chest, train, work
):
    opened, opened_meanwhile = add(chest(3).files), add(chest(4).files)
    model_id = train()["model_id"]
    admin.post(f"/series/{opened['series'][0]['id']}/read")
    admin.post(f"/models/{model_id}/promotion", json={"override": "A test."})
    assert (admin.get("/workers").json()["rescoring"], judge(admin, analysed)) == (2, 1)
    admin.post(f"/series/{opened_meanwhile['series'][0]['id']}/read")
    work()
    assert [judge(admin, each) for each in (analysed, opened, opened_meanwhile)] == [model_id, 1, 1]
    assert admin.get("/workers").json()["rescoring"] == 0


def test_each_rollback_goes_one_promotion_back(admin, analysed, train, promote, work):
    before = admin.get(f"/studies/{analysed['id']}/findings").json()
    first = promote(train()["model_id"])
    promote(train(seed=1)["model_id"])
    assert "not the active" in refusal(admin.post("/rollback", json={"model_id": first}))
    for expected in (first, 1):
        admin.post("/rollback").raise_for_status()
        work()
        assert (active(admin), judge(admin, analysed)) == ([expected], expected)
    assert admin.get(f"/studies/{analysed['id']}/findings").json() == before
    assert "nothing to roll back" in refusal(admin.post("/rollback"))


def test_once_there_are_real_studies_a_synthetic_model_is_no_baseline_and_no_way_back(
    admin, signed, train, promote
):
    signed(1)
    synthetic = promote(train()["model_id"])
    signed(2, real=True)
    real = promote(train(**ANY_SCAN)["model_id"])
    assert admin.get(f"/models/{real}").json()["comparison"]["active_id"] == 1
    assert "only synthetic" in refusal(
        admin.post(f"/models/{synthetic}/promotion", json={"override": "Still."})
    )
    admin.post("/rollback").raise_for_status()
    assert active(admin) == [1]


def test_a_site_may_retrain_after_every_so_many_signed_reads(admin, signed, work):
    admin.put("/training-policy", json={"retrain_every": 2, "run": {"learner": "single"}}).raise_for_status()
    runs = []
    for seed in (1, 2, 3, 4):
        signed(seed)
        work()
        runs.append([(run["status"], run["learner"]) for run in admin.get("/training-runs").json()["items"]])
    assert runs == [[("succeeded", "single")] * count for count in (0, 1, 1, 2)]


def test_acceptance_counts_signed_verdicts_on_what_was_put_up_for_review(admin, analysed):
    opened = admin.post(f"/series/{analysed['series'][0]['id']}/read").json()
    (first, second, *_, faint), path = opened["analysis"]["items"], f"/reads/{opened['read']['id']}"
    admin.patch(
        path, json={"verdicts": {first["id"]: "accept", second["id"]: "reject", faint["id"]: "reject"}}
    )
    assert admin.get("/acceptance").json()["items"] == []
    month = admin.post(f"{path}/signature", json={}).json()["signed_at"][:7]
    (scanner,) = admin.get("/scanners").json()["items"]
    assert admin.get("/acceptance").json()["items"] == [
        {"month": month, "scanner": scanner["name"], "accepted": 1, "rejected": 1, "not_reported": 0}
    ]


def test_a_rollback_holds_at_once_and_all_of_a_studys_readers_get_the_same_findings(
    admin, radiologist, analysed, train, promote
):
    path, later = f"/series/{analysed['series'][0]['id']}/read", train(seed=1)["model_id"]
    promote(train()["model_id"])
    admin.post("/rollback")
    assert admin.post(path).json()["analysis"]["model_id"] == 1
    promote(later)
    assert radiologist.post(path).json()["analysis"]["model_id"] == 1


def test_a_failure_in_rescoring_keeps_the_earlier_findings_and_says_so(
    admin, analysed, train, promote, monkeypatch
):
    model_id = train()["model_id"]
    monkeypatch.setattr(analysis_jobs, "_detect", lambda *_: 1 / 0)
    promote(model_id)
    assert (judge(admin, analysed), admin.get("/workers").json()["rescoring"]) == (1, 0)
    assert "earlier model" in admin.get(f"/studies/{analysed['id']}").json()["status_reason"]
