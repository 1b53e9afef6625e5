import dataclasses
import hashlib
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lungmark.analysis import jobs as analysis_jobs
from lungmark.analysis import starter, tiling
from lungmark.core.assets import MODELS
from lungmark.detect.detector import Detector
from lungmark.detect.profiles import Profile
from lungmark.detect.starter import Starter
from lungmark.imaging.phantom import make_phantom, write_dicom
from lungmark.imaging.volume import Volume
from lungmark.upkeep.verifying import verify
from tests.servers import ANY_SCAN, mark_nodules


def state(client, study):
    found = client.get(f"/studies/{study['id']}").json()
    return found["status"], found["status_reason"]


def without_lungs(seed, folder, **attributes):
    phantom = make_phantom(seed, matrix=192, slices=60)
    solid = Volume(np.where(phantom.lungs, 40, phantom.volume.hu).astype(np.int16), phantom.volume.geometry)
    return write_dicom(dataclasses.replace(phantom, volume=solid), folder, **attributes)


def test_findings_come_best_first_and_lie_in_their_blocks(admin, analysed):
    findings = admin.get(f"/studies/{analysed['id']}/findings").json()["items"]
    series = analysed["series"][0]
    assert len(findings) == analysed["finding_count"] > 0
    assert [f["score"] for f in findings] == sorted((f["score"] for f in findings), reverse=True)
    for finding in findings:
        point = np.subtract([finding["x_mm"], finding["y_mm"], finding["z_mm"]], series["origin_mm"])
        voxel = np.rint(point[::-1] / series["spacing_mm"])
        assert (voxel // (1, 32, 32)).tolist() in finding["blocks"]


def test_a_fresh_site_finds_nodules_before_anyone_has_marked_one(admin, add, chest, work):
    study = add(chest(2).files)
    work()
    best = admin.get(f"/studies/{study['id']}/findings").json()["items"][0]
    point = [best[axis] for axis in ("x_mm", "y_mm", "z_mm")]
    assert any(math.dist(point, centre) < diameter / 2 for centre, diameter in chest(2).nodules)


def test_a_lower_threshold_lists_more_and_the_heat_map_agrees_with_all(admin, analysed):
    usual = admin.get(f"/studies/{analysed['id']}/findings").json()
    every = admin.get(f"/studies/{analysed['id']}/findings?min_score=0").json()["items"]
    assert usual["items"] == [finding for finding in every if finding["score"] >= usual["threshold"]] != every
    heat = {
        tuple(block): score for *block, score in admin.get(f"/analyses/{usual['id']}/blocks").json()["items"]
    }
    assert max(heat.values()) == pytest.approx(every[0]["score"], abs=1e-4)
    assert all(max(heat[tuple(block)] for block in f["blocks"]) > f["score"] - 1e-4 for f in every)


def test_a_finding_has_the_texture_of_its_block(admin, analysed, chest):
    finding = admin.get(f"/studies/{analysed['id']}/findings").json()["items"][0]
    hu = chest(2).phantom.volume.hu
    means = [
        hu[z, 32 * y : 32 * y + 32, 32 * x : 32 * x + 32].clip(-1024).mean() for z, y, x in finding["blocks"]
    ]
    assert len(finding["texture"]) == 5
    assert finding["texture"]["average_density"] - 1024 in [pytest.approx(mean, abs=0.01) for mean in means]


def test_verifying_notices_one_changed_bit_in_features_or_a_heat_map(site, analysed):
    keys = [key for key in site.blobs.sizes("studies") if "scores-" in key or "blocks-" in key]
    assert verify(site.engine, site.blobs).faults == []
    for key in keys:
        data = bytearray(site.blobs.get(key))
        data[-9] ^= 1
        site.blobs.put(key, bytes(data))
    faults = [fault.partition(" of series")[0] for fault in verify(site.engine, site.blobs).faults]
    assert faults == ["A heat map", "A file of features"] * 2


def test_a_saliency_map_is_made_on_request(admin, analysed, work):
    best = admin.get(f"/studies/{analysed['id']}/findings").json()["items"][0]
    path = f"/findings/{best['id']}/saliency"
    assert admin.get(path).json() is None
    admin.post(path).raise_for_status()
    work()
    falls = np.array(admin.get(path).json()["falls"])
    assert falls.shape == (9, 9)
    assert np.ptp(falls) > 0.1


def test_part_of_a_chest_in_thick_slices_says_so_wherever_its_findings_are(admin, add, chest, work):
    study = add(chest(1).files[:20])
    work()
    limitations = admin.get(f"/studies/{study['id']}").json()["limitations"]
    assert ["cuts off the lungs at the top" in limitations[0], "mm thick" in limitations[1]] == [True, True]
    assert admin.get(f"/studies/{study['id']}/findings").json()["limitations"] == limitations


def test_a_later_starter_replaces_the_first_but_not_a_sites_own_model(
    site, admin, add, chest, train, promote, monkeypatch
):
    def ship(threshold):
        shipped = Starter.read(MODELS)
        head = dataclasses.replace(Detector.from_bytes(Profile.CONTEXT, shipped.head), threshold=threshold)
        with monkeypatch.context() as release:
            release.setattr(Starter, "read", lambda _: dataclasses.replace(shipped, head=head.to_bytes()))
            starter.install_starter(site)
        return {model["id"]: model["active"] for model in admin.get("/models").json()["items"]}

    assert ship(0.3) == ship(0.3) == {1: False, 2: True}
    mark_nodules(admin, add(chest(1, real=True).files), chest(1).nodules)
    promote(train(**ANY_SCAN)["model_id"])
    assert ship(0.4) == {1: False, 2: False, 3: True, 4: False}


def test_a_study_that_waits_has_no_empty_list_of_findings(admin, add, chest):
    response = admin.get(f"/studies/{add(chest(1).files)['id']}/findings")
    assert (response.status_code, response.json()["analysis_status"]) == (409, "queued")
    assert "items" not in response.json()


def test_a_series_without_lungs_says_so(admin, add, analysed, work, tmp_path):
    study = add(without_lungs(5, tmp_path))
    work()
    assert state(admin, study) == ("not_analysed", "No lungs were found in this series.")
    assert "No lungs" in admin.get(f"/studies/{study['id']}/findings").json()["detail"]


def test_the_chest_is_read_first_even_if_another_series_is_thinner(admin, add, chest, work, tmp_path):
    study = add(chest(1).files)
    add(without_lungs(1, tmp_path, StudyInstanceUID=study["study_uid"]))
    work()
    series = admin.get(f"/studies/{study['id']}").json()["series"]
    assert {each["shape"][0]: each["is_primary"] for each in series} == {40: True, 60: False}


def test_a_model_of_synthetic_chests_does_not_judge_real_ones(
    admin, add, chest, analysed, train, promote, work
):
    promote(train()["model_id"])
    study = add(chest(3, real=True).files)
    work()
    judge = admin.get(f"/studies/{study['id']}/findings").json()["model_id"]
    assert admin.get(f"/models/{judge}").json()["starter"]


def test_a_failure_shows_and_can_be_retried(admin, add, chest, analysed, work, monkeypatch):
    study = add(chest(3).files)
    with monkeypatch.context() as broken:
        broken.setattr(tiling, "survey", lambda *_: 1 / 0)
        work()
    assert state(admin, study)[0] == "failed"
    admin.post(f"/series/{study['series'][0]['id']}/retry").raise_for_status()
    work()
    assert state(admin, study) == ("analysed", None)


def judges(client, *study_ids):
    return [client.get(f"/studies/{each}/findings").json()["model_id"] for each in study_ids]


def test_a_series_that_cannot_be_rescored_keeps_its_findings_and_holds_up_no_other(
    admin, add, chest, analysed, train, promote, work, monkeypatch
):
    def failing_on_the_third(site, series_id, *others, **options):
        return 1 / 0 if series_id == 3 else tiling.blocks_of(site, series_id, *others, **options)

    for seed in (3, 4):
        add(chest(seed).files)
    model_id = train(profile="paper")["model_id"]
    monkeypatch.setattr(analysis_jobs, "blocks_of", failing_on_the_third)
    promote(model_id)
    assert judges(admin, 2, 3, 4) == [model_id, 1, model_id]
    assert [state(admin, {"id": each})[1] for each in (2, 4)] == [None, None]
    assert "an earlier model's findings" in state(admin, {"id": 3})[1]

    monkeypatch.setattr(analysis_jobs, "blocks_of", tiling.blocks_of)
    monkeypatch.delattr(analysis_jobs, "trace")
    admin.post("/rollback").raise_for_status()
    work()
    assert judges(admin, 2, 3, 4) == [1, 1, 1]
    assert [state(admin, {"id": each}) for each in (2, 3, 4)] == [("analysed", None)] * 3


def test_a_rollback_during_an_analysis_decides_whose_findings_it_gets(
    admin, add, chest, analysed, train, promote, work, monkeypatch
):
    def rolling_back(*arguments):
        monkeypatch.setattr(analysis_jobs, "_outline", outline)
        admin.post("/rollback").raise_for_status()
        outline(*arguments)

    promote(train(profile="paper")["model_id"])
    study, outline = add(chest(3).files), analysis_jobs._outline
    monkeypatch.setattr(analysis_jobs, "_outline", rolling_back)
    work()
    assert judges(admin, study["id"]) == [1]


@pytest.mark.parametrize("profile", ["context", "paper"])
def test_a_new_model_trains_and_scores_without_loading_a_volume(
    admin, analysed, train, promote, profile, monkeypatch
):
    monkeypatch.delattr(tiling.studies, "load_volume")
    run = train(seed=1, profile=profile)
    path = f"/studies/{analysed['id']}/findings"
    best = admin.get(path).json()["items"][0]
    monkeypatch.setattr(analysis_jobs, "trace", lambda *_: None)
    promote(run["model_id"])
    assert admin.get(path).json()["model_id"] == run["model_id"]
    if profile == "context":
        assert best["outline"] in [
            each["outline"] for each in admin.get(path).json()["items"] if each["outline"]
        ]


def test_the_studies_to_mark_next_are_those_on_which_the_networks_disagree_most(
    site, admin, add, chest, work
):
    series_ids = [add(chest(seed).files)["series"][0]["id"] for seed in (1, 2, 3)]
    work()
    waiting = add(chest(4).files)["series"][0]["id"]
    shipped = Starter.read(MODELS)
    head = Detector.from_bytes(Profile.CONTEXT, shipped.head)

    def spread(series_id):
        features = tiling.blocks_of(site, series_id, hashlib.sha256(shipped.networks).hexdigest()).features
        scores = [dataclasses.replace(head, networks=[each]).score(features) for each in head.networks]
        return np.ptp(scores, axis=0).sum()

    listed = admin.get("/studies?sort=disagreement&read_state=unread").json()["items"]
    assert [each["series"][0]["id"] for each in listed] == [
        *sorted(series_ids, key=spread, reverse=True),
        waiting,
    ]


def test_in_second_reader_mode_only_an_admin_sees_which_to_mark_next(admin, radiologist):
    admin.put("/reading-mode", json={"mode": "second_reader"}).raise_for_status()
    assert [each.get("/studies?sort=disagreement").status_code for each in (admin, radiologist)] == [200, 409]


def test_a_new_study_does_not_wait_for_a_scan_that_training_has_in_hand(admin, add, chest, work):
    study = add(chest(1).files)
    with ThreadPoolExecutor() as worker, tiling._background:
        worker.submit(work).result(timeout=60)
    assert state(admin, study) == ("analysed", None)


def test_damaged_features_are_made_again(site, analysed):
    sound = tiling.blocks_of(site, 1, None)
    for key in (key for key in site.blobs.sizes("studies") if "blocks-" in key):
        damaged = bytearray(site.blobs.get(key))
        damaged[-9] ^= 1
        site.blobs.put(key, bytes(damaged))
    assert np.array_equal(tiling.blocks_of(site, 1, None).features, sound.features)
