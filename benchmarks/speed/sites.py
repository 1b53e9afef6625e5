"""A site with default settings, run by the real executable, and each of its interfaces under measurement."""

import shutil
import sys
from contextlib import contextmanager
from functools import cached_property

import psutil

from benchmarks.measuring import cost_of, cost_of_command
from benchmarks.scans import files_of
from benchmarks.speed.tabs import SIZE
from tests.browser.pages import PASSWORD
from tests.servers import FINAL, LUNGMARK, Installation, upload, wait_for

PATIENCE_S = 200


class Site(Installation):
    def __init__(self, folder, launch_browser, *, worker):
        super().__init__(folder, LUNGMARK)
        del self.environment["LUNGMARK_WORKER_TIMEOUT_S"]
        self._launch_browser, self._has_worker, self._browser = launch_browser, worker, None

    def __enter__(self):
        self.server = self.serve("--no-worker")
        self.worker = self.start("worker") if self._has_worker else None
        self.api = self.client()
        self.api.timeout = PATIENCE_S
        return self

    def __exit__(self, *_):
        if self._browser:
            self._browser.close()
        super().__exit__()
        sys.stderr.writelines(line for line in self.log.read_text().splitlines(True) if '"ERROR"' in line)
        shutil.rmtree(self.folder)

    def call(self, method, path, body=None):
        answer = self.api.request(method, path, json=body)
        assert answer.is_success, f"{method} {path}: {answer.text}"
        is_json = answer.content and answer.headers["Content-Type"] == "application/json"
        return answer.json() if is_json else answer.content

    def get(self, path):
        return self.call("GET", path)

    def in_server(self, work):
        return cost_of(work, lambda: [psutil.Process(self.server.pid)])

    def in_worker(self, work):
        return cost_of(work, lambda: [psutil.Process(self.worker.pid)])

    def as_command(self, *arguments, prints, **settings):
        return cost_of_command([LUNGMARK, *arguments], prints, self.environment | settings)

    def upload(self, scan):
        (study,) = upload(self.api, files := files_of(scan)).raise_for_status().json()["items"]
        assert study["series"][0]["shape"][0] == len(files)
        return study

    def analyse(self, scan):
        self.await_analysis(study := self.upload(scan))
        self.await_quiet()
        return study

    def newest(self):
        return self.get("/studies?limit=1")["items"][0]

    def delete(self, study):
        self.call("DELETE", f"/patients/{study['patient']['id']}")
        if self.worker:
            self.await_quiet()

    def await_analysis(self, study, outcome="analysed"):
        until(lambda: self.get(f"/studies/{study['id']}")["status"] in FINAL)
        assert (found := self.get(f"/studies/{study['id']}"))["status"] == outcome, found

    def await_quiet(self):
        until(lambda: not any(each["running"] or each["waiting"] for each in self.get("/system")["queues"]))

    @contextmanager
    def page(self, browser=None):
        """In a new window with an empty cache, signed in as the user of `api`."""
        session = self._session
        with (browser or self._browser).new_context(
            viewport=SIZE, base_url=self.url, storage_state=session
        ) as context:
            context.set_default_timeout(1000 * PATIENCE_S)
            yield context.new_page()

    @cached_property
    def _session(self):
        self._browser = self._launch_browser()
        with self._browser.new_context(base_url=self.url) as context:
            page = context.new_page()
            page.goto(self.call("POST", "/users/1/password-link")["path"])
            page.get_by_label("Password").fill(PASSWORD)
            page.keyboard.press("Enter")
            page.wait_for_url("/")
            return context.storage_state()


def until(condition):
    return wait_for(condition, PATIENCE_S, every_s=0.1)
