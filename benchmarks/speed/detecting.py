"""From a folder to findings, beside MONAI's RetinaNet."""

import numpy as np

from benchmarks.measuring import in_new_process
from benchmarks.speed import calls
from benchmarks.speed.importing import UPLOAD
from benchmarks.speed.rows import COMMAND, PAGE, PYTHON, REST, Row
from benchmarks.speed.tabs import in_tab, shown
from tests.browser.pages import drop

TARGET = 100


def detection(stage):
    s_a_voxel, site = in_new_process(calls.retinanet_s_a_voxel), stage.site
    for given, scan in stage.scans():
        importing, analysing = _on_the_page(site, scan)
        yield Row(UPLOAD, PAGE, given, importing)
        analysed, table = stage.analysed(given.size), stage.folder() / "findings.csv"
        (series,) = analysed.study["series"]
        voxels = np.prod(np.multiply(series["shape"], series["spacing_mm"]) / calls.RETINANET_SPACING_MM)
        costs = {
            PAGE: analysing,
            REST: analysed.cost,
            COMMAND: site.as_command("detect", scan, "--csv", table, prints="flagged"),
            PYTHON: stage.detection_in_python(given.size),
        }
        for interface, cost in costs.items():
            yield Row("Detection", interface, given, cost, {"RetinaNet": s_a_voxel * voxels}, TARGET)


def _on_the_page(site, scan):
    """From the drop until the study is listed, and until it is listed as analysed."""
    row, costs = "#studies tr:first-child", []

    def listed():
        drop(page, scan)
        shown(page, "#imports", "Imported 1 series")
        shown(page, f'{row}[data-study="{site.newest()["id"]}"]')

    def analysed():
        costs.append(in_tab(listed))
        shown(page, row, "Analysed")

    with site.page() as page:
        page.goto("/")
        shown(page, "#list:not([hidden]), #welcome:not([hidden])")
        costs.append(in_tab(analysed))
    site.await_quiet()
    site.delete(site.newest())
    return costs
