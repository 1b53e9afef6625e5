"""Other people's DICOM programs, on loopback: Orthanc, DCMTK and dicom3tools."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import httpx2
import pydicom
import pytest

from tests.servers import wait_for

DICOMWEB_PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
ORTHANC = DICOMWEB_PLUGIN.exists() and shutil.which("Orthanc", path=f"{os.environ['PATH']}:/usr/sbin")
# DCMTK, which Orthanc also uses, otherwise waits 40 ms for each image.
ENVIRONMENT = os.environ | {"TCP_NODELAY": "1"}

needs_dicom_tools = pytest.mark.skipif(
    not all(map(shutil.which, ("dsrdump", "dciodvfy"))), reason="DCMTK and dicom3tools are not installed"
)


def tool(name, *arguments):
    # pynetdicom installs programs with the same names as DCMTK's.
    command = [shutil.which(name, path=Path(shutil.which("dsrdump")).parent) or name, *map(str, arguments)]
    return subprocess.run(
        command, env=ENVIRONMENT, capture_output=True, text=True, errors="replace", timeout=90
    )


def faults_in(path):
    """What dciodvfy and, in a report, dsrdump find wrong."""
    faults = [line for line in tool("dciodvfy", path).stderr.splitlines() if "Error" in line]
    if pydicom.dcmread(path).Modality == "SR":
        dumped = tool("dsrdump", "--convert-to-utf8", path)
        faults += [line for line in dumped.stderr.splitlines() if "ISO_IR 192" not in line]
        assert dumped.returncode == 0
    return faults


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Orthanc:
    """It knows LUNGMARK, at `lungmark_port`."""

    def __init__(self, folder, **settings):
        self.folder, self.process = folder, None
        self.http_port, self.dicom_port, self.lungmark_port = free_port(), free_port(), free_port()
        self.client = httpx2.Client(
            base_url=f"http://127.0.0.1:{self.http_port}", trust_env=False, timeout=90
        )
        self.dimse = {
            "protocol": "dimse",
            "host": "127.0.0.1",
            "port": self.dicom_port,
            "ae_title": "ORTHANC",
        }
        self.dicomweb = {"protocol": "dicomweb", "url": f"http://127.0.0.1:{self.http_port}/dicom-web"}
        own = {
            "StorageDirectory": str(folder / "storage"),
            "HttpPort": self.http_port,
            "DicomPort": self.dicom_port,
            "DicomModalities": {"lungmark": ["LUNGMARK", "127.0.0.1", self.lungmark_port]},
            "DefaultEncoding": "Utf8",
            "Plugins": [str(DICOMWEB_PLUGIN)],
        }
        (folder / "orthanc.json").write_text(json.dumps(own | settings))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(httpx2.TransportError):
                return self.client.get("/system").is_success

        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [ORTHANC, self.folder / "orthanc.json"], env=ENVIRONMENT, stderr=log
            )
        wait_for(answers)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def clear(self):
        if self.process.poll() is not None:
            self.start()
        for patient in self.client.get("/patients").json():
            self.client.delete(f"/patients/{patient}")

    def add(self, paths):
        """Returns Orthanc's id for the study of the last."""
        stored = [
            self.client.post("/instances", content=path.read_bytes()).raise_for_status() for path in paths
        ]
        return stored[-1].json()["ParentStudy"]

    def results(self):
        """What Lungmark wrote, other than CT."""
        query = {"Level": "Instance", "Query": {"SeriesDescription": "Lungmark*"}}
        files = (
            self.client.get(f"/instances/{each}/file")
            for each in self.client.post("/tools/find", json=query).json()
        )
        return [pydicom.dcmread(BytesIO(file.content)) for file in files]
