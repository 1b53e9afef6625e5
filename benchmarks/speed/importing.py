"""From a folder to a volume, beside SimpleITK; and from an upload to the first slice, beside Orthanc."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.measuring import cost_of, cost_of_command, in_new_process, median_of
from benchmarks.scans import files_of
from benchmarks.speed import calls
from benchmarks.speed.rows import COMMAND, PYTHON, REST, Row
from tests.peers import Orthanc
from tests.servers import LUNGMARK

UPLOAD = "Upload until viewable"


def folder(stage):
    for given, suffix, scan in _encodings(stage):
        peers_s = {"SimpleITK": in_new_process(calls.read_with_simpleitk, scan).wall_s}
        yield Row(f"Reading a folder{suffix}", PYTHON, given, in_new_process(calls.read, scan), peers_s, 2)
        cost = cost_of_command([LUNGMARK, "inspect", scan], f"{given.amount} slices")
        yield Row(f"Reading a folder{suffix}", COMMAND, given, cost)


def upload(stage):
    with stage.new_site(worker=False) as site:
        site.delete(site.upload(stage.scan("small")))
        for given, suffix, scan in _encodings(stage):
            cost = median_of(partial(_into_lungmark, site, scan), enough_s=2)
            yield Row(UPLOAD + suffix, REST, given, cost, _into_orthanc(stage, given, files_of(scan)), 2)
            if not suffix:
                yield Row(UPLOAD, COMMAND, given, site.as_command("import", scan, prints="1 new series"))
                site.delete(site.newest())


def _encodings(stage):
    for given, scan in stage.scans():
        yield given, "", scan
        yield given, ", JPEG Lossless", stage.compressed(given.size)


def _into_lungmark(site, scan):
    os.sync()
    cost = site.in_server(lambda: site.get(f"/series/{site.upload(scan)['series'][0]['id']}/slices/0"))
    site.delete(site.newest())
    return cost


def _into_orthanc(stage, given, files):
    def send(connections):
        os.sync()
        with ThreadPoolExecutor(connections) as threads:
            cost = cost_of(lambda: list(threads.map(lambda path: orthanc.add([path]), files)))
        assert orthanc.client.get("/statistics").json()["CountInstances"] == len(files)
        orthanc.clear()
        return cost

    with Orthanc(stage.folder()) as orthanc:
        ways = {"Orthanc": 1} | ({} if given.size == "large" else {"Orthanc, four at once": 4})
        return {name: median_of(partial(send, each), enough_s=2).wall_s for name, each in ways.items()}
