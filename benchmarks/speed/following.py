"""Aligning an exam with its prior, and reporting on a patient with many earlier exams."""

import shutil
from datetime import datetime, timedelta

import numpy as np

from benchmarks.load.worklist import site_of
from benchmarks.measuring import in_new_process
from benchmarks.speed import calls
from benchmarks.speed.copies import copies_of
from benchmarks.speed.reading import Read, reporting
from benchmarks.speed.rows import COMMAND, PAGE, PYTHON, REST, Row
from benchmarks.speed.sites import until
from benchmarks.speed.tabs import in_tab, shown
from lungmark.imaging.geometry import Geometry
from lungmark.imaging.registration import Alignment
from lungmark.reporting import registrations, tables

# A prior has the same pixels this much further apart, which shifts the lungs by up to 15 mm.
WIDER = 1.05
NODULES = 3


def registration(stage):
    site = stage.site
    for given, scan in stage.scans():
        analysed = stage.analysed(given.size)
        dz, dy, dx = analysed.study["series"][0]["spacing_mm"]
        pixel_mm = [round(WIDER * mm, 6) for mm in (dy, dx)]
        yield Row(
            "Registration", PAGE, given, _on_the_page(site, *_pair(site, analysed.study, [dz, *pixel_mm]))
        )
        cost = _through_rest(site, *_pair(site, analysed.study, [dz, *pixel_mm]))
        yield Row("Registration", REST, given, cost, {"Analysis": analysed.analysis_s}, 1)

        prior = stage.copy(scan, given.amount, PixelSpacing=pixel_mm)
        peers_s = {"Detection": stage.detection_in_python(given.size).wall_s}
        yield Row("Registration", PYTHON, given, in_new_process(calls.register, prior, scan), peers_s, 1)
        if given.size != "large":
            cost = site.as_command("compare", prior, scan, "--json", prints='"nodules"')
            yield Row("Registration, with detection on both exams", COMMAND, given, cost)
        shutil.rmtree(prior)


def _pair(site, study, spacing_mm):
    (prior,) = copies_of(site, study, acquired_at=_date(0), series={"spacing_mm": spacing_mm})
    return prior, _next_exam(site, study, prior, 1)


def _through_rest(site, prior, current):
    path = f"/series/{current['series'][0]['id']}/alignments/{prior['series'][0]['id']}"
    cost = site.in_worker(lambda: until(lambda: site.call("POST", path)["stage"] != "waiting"))
    assert site.call("POST", path)["trustworthy"]
    return cost


def _on_the_page(site, _, current):
    def work():
        page.goto(f"/studies/{current['id']}")
        shown(page, "#prior-slice", "Prior")
        page.wait_for_function("() => !document.getElementById('prior-message').textContent", polling=50)

    with site.page() as page:
        return in_tab(work)


def history(stage):
    """Each exam has the same nodules, and each earlier one is signed."""
    site, study = stage.site, stage.analysed("small").study
    exams = copies_of(site, study, acquired_at=_date(0))
    (read := Read(site, exams[0])).outline(NODULES)
    read.sign()
    for given in stage.inputs("earlier exams", 1, 2):
        # The job that follows a signature would ask for an alignment of its own.
        site.await_quiet()
        signed = len(exams)
        for number in range(signed, given.amount + 1):
            exams.append(_next_exam(site, study, exams[-1], number))
            _align(site, *(each["series"][0] for each in exams[-2:]))
        for exam in exams[signed:]:
            (read := Read(site, exam)).outline(NODULES)
            if exam is not exams[-1]:
                read.sign()
        site.await_quiet()
        assert [len(each["earlier"]) for each in read.report()["report"]["nodules"]] == [
            given.amount
        ] * NODULES
        yield from reporting(read, given)


def _next_exam(site, study, prior, number):
    return copies_of(site, study, patient_pk=prior["patient"]["id"], acquired_at=_date(number))[0]


def _date(number):
    return datetime.fromisoformat("2010-01-01") + number * timedelta(days=180)


def _align(site, prior, current):
    """Copies lie in the same place, which spares the worker seconds for each."""
    stored, grid = site_of(site), Geometry((2, 2, 2), (500, 500, 500), tuple(current["origin_mm"]))
    row = tables.Registration(series_id=current["id"], prior_series_id=prior["id"], stage=tables.Stage.DONE)
    with stored.transaction() as db:
        db.add(row)
        unmoved = Alignment(grid, np.zeros((*grid.shape, 3), np.float32), 1)
        stored.blobs.put(registrations.key_of(db, row), unmoved.to_bytes())
