"""The viewer beside Cornerstone3D, in Chromium without a GPU; one-click outlining; and very large series.

usage: python -m benchmarks.viewer_speed SCAN

First: (cd benchmarks/cornerstone && npm install && npm run build). Each page opens with an empty cache.
Cornerstone3D gets the DICOM files from a static server, and is timed with each of its two renderers.
"""

import shutil
import socket
import statistics
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pydicom
import uvicorn
from playwright.sync_api import sync_playwright
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from benchmarks.scans import stretched
from tests.browser.pages import PASSWORD
from tests.servers import LUNGMARK, Installation, settled_studies

RUNS, FRAMES = 5, 40
SIZE = {"width": 1440, "height": 900}

# Gives Lungmark's page the hooks that cornerstone/page.js has.
HOOKS = """
const frame = () => new Promise(requestAnimationFrame);
const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const module = (name) => import(`/static/js/viewer/${name}.js`);
new MutationObserver(async (_, observer) => {
  if (document.getElementById("axial-image")?.ariaBusy !== "false") return;
  observer.disconnect();
  window.firstImageMs = performance.now();
  const [{ state, watch }, { setWindow }] = await Promise.all([module("store"), module("image/view")]);
  watch(["loaded"], () => state.loaded === 1 && (window.loadedMs ??= performance.now()));
  window.steps = {
    scroll: () => (press("ArrowUp"), frame()),
    window: (i) => (setWindow({ width: 1500 + 10 * i, level: -600 }), frame()),
    mip: () => (press("ArrowDown"), frame()),
  };
  window.beginMip = () => (press("f"), frame());
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
"""
MS_A_FRAME = """async ([step, frames]) => {
  const start = performance.now();
  for (let i = 0; i < frames; i++) await steps[step](i);
  return (performance.now() - start) / frames;
}"""


def loaded(context, url):
    page = context.new_page()
    page.on("pageerror", lambda error: print(error, file=sys.stderr))
    page.goto(url)
    page.wait_for_function("() => window.loadedMs && window.steps", timeout=120_000, polling=200)
    return page


def time_page(new_context, url, *, has_mip=True):
    runs = []
    for run in range(RUNS):
        with new_context() as context:
            page = loaded(context, url)
            runs.append(page.evaluate("[firstImageMs, loadedMs]"))
            if run == RUNS - 1:
                frames = {step: page.evaluate(MS_A_FRAME, [step, FRAMES]) for step in ("scroll", "window")}
                if has_mip:
                    page.evaluate("beginMip()")
                    frames["10 mm MIP"] = page.evaluate(MS_A_FRAME, ["mip", FRAMES])
    first, whole = map(statistics.median, zip(*runs, strict=True))
    return {"first image": first, "whole series": whole, **frames}


def serve_cornerstone(scan, folder):
    folder.mkdir()
    files = sorted(scan.glob("*.dcm"), key=lambda path: pydicom.dcmread(path).ImagePositionPatient[2])
    for z, path in enumerate(files):
        shutil.copy(path, folder / f"{z}.dcm")
    page = StaticFiles(directory=Path(__file__).with_name("cornerstone"), html=True)
    app = Starlette(routes=[Mount("/scan", StaticFiles(directory=folder)), Mount("/", page)])
    listener, server = (
        socket.create_server(("127.0.0.1", 0)),
        uvicorn.Server(uvicorn.Config(app, log_level="error")),
    )
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/?count={len(files)}"


def time_outlining(client):
    read = client.post("/series/1/read").json()["read"]
    for finding in client.get("/studies/1/findings?min_score=0").json()["items"][:3]:
        step = {"action": "trace", "series_id": 1, "point_mm": [finding[f"{axis}_mm"] for axis in "xyz"]}
        start = time.perf_counter()
        answer = client.patch(f"/reads/{read['id']}", json={"outlining": {"a": step}}).json()
        print(
            f"Outlining {answer['read']['marks']['a']['diameter_mm']} mm: {time.perf_counter() - start:.2f} s"
        )


def try_large(lungmark, new_context, series):
    study = lungmark.run("import", series).stdout.split()[1].rstrip(":")
    with new_context() as context:
        page = loaded(context, f"/studies/{study}?views=3")
        page.evaluate("beginMip()")
        times = []
        for _ in range(3):
            times.append(round(page.evaluate(MS_A_FRAME, ["mip", FRAMES])))
            page.keyboard.press("q")
        assert not page.locator('canvas[aria-busy="true"]').count()
        tabs = [
            each for each in psutil.Process().children(True) if "=renderer" in str(each.as_dict(["cmdline"]))
        ]
        memory = f"{max(tab.memory_info().rss for tab in tabs) / 2**20:.0f} MB"
        print(
            f"{series.name}: loaded in {page.evaluate('loadedMs'):.0f} ms;",
            f"MIP in three views {times} ms; {memory}",
        )


def main(scan, folder, lungmark, browser):
    lungmark.run("import", scan)
    server = lungmark.serve()
    client = lungmark.client()
    settled_studies(client)
    # With no worker, so that the large series are not analysed meanwhile.
    server.terminate()
    lungmark.serve("--no-worker")
    page = browser.new_page(viewport=SIZE, base_url=lungmark.url)
    page.goto(lungmark.setup_link)
    page.get_by_label("Name").fill("reader")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button").click()
    page.goto("/studies/1")
    box, session = page.locator("#axial-image").bounding_box(), page.context.storage_state()
    page.context.close()

    def new_context():
        context = browser.new_context(viewport=SIZE, base_url=lungmark.url, storage_state=session)
        context.add_init_script(HOOKS)
        return context

    peer = serve_cornerstone(scan, folder / "static") + "&width={width:.0f}&height={height:.0f}".format(**box)
    for name, times in {
        "Lungmark": time_page(new_context, "/studies/1"),
        "Cornerstone3D, WebGL": time_page(new_context, peer),
        "Cornerstone3D, CPU": time_page(new_context, f"{peer}&cpu", has_mip=False),
    }.items():
        print(name, ", ".join(f"{what} {ms:.1f} ms" for what, ms in times.items()), sep=": ")
    time_outlining(lungmark.client())
    try_large(lungmark, new_context, stretched(scan, 1500, folder / "1,500 slices"))
    try_large(lungmark, new_context, stretched(scan, 500, folder / "500 slices of 1024²", finer=2))


if __name__ == "__main__":
    flags = ["--disable-frame-rate-limit", "--disable-gpu-vsync", "--enable-unsafe-swiftshader"]
    with (
        TemporaryDirectory() as scratch,
        Installation(Path(scratch), LUNGMARK) as site,
        sync_playwright() as playwright,
    ):
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        main(Path(sys.argv[1]).resolve(), Path(scratch), site, chromium)
