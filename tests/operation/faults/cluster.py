"""Two web processes and two workers on one site, and the ways to hurt them."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx2
import pytest

from tests.peers import free_port
from tests.servers import Installation, wait_for
from tests.services import INITDB, WEED, Postgres, Seaweed


@contextmanager
def small_disk():
    with tempfile.TemporaryDirectory(prefix="disk-") as folder:
        if subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=2g", "tmpfs", folder], capture_output=True
        ).returncode:
            pytest.skip("a disk to fill cannot be mounted without root")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Cluster(ExitStack):
    """Everything but the log lies on one small disk: the database, the store and the scratch."""

    def __init__(self, folder, is_hospital):
        super().__init__()
        self.folder, self.is_hospital = folder, is_hospital
        self.ports = {"web 1": free_port(), "web 2": free_port()}
        self.running = {}
        self.faults = {
            f"kill {name}": partial(self.kill, name) for name in (*self.ports, "worker 1", "worker 2")
        }
        self.faults["fill the disk"] = self.fill_disk

    def start(self):
        self.disk = self.enter_context(small_disk())
        settings = {"LUNGMARK_DATA_DIR": str(self.disk / "data")}
        if self.is_hospital:
            if not (INITDB and WEED):
                pytest.skip("PostgreSQL and SeaweedFS are not both installed")
            postgres, seaweed = (
                self.enter_context(Postgres(self.disk)),
                self.enter_context(Seaweed(self.disk)),
            )
            settings |= postgres.new_site() | seaweed.new_site()
            self.postgres, self.seaweed = postgres, seaweed
            self.faults["restart the database"] = partial(self.interrupt, postgres)
            self.faults["take the store away"] = partial(self.interrupt, seaweed)
        self.lungmark = self.enter_context(Installation(self.folder))
        self.lungmark.environment |= settings
        self.heal()
        return self

    def urls(self):
        return [f"http://127.0.0.1:{port}" for port in self.ports.values()]

    def heal(self, but=()):
        """As a supervisor would. Returns once a server is ready."""

        def is_ready():
            if self.is_hospital:
                self.postgres.start()
            for name in {*self.ports, "worker 1", "worker 2"}.difference(but):
                if name not in self.running or self.running[name].poll() is not None:
                    port = self.ports.get(name)
                    command = ("serve", "--no-worker", "--port", str(port)) if port else ("worker",)
                    self.running[name] = self.lungmark.start(*command)
            for url in self.urls():
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"{url}/ready", trust_env=False, timeout=20).is_success:
                        return True
            return False

        wait_for(is_ready)

    def kill(self, name, for_s=0):
        self.running[name].kill()
        self.running[name].wait()
        time.sleep(for_s)

    def interrupt(self, service, for_s):
        service.kill()
        time.sleep(for_s)
        service.start()

    def fill_disk(self, for_s):
        filler, until = self.disk / "filler", time.monotonic() + for_s
        with filler.open("wb") as file:
            # What the others delete would otherwise make room again.
            while time.monotonic() < until:
                with suppress(OSError):
                    os.posix_fallocate(
                        file.fileno(), filler.stat().st_size, shutil.disk_usage(self.disk).free
                    )
                time.sleep(0.02)
        filler.unlink()
