"""What goes through every study of a site. The studies are copies of the small scan."""

import random
import shutil
from functools import partial

import sqlalchemy as sa

from benchmarks.load.worklist import site_of
from benchmarks.measuring import median_of
from benchmarks.speed.copies import copies_of
from benchmarks.speed.rows import COMMAND, PAGE, REST, Row
from benchmarks.speed.sites import until
from benchmarks.speed.tabs import in_tab, press, shown
from lungmark.imaging.sphere import Sphere
from lungmark.reading import service as reading
from lungmark.studies.tables import Series
from tests.servers import ANY_SCAN

SIGNED_EVERY = 4


def backup(stage):
    with stage.new_site(worker=True) as site:
        study = site.analyse(stage.scan("small"))
        for given in stage.inputs("studies", 1, 2):
            copies_of(site, study, given.amount - site.get("/studies")["total"])
            folder = stage.folder()
            for feature in ("Backup", "Backup, with nothing new"):
                cost = site.as_command("backup", folder / "backup", prints="The backup is in")
                yield Row(feature, COMMAND, given, cost)
            yield Row("Verifying", COMMAND, given, site.as_command("verify", prints="are sound"))
            elsewhere = {"LUNGMARK_DATA_DIR": str(folder / "restored")}
            cost = site.as_command("restore", folder / "backup", prints="are sound", **elsewhere)
            yield Row("Restoring", COMMAND, given, cost)
            shutil.rmtree(folder)


def retraining(stage):
    with stage.new_site(worker=True) as site:
        study = site.analyse(stage.scan("small"))
        for given in stage.inputs("studies", 12, 30):
            _add_studies(site, study, given.amount - site.get("/studies")["total"])
            yield from _exports(site, given, stage.folder() / "table.csv")
            yield from _through_rest(site, given)
            yield from _on_the_page(site, given)


def _add_studies(site, study, count):
    """Some are signed, each with two of the ten best findings as its marks."""
    findings, chance = site.get(f"/studies/{study['id']}/findings?min_score=0")["items"], random.Random(count)
    best = [
        Sphere(tuple(each[f"{axis}_mm"] for axis in "xyz"), each["diameter_mm"]) for each in findings[:10]
    ]
    added = copies_of(site, study, count)
    with site_of(site).transaction() as db:
        # Training would take copies of the same pixels for one study.
        db.execute(sa.update(Series).values(hu_sha256=Series.folder))
        for each in added[::SIGNED_EVERY]:
            marked = reading.Marked({each["series"][0]["id"]: chance.sample(best, 2)})
            reading.record(db, each["id"], "reader", marked, signed=True)
    site.await_quiet()


def _exports(site, given, table):
    def download():
        assert site.get("/marks").count(b"\n") > given.amount / SIGNED_EVERY

    yield Row("Export of marks", REST, given, median_of(partial(site.in_server, download)))
    yield Row("Export of marks", COMMAND, given, site.as_command("export-marks", "--csv", table, prints=""))
    assert table.read_bytes() == site.get("/marks")
    yield Row(
        "Export of blocks", COMMAND, given, site.as_command("export-blocks", "--csv", table, prints="Wrote")
    )
    assert table.read_text().count("\n") > 10 * given.amount


def _through_rest(site, given):
    def train():
        path = f"/training-runs/{site.call('POST', '/training-runs', ANY_SCAN)['id']}"
        until(lambda: site.get(path)["finished_at"])

    def promote():
        site.call("POST", f"/models/{model_id}/promotion", {"override": "A benchmark"})
        until(lambda: not site.get("/workers")["rescoring"])

    yield Row("Retraining, until the verdict", REST, given, site.in_worker(train))
    model_id = _new_model(site)
    yield Row("Rescoring after a promotion", REST, given, site.in_worker(promote))
    assert site.get(f"/studies/{site.newest()['id']}/findings")["model_id"] == model_id


def _on_the_page(site, given):
    def train():
        press(page, "#train")
        shown(page, f"#model-{model_id}", "Compare again")

    with site.page() as page:
        model_id = _new_model(site) + 1
        page.goto("/models")
        shown(page, f"#model-{model_id - 1}")
        page.locator("[name=include_out_of_scope]").evaluate("(box) => box.checked = true")
        yield Row("Retraining, until the verdict", PAGE, given, in_tab(train))
        assert _new_model(site) == model_id


def _new_model(site):
    run = site.get("/training-runs?limit=1")["items"][0]
    assert run["status"] == "succeeded", run
    return run["model_id"]
