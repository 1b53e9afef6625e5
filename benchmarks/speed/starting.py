"""Starting up, and the worklist, as the archive grows. Its studies are rows without pixels."""

import random
import shutil
from functools import partial

import psutil

from benchmarks.load.worklist import PAGE as FIRST_PAGE
from benchmarks.load.worklist import add_studies, site_of
from benchmarks.measuring import cost_of, median_of
from benchmarks.scans import from_the_feet
from benchmarks.speed.rows import COMMAND, PAGE, REST, Input, Row
from benchmarks.speed.tabs import in_tab, shown


def start(stage):
    with stage.new_site(worker=False) as site:
        if "usual" in stage.sizes:
            cost = median_of(lambda: site.as_command("--help", prints="serve"))
            yield Row("`lungmark --help`", COMMAND, Input("usual", 1, ""), cost)
        # Two slices show no lungs, so their analysis is a job that takes no time.
        sliver = stage.folder()
        for path in from_the_feet(stage.scan("small"))[:2]:
            shutil.copy(path, sliver)
        for given in stage.inputs("studies", 100, 10_000):
            study = site.upload(stage.copy(sliver, 2))
            patients, _ = add_studies(
                site_of(site), study["id"] + 1, given.amount, random.Random(given.amount)
            )
            yield Row("Worker, until its first job is done", COMMAND, given, _worker(site, study))
            yield Row("Server, until ready", COMMAND, given, _server(site))
            yield from _worklist(site, given, patients[0]["name"])


def _worker(site, study):
    def work():
        site.start("worker")
        site.await_analysis(study, "not_analysed")

    return _until_started(site, work)


def _server(site):
    def work():
        first_url = site.url
        site.serve("--no-worker")
        site.get(f"{site.url}/ready")
        site.url = first_url

    return _until_started(site, work)


def _until_started(site, work):
    running = len(site.processes)
    cost = cost_of(work, lambda: [psutil.Process(each.pid) for each in site.processes[running:]])
    site.processes[-1].terminate()
    site.processes[-1].wait()
    return cost


def _worklist(site, given, name):
    def listed(**query):
        assert site.api.get("/studies", params=FIRST_PAGE | query).raise_for_status().json()["items"]

    def opened():
        page.goto("/")
        shown(page, "#studies tr")

    with site.page() as page:
        opened()
        yield Row("Worklist", PAGE, given, median_of(lambda: in_tab(opened)))
    for feature, work in (("Worklist", listed), ("Worklist, searching for a name", partial(listed, q=name))):
        yield Row(feature, REST, given, median_of(partial(site.in_server, work)))
