"""Series in from a PACS, and out again de-identified. These go file by file, so their series are shorter."""

import shutil
from functools import partial
from io import BytesIO
from zipfile import ZipFile

from benchmarks.measuring import cost_of
from benchmarks.scans import files_of
from benchmarks.speed.rows import COMMAND, PAGE, REST, Row
from benchmarks.speed.sites import until
from benchmarks.speed.tabs import downloaded, in_tab, opened, press, shown
from tests.api.exchanging import add_peer, stow
from tests.peers import Orthanc, tool

DEIDENTIFIED = "Export, de-identified with the CT"
FETCH = "C-GET until viewable"


def exchange(stage):
    with stage.new_site(worker=True) as site, Orthanc(stage.folder()) as orthanc:
        site.delete(site.analyse(stage.scan("small")))
        # So long a quiet time keeps what is pushed from being imported during later rows.
        listening = {"listen": True, "host": "127.0.0.1", "port": orthanc.lungmark_port, "quiet_s": 3600}
        site.call(
            "PUT", "/receiving", listening | {"callers": [{"ae_title": "STORESCU", "address": "127.0.0.1"}]}
        )
        until(lambda: site.get("/receiving/listener")["listening"])
        peer = add_peer(site.api, orthanc.dimse)
        for given in stage.inputs("slices", 20, 50):
            pushed, stowed, fetched = (stage.copy(stage.scan("usual"), given.amount) for _ in range(3))
            peer_s = cost_of(partial(_push, fetched, "ORTHANC", orthanc.dicom_port)).wall_s
            cost = site.in_worker(partial(_push, pushed, "LUNGMARK", orthanc.lungmark_port))
            yield Row("C-STORE", "DICOM", given, cost, {"Orthanc": peer_s})
            yield Row("STOW-RS", REST, given, site.in_server(partial(stow, site.api, files_of(stowed))))
            assert [each["images"] for each in site.get("/arrivals")["items"]].count(given.amount) == 2
            yield from _through_rest(site, given, peer)
            yield from _on_the_page(site, given)
            cost = site.as_command("detect", fetched, "--dicom", stowed / "results", prints="flagged")
            assert any(stowed.rglob("lungmark-*.dcm"))
            yield Row("Export of DICOM results, with detection", COMMAND, given, cost)
            orthanc.clear()
            for scan in (pushed, stowed, fetched):
                shutil.rmtree(scan)


def _push(scan, title, port):
    tool("storescu", "-aec", title, "127.0.0.1", port, *files_of(scan)).check_returncode()


def _through_rest(site, given, peer):
    def fetch():
        site.call("POST", f"/pacs/{peer}/fetches", {"study_uid": found["study_uid"]})
        until(lambda: site.get("/studies")["items"])

    def export():
        archive = site.get(f"/series/{study['series'][0]['id']}/dicom?deidentify=true")
        assert len(ZipFile(BytesIO(archive)).namelist()) > given.amount

    (found,) = site.get(f"/pacs/{peer}/studies?since=1900-01-01")["items"]
    yield Row(FETCH, REST, given, site.in_worker(fetch))
    study = _fetched(site, given)
    yield Row(DEIDENTIFIED, REST, given, site.in_server(export))
    site.delete(study)


def _on_the_page(site, given):
    def fetch():
        press(page, "#found button")
        shown(page, "#found a", "Open")

    def export():
        assert len(ZipFile(downloaded(page, "#download")).namelist()) > given.amount

    with site.page() as page:
        page.goto("/pacs")
        page.locator("[name=since]").fill("1900-01-01")
        page.locator("[name=patient_id]").press("Enter")
        shown(page, "#found button")
        yield Row(FETCH, PAGE, given, in_tab(fetch))
        opened(page, (study := _fetched(site, given))["id"])
        page.locator("#export").click()
        page.locator("#deidentify").check()
        yield Row(DEIDENTIFIED, PAGE, given, in_tab(export))
    site.delete(study)


def _fetched(site, given):
    site.await_analysis(study := site.newest())
    assert study["series"][0]["shape"][0] == given.amount
    site.await_quiet()
    return study
