"""What the parts share, each made once: scans of each size, and a site that has analysed them."""

import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from playwright.sync_api import sync_playwright

from benchmarks.measuring import Cost, in_new_process
from benchmarks.scans import files_of, stretched
from benchmarks.speed import calls
from benchmarks.speed.rows import SIZES, Input
from benchmarks.speed.sites import Site
from tests.browser.conftest import UNWANTED


@dataclass(frozen=True)
class Analysed:
    """`cost` is the worker's, from the start of the upload. `analysis_s` is from its end."""

    study: dict
    cost: Cost
    analysis_s: float


class Stage(ExitStack):
    def __init__(self, scratch, small, usual, sizes):
        super().__init__()
        self.scratch, self.sizes, self._made = scratch, sizes, {}
        self._real = {"small": small, "usual": usual}
        self._slices = [len(files_of(scan)) for scan in (small, usual)]

    def __enter__(self):
        # First, so that it outlasts the sites' browsers.
        self._playwright = self.enter_context(sync_playwright())
        return self

    def inputs(self, unit, small, usual):
        """Of the sizes that were asked for."""
        amounts = zip(SIZES, (small, usual, 10 * usual), strict=True)
        return [Input(size, amount, unit) for size, amount in amounts if size in self.sizes]

    def scans(self):
        return ((given, self.scan(given.size)) for given in self.inputs("slices", *self._slices))

    def scan(self, size):
        return self._real.get(size) or self._once("plain", lambda: self.copy(self.scan("usual"), self._most))

    def compressed(self, size):
        """As JPEG Lossless."""
        if size == "large":
            return self._once("compressed", lambda: self.copy(self.compressed("usual"), self._most))
        return self._once(("compressed", size), lambda: _compressed(self.scan(size), self.folder()))

    def copy(self, scan, slices, **attributes):
        """As another patient's."""
        folder = self.folder()
        return stretched(scan, slices, folder / "scan", PatientID=folder.name, **attributes)

    def folder(self):
        return Path(mkdtemp(dir=self.scratch))

    def new_site(self, *, worker):
        return Site(self.folder(), self.browser, worker=worker)

    @cached_property
    def site(self):
        """Its worker has analysed a study, and so has loaded its networks."""
        site = self.enter_context(self.new_site(worker=True))
        site.delete(site.analyse(self.scan("small")))
        return site

    def analysed(self, size):
        def analyse():
            site, scan, stored = self.site, self.scan(size), []

            def work():
                stored.extend((site.upload(scan), time.perf_counter()))
                site.await_analysis(stored[0])

            cost = site.in_worker(work)
            analysis_s = time.perf_counter() - stored[1]
            site.await_quiet()
            return Analysed(stored[0], cost, analysis_s)

        return self._once(("analysed", size), analyse)

    def detection_in_python(self, size):
        return self._once(
            ("detected", size), lambda: in_new_process(calls.detect, self.scan(size), self.scan("small"))
        )

    def browser(self, *flags):
        options = [f"--disable-features={','.join(UNWANTED)}", *flags]
        return self._playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)

    @property
    def _most(self):
        return 10 * self._slices[1]

    def _once(self, name, make):
        if name not in self._made:
            self._made[name] = make()
        return self._made[name]


def _compressed(scan, folder):
    commands = [["dcmcjpeg", "+e1", path, folder / path.name] for path in files_of(scan)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(subprocess.check_call, commands))
    return folder
