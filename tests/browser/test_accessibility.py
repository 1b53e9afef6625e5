from pathlib import Path

import pytest
from playwright.sync_api import expect

AXE = Path(__file__).resolve().parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def serious_faults(page):
    page.wait_for_load_state("load")
    page.evaluate(AXE.read_text())
    faults = page.evaluate("axe.run({ preload: false })")["violations"]
    serious = [fault for fault in faults if fault["impact"] in ("serious", "critical")]
    return [(fault["id"], node["html"]) for fault in serious for node in fault["nodes"]]


@pytest.mark.skipif(not AXE.exists(), reason="axe-core is not installed; `make check` does that")
def test_axe_finds_no_serious_fault_on_any_page(new_reader):
    viewer = new_reader(role="admin")
    page = viewer.page
    viewer.press("v", "n", "a", "n", "5", "b")
    viewer.saved_read()
    page.get_by_text("heat map and features").click()
    assert serious_faults(page) == []
    for key in ("?", "s"):
        viewer.press(key)
        expect(page.get_by_role("dialog")).to_be_visible()
        assert serious_faults(page) == []
        viewer.press("Escape")
    for path, loaded in (
        ("/", "#studies tr"),
        ("/models", "#models *"),
        ("/accounts", "#tokens tr"),
        (f"/reads/{viewer.saved_read()['id']}/report", "#paper img"),
        ("/patients/1", "#exams tr"),
        ("/follow-up", "#entries tr"),
        ("/patients", "#patients a"),
        ("/connections", "#arrivals tr"),
        ("/system", "#storage tr"),
        ("/audit", "#entries a"),
        ("/sign-in", "form"),
    ):
        page.goto(path)
        expect(page.locator(loaded).first).to_be_visible()
        assert serious_faults(page) == [], path
