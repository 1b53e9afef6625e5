"""Retake the README's picture of the viewer.

usage: python -m scripts.screenshot SCAN
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import PASSWORD
from tests.servers import LUNGMARK, Installation, settled_studies

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "viewer.png"

with (
    TemporaryDirectory() as folder,
    Installation(Path(folder), LUNGMARK) as lungmark,
    sync_playwright() as playwright,
):
    lungmark.run("import", Path(sys.argv[1]).resolve())
    lungmark.serve()
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(base_url=lungmark.url, viewport={"width": 1440, "height": 810})
    page.goto(lungmark.setup_link)
    page.get_by_label("Name").fill("reader")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#studies")).to_be_visible()
    settled_studies(lungmark.client("reader"))
    page.goto("/studies/1")
    expect(page.locator("#findings li").first).to_be_visible()
    for key in "vnan":
        page.keyboard.press(key)
        page.wait_for_timeout(700)
    page.screenshot(path=PICTURE)
