"""A real PostgreSQL and a real S3 server, SeaweedFS, on loopback."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil
import psycopg
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.peers import free_port
from tests.servers import wait_for

_PROGRAMS = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
INITDB, WEED = shutil.which("initdb", path=_PROGRAMS), shutil.which("weed")


class Service:
    process = None

    @cached_property
    def log(self):
        """Not on its disk, which a test may fill."""
        return Path(tempfile.gettempdir(), f"{self.folder.name}.log")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self.log.unlink()
        shutil.rmtree(self.folder)

    def kill(self):
        """As a power cut would, but for what the kernel holds."""
        with suppress(psutil.NoSuchProcess):
            (parent := psutil.Process(self.process.pid)).suspend()
            for each in [*parent.children(recursive=True), parent]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        self.process.wait()

    def _run(self, command, answers, **options):
        log = self.log

        def is_up():
            if self.process is None or self.process.poll() is not None:
                # What a killed one held may take a moment to be released.
                assert next(tries, None) is not None, log.read_text()[-2000:]
                with log.open("a") as file:
                    self.process = subprocess.Popen(
                        command, stdout=file, stderr=file, cwd=self.folder, **options
                    )
            return answers()

        tries = iter(range(20))
        wait_for(is_up, every_s=0.1)
        return self


class Postgres(Service):
    def __init__(self, disk=None):
        # It refuses to run as root, and its own user cannot enter pytest's folders.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="postgres-", dir=disk)), free_port()
        self._as = {"user": "postgres"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "postgres")
        options = "--no-sync", "--username=lungmark", "--encoding=UTF8", "--locale=C.UTF-8"
        subprocess.run(
            [INITDB, "data", *options], cwd=self.folder, check=True, capture_output=True, **self._as
        )

    def start(self):
        def answers():
            with suppress(psycopg.OperationalError):
                return self.execute("SELECT 1")

        program = Path(INITDB).resolve().with_name("postgres")
        options = (
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-N",
            "300",
            "--max_wal_size=128MB",
        )
        return self._run([program, *options], answers, **self._as)

    def url(self, database):
        return f"postgresql://lungmark@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def new_site(self):
        self.execute(f"CREATE DATABASE {(name := f'site_{uuid.uuid4().hex}')}")
        return {"LUNGMARK_DATABASE_URL": self.url(name)}


class Seaweed(Service):
    def __init__(self, disk=None):
        self.folder, self.secret = Path(tempfile.mkdtemp(prefix="seaweed-", dir=disk)), secrets.token_hex(16)
        listeners = {
            f"{part}.{kind}": socket.create_server(("127.0.0.1", 0))
            for part in ("master", "volume", "filer", "s3")
            for kind in ("port", "port.grpc")
        }
        self.ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
        for listener in listeners.values():
            listener.close()
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        key = {"accessKey": "lungmark", "secretKey": self.secret}
        identity = {"name": "lungmark", "credentials": [key], "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def start(self):
        store = S3Store(
            "lungmark",
            endpoint=self.endpoint,
            region="us-east-1",
            access_key_id="lungmark",
            secret_access_key=self.secret,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

        if self.process:
            # Its master would wait 15 seconds for an election, and learns all it needs from the volumes.
            shutil.rmtree(self.folder / f"m{self.ports['master.port']}")

        def answers():
            # The first write makes the bucket.
            with suppress(BaseError, FileNotFoundError):
                return store.put("is-up", b"yes")

        options = {
            **self.ports,
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.resumeState": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1000,
            "volume.max": 100,
            "volume.minFreeSpace": 0,
            "s3.config": self.folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        return self._run(
            [WEED, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())], answers
        )

    def new_site(self):
        return {
            "LUNGMARK_S3_URL": f"s3://lungmark/{uuid.uuid4().hex}",
            "LUNGMARK_S3_ENDPOINT": self.endpoint,
            "LUNGMARK_S3_ACCESS_KEY_ID": "lungmark",
            "LUNGMARK_S3_SECRET_ACCESS_KEY": self.secret,
        }
