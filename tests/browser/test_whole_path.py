import math
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Viewer, drop
from tests.real_data import DATA, known_nodules, needs_real_data
from tests.servers import finished_run, settled_studies


@needs_real_data
def test_upload_mark_sign_retrain_and_review_on_real_ct(page, client, tmp_path):
    drop(page, DATA / "ct" / "LIDC-IDRI-0001")
    expect(page.locator("#imports")).to_contain_text("069.xml")
    archive = shutil.make_archive(tmp_path / "study", "zip", DATA / "ct" / "LIDC-IDRI-0003")
    page.locator("#files").set_input_files(archive)
    expect(page.locator("#studies tr")).to_have_count(2)
    to_mark, to_review = settled_studies(client)
    assert (to_mark["series"][0]["shape"], to_review["series"][0]["shape"]) == (
        [140, 512, 512],
        [133, 512, 512],
    )

    page.get_by_role("link", name="LIDC-IDRI-0003").click()
    viewer = Viewer(page, client, to_mark).ready()
    expect(page.locator("#banner")).to_contain_text("LIDC-IDRI-0003")
    nodules = known_nodules(viewer.series["series_uid"])
    for nodule in nodules:
        viewer.circle(*nodule)
    for (*centre, diameter), nodule in zip(viewer.saved_marks(), nodules, strict=True):
        assert math.dist(centre, nodule[0]) < 1.5
        assert diameter == pytest.approx(nodule[1], abs=1)
    viewer.sign()

    run = finished_run(client, client.post("/training-runs", json={}).json()["id"])
    client.post(f"/models/{run['model_id']}/promotion", json={"override": "A test."}).raise_for_status()
    settled_studies(client)

    page.get_by_role("link", name="Back to the worklist").click()
    expect(page.get_by_role("row", name="LIDC-IDRI-0003")).to_contain_text("Signed")
    page.get_by_role("link", name="LIDC-IDRI-0001").click()
    viewer = Viewer(page, client, to_review).ready()
    expect(page.locator("#findings-count")).to_contain_text(f"model {run['model_id']}")
    page.get_by_text("heat map and features").click()
    page.get_by_role("slider", name="Threshold").fill("0")
    viewer.press(*"nanr")

    best, second, *_ = client.get(f"/studies/{to_review['id']}/findings?min_score=0").json()["items"]
    ((centre, diameter),) = known_nodules(viewer.series["series_uid"])
    assert math.dist([best["x_mm"], best["y_mm"], best["z_mm"]], centre) < diameter / 2
    assert viewer.saved_read()["verdicts"] == {str(best["id"]): "accept", str(second["id"]): "reject"}
    assert [mark["outline"] for mark in viewer.saved_read()["marks"].values()] == [best["outline"]]
    page.reload()
    expect(page.locator("#findings li").nth(0)).to_contain_text("Accepted")
    expect(page.locator("#findings li").nth(1)).to_contain_text("Rejected")


def test_a_newcomer_loads_the_demo_trains_promotes_and_rolls_back(page, tmp_path):
    page.get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Train a model").click()
    expect(page.get_by_role("alert")).to_contain_text("too few marks")

    page.get_by_role("link", name="Worklist").click()
    page.get_by_role("button", name="Load synthetic studies").click()
    expect(page.locator("#studies .tag", has_text="Synthetic")).to_have_count(6)
    page.get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Train a model").click()
    expect(page.locator("#models")).to_contain_text("On 1 held-out synthetic patient", timeout=180_000)
    expect(page.locator("#model-2")).to_contain_text("Too little evidence")
    expect(page.locator("#model-2").get_by_role("img", name="FROC")).to_be_visible()

    page.get_by_role("button", name="Promote anyway").click()
    page.get_by_label("Your reason").fill("<b>Trying</b> it")
    page.keyboard.press("Enter")
    expect(page.locator("#model-2 .tag", has_text="Active")).to_be_visible()
    expect(page.locator("#promotions")).to_contain_text("Overridden: <b>Trying</b> it")
    with page.expect_download() as exported:
        page.locator("#model-2").get_by_role("link", name="Export").click()
    page.get_by_role("button", name="Roll back to model 1").click()
    expect(page.locator("#model-1 .tag", has_text="Active")).to_be_visible()
    (damaged := tmp_path / "model").write_bytes(exported.value.path().read_bytes()[:-1] + b"?")
    page.locator("#model-file").set_input_files(damaged)
    expect(page.get_by_role("alert")).to_contain_text("damaged")

    page.get_by_role("link", name="Mark these next").click()
    expect(page.locator("#studies").get_by_text("Analysed", exact=True)).to_have_count(3, timeout=180_000)
