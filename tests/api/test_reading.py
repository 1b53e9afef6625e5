import pytest

from tests.api.readers import Reader
from tests.servers import mark_nodules


@pytest.fixture
def reader(radiologist, analysed):
    return Reader(radiologist, analysed)


@pytest.fixture
def finding(reader):
    return reader.open()["analysis"]["items"][0]


def test_saving_a_mark_twice_makes_one(reader, finding):
    first, again = (reader.change(marks={"a": reader.mark_around(finding)}).json() for _ in range(2))
    assert list(first["read"]["marks"]) == ["a"]
    assert again["read"] == first["read"]
    assert not any(again["undo"].values())


def test_a_change_that_is_sent_again_can_still_be_undone(reader, finding):
    change = {"verdicts": {finding["id"]: "accept"}}
    first, again = (reader.client.patch(f"{reader.path}?change_id=a", json=change).json() for _ in range(2))
    assert again == first
    reader.change(**again["undo"])
    assert reader.contents() == ({}, {})


def test_accepting_a_finding_marks_it_and_rejecting_unmarks_it(reader, finding):
    (mark,) = reader.change(verdicts={finding["id"]: "accept"}).json()["read"]["marks"].values()
    assert finding["outline"]
    assert (mark["outline"], mark["measurements"]) == (finding["outline"], finding["measurements"])
    reader.change(verdicts={finding["id"]: "reject"})
    assert reader.contents() == ({}, {str(finding["id"]): "reject"})


def test_accepting_a_marked_nodule_does_not_count_it_twice(reader, finding):
    reader.change(marks={"mine": reader.mark_around(finding)})
    reader.change(verdicts={finding["id"]: "accept"})
    assert list(reader.contents()[0]) == ["mine"]
    reader.change(marks={"mine": None})
    assert reader.contents() == ({}, {})


def test_each_undo_restores_exactly_what_was_before(reader, finding):
    key = f"finding-{finding['id']}"
    changes = [
        {"verdicts": {finding["id"]: "accept"}},
        {"descriptions": {key: {"lobe": "lingula", "comment": "Was here before"}}},
        {"outlining": {key: {"action": "grow", "series_id": reader.series_id}}},
        {"descriptions": {key: {"comment": None}}},
        {"marks": {key: reader.mark_around(finding) | {"diameter_mm": 33}}},
        {"verdicts": {finding["id"]: "reject"}, "reasons": {finding["id"]: "vessel"}},
        {"verdicts": {finding["id"]: "not_reported"}},
        {"verdicts": {finding["id"]: "accept"}},
        {"marks": {key: None}},
    ]
    trail = [(reader.contents(), reader.change(**change).json()["undo"]) for change in changes]
    for before, undo in reversed(trail):
        assert reader.contents() != before
        reader.change(**undo).raise_for_status()
        assert reader.contents() == before


@pytest.mark.parametrize("fault", [{"z_mm": 9999}, {"diameter_mm": 0}, {"x_mm": "NaN"}, {"series_id": 1}])
def test_a_change_with_one_bad_mark_saves_none(reader, finding, fault):
    good = reader.mark_around(finding)
    assert reader.change(marks={"good": good, "bad": good | fault}).status_code == 422
    assert reader.contents() == ({}, {})


def test_a_finding_of_another_study_cannot_be_judged(reader, admin):
    foreign = admin.get("/studies/1/findings").json()["items"][0]
    assert reader.change(verdicts={foreign["id"]: "reject"}).status_code == 409


def test_a_draft_is_private_and_a_signed_read_is_shared_and_final(reader, finding, admin, analysed):
    reader.change(marks={"a": reader.mark_around(finding)})
    assert admin.get(f"/studies/{analysed['id']}/reads").json()["items"] == []
    assert admin.patch(reader.path, json={"marks": {"a": None}}).status_code == 403
    assert admin.post(f"{reader.path}/signature", json={}).status_code == 403

    signed = reader.client.post(f"{reader.path}/signature", json={}).json()

    assert admin.get(f"/studies/{analysed['id']}/reads").json()["items"] == [signed]
    assert reader.change(marks={"a": None}).status_code == 409


def test_a_read_that_changed_in_another_window_is_not_signed(reader, finding):
    reader.change(marks={"a": reader.mark_around(finding)})
    assert reader.client.post(f"{reader.path}/signature", json={"revision": 0}).status_code == 409


def test_a_new_model_alters_no_read_that_has_been_opened(reader, admin, analysed, train, promote):
    before = reader.open()["analysis"]
    promote(train()["model_id"])
    assert reader.open()["analysis"] == before
    assert Reader(admin, analysed).open()["analysis"] == before


def test_a_read_begun_before_the_analysis_gets_its_findings(admin, add, chest, analysed, work):
    study = add(chest(3).files)
    mark_nodules(admin, study, chest(3).nodules, sign=False)
    assert Reader(admin, study).open()["analysis"] is None
    work()
    assert Reader(admin, study).open()["analysis"]["items"]
