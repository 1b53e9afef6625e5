"""Retake the manual's pictures, on a temporary site.

usage: python -m scripts.screenshot TRAINED_ON SHOWN UNREAD...

Each is a folder with one LIDC-IDRI scan, and the first two must have nodules. The script stands in for the
reader, by accepting the surest findings. The site trains on the first scan, and holds out the second.
"""

import io
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import PASSWORD
from tests.servers import LUNGMARK, Installation, finished_run, settled_studies, upload

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH = 1440
SURE = 0.9


def take(page, name, height):
    print(f"Taking {name}")
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.wait_for_timeout(2000)
    Image.open(io.BytesIO(page.screenshot())).save(DOCS / f"{name}.webp", quality=88, method=6)


def draft_report(client, study):
    """Returns the read's address."""
    opened = client.post(f"/series/{study['series'][0]['id']}/read").json()
    read = f"/reads/{opened['read']['id']}"
    verdicts = {each["id"]: "accept" for each in opened["analysis"]["items"] if each["score"] >= SURE}
    marks = client.patch(read, json={"verdicts": verdicts}).raise_for_status().json()["read"]["marks"]
    types = {key: {"type": mark["measurements"]["suggested_type"]} for key, mark in marks.items()}
    client.patch(read, json={"descriptions": types}).raise_for_status()
    nodules = {key: {"form": "ordinary", "added_signs": False} for key in marks}
    client.patch(f"{read}/report", json={"guideline": "lung_rads", "nodules": nodules}).raise_for_status()
    return read


def sign(client, read):
    """Without a guideline, whose open questions would stand in the way."""
    client.patch(f"{read}/report", json={"guideline": "none"}).raise_for_status()
    client.post(f"{read}/signature", json={}).raise_for_status()


def take_all(lungmark, page, scans):
    page.goto(lungmark.setup_link)
    page.get_by_label("Name").fill("reader")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("/")
    client = lungmark.client("reader")
    for scan in scans:
        print(f"Importing and analysing {scan}")
        upload(client, scan.rglob("*.dcm")).raise_for_status()
        studies = settled_studies(client)
    trained_on, shown, *_ = sorted(studies, key=lambda study: study["id"])
    sign(client, draft_report(client, trained_on))

    page.goto(f"/studies/{shown['id']}")
    expect(page.locator("#findings li").first).to_be_visible()
    for key in "vnan":
        page.keyboard.press(key)
        page.wait_for_timeout(700)
    take(page, "viewer", 810)

    page.goto("/")
    expect(page.locator("#studies tr")).to_have_count(len(scans))
    take(page, "worklist", 480)

    read = draft_report(client, shown)
    page.goto(f"{read}/report")
    expect(page.locator("#paper img").first).not_to_have_js_property("naturalWidth", 0)
    take(page, "report", 1010)

    sign(client, read)
    finished_run(client, client.post("/training-runs").raise_for_status().json()["id"])
    page.goto("/models")
    expect(page.locator("#model-2")).to_be_visible()
    take(page, "models", 830)


if __name__ == "__main__":
    expect.set_options(timeout=60_000)
    with (
        TemporaryDirectory() as folder,
        Installation(Path(folder), LUNGMARK) as lungmark,
        sync_playwright() as playwright,
    ):
        lungmark.serve()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=lungmark.url, viewport={"width": WIDTH, "height": 810})
        take_all(lungmark, page, [*map(Path, sys.argv[1:])])
