"""A read, from its first outline to its signature and exports."""

from functools import partial
from io import BytesIO
from itertools import count
from zipfile import ZipFile

from benchmarks.measuring import in_new_process, median_of
from benchmarks.speed import calls
from benchmarks.speed.copies import copies_of
from benchmarks.speed.rows import COMMAND, PAGE, PYTHON, REST, Row
from benchmarks.speed.tabs import downloaded, in_tab, opened, press, shown
from lungmark.reading.schemas import MAX_OUTLINES_A_CHANGE
from tests.browser.pages import Viewer
from tests.servers import mark_at


class Read:
    """A draft through REST. `points_mm` are those of the study's findings, best first."""

    def __init__(self, site, study):
        self.site, self.study, self.series_id = site, study, study["series"][0]["id"]
        self.path = f"/reads/{site.call('POST', f'/series/{self.series_id}/read')['read']['id']}"
        findings = site.get(f"/studies/{study['id']}/findings?min_score=0")["items"]
        self.points_mm = [[each[f"{axis}_mm"] for axis in "xyz"] for each in findings]

    def change(self, **change):
        return self.site.call("PATCH", self.path, change)["read"]["marks"]

    def outline(self, marks):
        """At the best findings."""
        for first in range(0, marks, MAX_OUTLINES_A_CHANGE):
            numbers = range(first, min(marks, first + MAX_OUTLINES_A_CHANGE))
            step = {"action": "trace", "series_id": self.series_id}
            made = self.change(outlining={f"m{n}": step | {"point_mm": self.points_mm[n]} for n in numbers})
        assert len(made) == marks
        return made

    def report(self):
        return self.site.get(f"{self.path}/report")

    def sign(self, digest=None):
        assert self.site.call("POST", f"{self.path}/signature", {"digest": digest})["signed_at"]

    def amend(self):
        self.site.await_quiet()
        self.path = f"/reads/{self.site.call('POST', f'{self.path}/amendment', {'reason': 'Again'})['id']}"


def outlining(stage):
    site = stage.site
    for given, scan in stage.scans():
        read = Read(site, *copies_of(site, stage.analysed(given.size).study))
        point_mm = read.points_mm[0]
        yield Row("Outlining", PAGE, given, _outlining_on_the_page(read, point_mm))
        yield Row("Outlining", REST, given, median_of(partial(_outlining_through_rest, read)))
        at = f"--at={','.join(map(str, point_mm))}"
        yield Row("Outlining", COMMAND, given, site.as_command("measure", scan, at, prints="volume_mm3"))
        yield Row("Outlining", PYTHON, given, in_new_process(calls.outline, scan, point_mm))


def _outlining_through_rest(read):
    cost = read.site.in_server(lambda: read.outline(1))
    assert read.change()["m0"]["outline"]
    read.change(marks={"m0": None})
    return cost


def _outlining_on_the_page(read, point_mm):
    def click():
        page.mouse.click(*place)
        page.wait_for_function("() => Object.values(viewer.read.marks)[0]?.outline", polling=10)

    with read.site.page() as page:
        opened(page, read.study["id"])
        (viewer := Viewer(page, read.site.api, read.study)).scroll_to(point_mm)
        viewer.press("m")
        place = viewer.on_screen(point_mm)
        cost = in_tab(click)
    read.change(marks=dict.fromkeys(read.change()))
    return cost


def marks(stage):
    site, study = stage.site, stage.analysed("usual").study
    for given in stage.inputs("marks", 1, 5):
        read = Read(site, *copies_of(site, study))
        read.outline(given.amount)
        yield from _saving(read, given)
        yield from reporting(read, given)
        yield from _exporting(read, given)


def _saving(read, given):
    def save():
        diameter_mm = next(sizes_mm)
        mark = mark_at(read.series_id, read.points_mm[0], diameter_mm)
        assert read.change(marks={"m0": mark})["m0"]["diameter_mm"] == diameter_mm

    def accept():
        revision = page.evaluate("viewer.read.revision")
        page.keyboard.press("a")
        page.wait_for_function(f"() => viewer.read.revision > {revision}", polling=5)
        shown(page, "#save-state", "Saved")

    sizes_mm = count(5)
    with read.site.page() as page:
        opened(page, read.study["id"])
        page.locator("#threshold").evaluate(
            "(slider) => { slider.value = 0; slider.dispatchEvent(new Event('input')) }"
        )
        page.keyboard.press("n")
        yield Row("Saving a mark", PAGE, given, in_tab(accept))
    yield Row("Saving a mark", REST, given, median_of(partial(read.site.in_server, save)))
    read.outline(given.amount)


def reporting(read, given):
    """Leaves the read signed."""
    site = read.site

    def draft():
        assert read.report()["report"]["nodules"]

    def pdf():
        assert site.get(f"{read.path}/report.pdf").startswith(b"%PDF")

    def open_draft():
        page.goto(f"{read.path}/report")
        shown(page, "#paper img")
        page.locator("#paper img").first.evaluate("(figure) => figure.scrollIntoView()")
        page.wait_for_function("() => document.querySelector('#paper img')?.naturalWidth", polling=10)

    def download_pdf():
        assert downloaded(page, 'a[href$=".pdf"]').read_bytes().startswith(b"%PDF")

    def sign():
        press(page, "#sign")
        shown(page, "#sign-dialog[open]")
        press(page, "#sign-dialog button[value=sign]")
        shown(page, "#paper", "Signed by")

    yield Row("Draft report", REST, given, median_of(partial(site.in_server, draft)))
    yield Row("Report as PDF", REST, given, median_of(partial(site.in_server, pdf), enough_s=2))
    with site.page() as page:
        yield Row("Draft report", PAGE, given, in_tab(open_draft))
        page.wait_for_load_state("networkidle")
        yield Row("Report as PDF", PAGE, given, in_tab(download_pdf))
        yield Row("Signing", PAGE, given, in_tab(sign))
    read.amend()
    yield Row("Signing", REST, given, site.in_server(partial(read.sign, read.report()["digest"])))
    site.await_quiet()


def _exporting(read, given):
    def check(archive):
        assert len(ZipFile(archive).namelist()) > given.amount

    feature, site = "Export of DICOM results", read.site
    yield Row(feature, REST, given, site.in_server(lambda: check(BytesIO(site.get(f"{read.path}/dicom")))))
    with site.page() as page:
        opened(page, read.study["id"])
        page.locator("#export").click()
        yield Row(feature, PAGE, given, in_tab(lambda: check(downloaded(page, "#download"))))
