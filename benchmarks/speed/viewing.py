"""The viewer beside Cornerstone3D, in Chromium without a GPU."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from benchmarks.scans import from_the_feet
from benchmarks.speed.rows import PAGE, Row
from benchmarks.speed.tabs import in_tab

HERE = Path(__file__).parent
UNCAPPED = "--disable-frame-rate-limit", "--disable-gpu-vsync", "--enable-unsafe-swiftshader"
FRAMES = 20
RENDERERS = {"WebGL": ("", ["scroll", "window", "mip"]), "CPU": ("&cpu", ["scroll", "window"])}
ROWS = {
    "first": ("Viewer, first image", 2),
    "whole": ("Viewer, whole series", 2),
    "scroll": ("Viewer, a frame of scrolling", 5),
    "window": ("Viewer, a frame of windowing", 5),
    "mip": ("Viewer, a frame of a 10 mm MIP", 5),
}

# Slow frames are not all drawn.
_SECONDS_A_FRAME = """async ([step, most]) => {
  const start = performance.now();
  let frames = 0;
  while (frames < most && performance.now() - start < 2000) await steps[step](frames++);
  return (performance.now() - start) / frames / 1000;
}"""


def viewer(stage):
    site = stage.site
    with stage.browser(*UNCAPPED) as browser:
        for given, scan in stage.scans():
            study = stage.analysed(given.size).study
            with site.page(browser) as page:
                page.add_init_script(path=HERE / "viewer-hooks.js")
                ours, peers = _costs(page, f"/studies/{study['id']}", "scroll", "window", "mip"), {}
                box = page.locator("#axial-image").bounding_box()
            if given.size != "large":
                with _cornerstone(scan, stage.folder(), box) as url:
                    for name, (query, steps) in RENDERERS.items():
                        with site.page(browser) as page:
                            peers[f"Cornerstone3D, {name}"] = _costs(page, url + query, *steps)
            for step, (feature, target) in ROWS.items():
                peers_s = {name: costs[step].wall_s for name, costs in peers.items() if step in costs}
                yield Row(feature, PAGE, given, ours[step], peers_s, target)


def _costs(page, url, *steps):
    """The times are the page's own."""
    times_s = {}

    def load():
        page.goto(url)
        page.wait_for_function("() => window.loadedMs && window.steps", polling=200)
        times_s.update(page.evaluate("({ first: firstImageMs / 1000, whole: loadedMs / 1000 })"))

    costs = dict.fromkeys(("first", "whole"), in_tab(load))
    for step in steps:
        if step == "mip":
            page.evaluate("beginMip()")
        costs[step] = in_tab(
            lambda step=step: times_s.update({step: page.evaluate(_SECONDS_A_FRAME, [step, FRAMES])})
        )
    assert not page.locator('canvas[aria-busy="true"]:visible').count()
    return {step: replace(cost, wall_s=times_s[step]) for step, cost in costs.items()}


@contextmanager
def _cornerstone(scan, folder, box):
    """Its page, which gets the files from a static server."""
    for z, path in enumerate(files := from_the_feet(scan)):
        (folder / f"{z}.dcm").symlink_to(path)
    mounts = [
        Mount("/scan", StaticFiles(directory=folder, follow_symlink=True)),
        Mount("/", StaticFiles(directory=HERE / "cornerstone", html=True)),
    ]
    server = uvicorn.Server(uvicorn.Config(Starlette(routes=mounts), log_level="error"))
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    size = "width={width:.0f}&height={height:.0f}".format(**box)
    yield f"http://127.0.0.1:{listener.getsockname()[1]}/?count={len(files)}&{size}"
    server.should_exit = True
