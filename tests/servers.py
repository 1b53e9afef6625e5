"""Lungmark as real processes, and a client of its REST API."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from tests.forking import Forked

LUNGMARK = Path(sys.executable).with_name("lungmark")
FINAL = {"analysed", "not_analysed", "failed"}
# The test chests have thick slices.
ANY_SCAN = {"studies": {"include_out_of_scope": True}}


def wait_for(condition, timeout_s=90, every_s=0.25):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(every_s)
    return value


def upload(client, paths, **options):
    with ExitStack() as opened:
        files = [("files", (path.name, opened.enter_context(path.open("rb")))) for path in paths]
        return client.post("/studies", files=files, **options)


def settled_studies(client):
    """The studies, once none is waiting for the worker."""

    def settled():
        studies = client.get("/studies").json()["items"]
        rescoring = client.get("/workers").json()["rescoring"]
        return all(study["status"] in FINAL for study in studies) and not rescoring and studies

    return wait_for(settled)


def finished_run(client, run_id):
    return wait_for(lambda: (run := client.get(f"/training-runs/{run_id}").json())["finished_at"] and run)


def mark_at(series_id, centre_mm, diameter_mm):
    position = dict(zip(("x_mm", "y_mm", "z_mm"), centre_mm, strict=True))
    return {"series_id": series_id, **position, "diameter_mm": diameter_mm}


def mark_nodules(client, study, nodules, *, sign=True):
    """Mark (centre, diameter) pairs on a study's first series, and return the read."""
    series_id = study["series"][0]["id"]
    read = client.post(f"/series/{series_id}/read").json()["read"]
    marks = {f"m{number}": mark_at(series_id, *nodule) for number, nodule in enumerate(nodules)}
    read = client.patch(f"/reads/{read['id']}", json={"marks": marks}).raise_for_status().json()["read"]
    return client.post(f"/reads/{read['id']}/signature", json={}).raise_for_status().json() if sign else read


class Installation:
    """A data folder, and the processes that have been started on it.

    They are forked, unless `command` names an executable such as `LUNGMARK`.
    """

    def __init__(self, folder, command=None):
        self.folder, self.command = folder, command
        self.log = folder / "processes.log"
        self.environment = os.environ | {
            "LUNGMARK_DATA_DIR": str(folder / "data"),
            "LUNGMARK_WORKER_TIMEOUT_S": "3",
        }
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(30)

    def run(self, *arguments):
        return self._run(self.command, arguments)

    def start(self, *arguments):
        self.processes.append(self._launch(self.command, arguments, self.log, self.log))
        return self.processes[-1]

    def serve(self, *arguments):
        """Start the server on a free port. Sets `url`, and `setup_link` while there is no admin."""
        start = self.log.stat().st_size if self.log.exists() else 0
        # The server's own worker would import everything afresh, so a forked one takes its place.
        forks_worker = not self.command and "--no-worker" not in arguments
        server = self.start("serve", "--port", "0", *arguments, *["--no-worker"] * forks_worker)

        def printed(pattern):
            assert server.poll() is None, self.log.read_text()
            found = re.search(pattern, self.log.read_bytes()[start:].decode())
            return found and found[0]

        self.url = wait_for(lambda: printed(r"http://[\d.:]+(?=,)"), every_s=0.05)
        httpx2.get(f"{self.url}/sign-in", timeout=60, trust_env=False).raise_for_status()
        self.setup_link = printed(r"http://\S+/setup/\S+")
        if forks_worker:
            self.start("worker")
        return server

    def client(self, user="operator", role="admin"):
        return self.client_with(
            self._run(None, ["token", "create", "--user", user, "--role", role]).stdout.strip()
        )

    def client_with(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False)

    def _run(self, command, arguments):
        with TemporaryDirectory() as folder:
            stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
            status = self._launch(command, arguments, stdout, stderr).wait()
            return subprocess.CompletedProcess(arguments, status, stdout.read_text(), stderr.read_text())

    def _launch(self, command, arguments, stdout, stderr):
        options = {"env": self.environment, "cwd": self.folder}
        with stdout.open("a") as output, stderr.open("a") as errors:
            if command:
                return subprocess.Popen(
                    [command, *map(str, arguments)], stdout=output, stderr=errors, **options
                )
            return Forked(arguments, stdout=stdout, stderr=stderr, **options)
