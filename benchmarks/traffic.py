"""Studies in and results out through each interface, and the largest inputs that users bring.

usage: python -m benchmarks.traffic SCAN

The scan is uncompressed. It needs DCMTK, Orthanc and 20 GB of disk.
"""

import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from benchmarks.scans import stretched
from tests.api.exchanging import add_peer, items, stow
from tests.peers import Orthanc, tool
from tests.servers import LUNGMARK, Installation, settled_studies, upload, wait_for


@contextmanager
def timed(what, server=None):
    started = time.perf_counter()
    yield
    took = f"{what}: {time.perf_counter() - started:.1f} s"
    if server:
        peak_kb = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        took += f", {int(peak_kb) / 1e6:.1f} GB"
    print(took, flush=True)


def exchange(scan, scratch):
    def copy(name):
        return sorted(stretched(scan, len(list(scan.glob("*.dcm"))), scratch / name).iterdir())

    with Installation(scratch, LUNGMARK) as lungmark, Orthanc(scratch) as orthanc:
        lungmark.serve()
        admin, port = lungmark.client(), orthanc.lungmark_port
        callers = [{"ae_title": "STORESCU", "address": "127.0.0.1"}]
        admin.put(
            "/receiving",
            json={"listen": True, "host": "127.0.0.1", "port": port, "callers": callers, "quiet_s": 3600},
        )
        wait_for(lambda: admin.get("/receiving/listener").json()["listening"])
        files = copy("pushed")
        for name, title, to in (("Lungmark", "LUNGMARK", port), ("Orthanc", "ORTHANC", orthanc.dicom_port)):
            with timed(f"C-STORE into {name}"):
                tool("storescu", "-aec", title, "127.0.0.1", to, *files).check_returncode()
        files = copy("stowed")
        with timed("STOW-RS"):
            stow(admin, files).raise_for_status()

        peer = add_peer(admin, orthanc.dimse)
        (found,) = items(admin, f"/pacs/{peer}/studies?since=1900-01-01")
        with timed("C-GET until viewable"):
            admin.post(f"/pacs/{peer}/fetches", json={"study_uid": found["study_uid"]})
            wait_for(lambda: items(admin, "/studies"), every_s=0.2)
        settled_studies(admin)
        admin.get("/series/1/dicom")
        for what, deidentify in (("Download of findings", False), ("De-identified, with the CT", True)):
            with timed(what):
                admin.get("/series/1/dicom", params={"deidentify": deidentify}).raise_for_status()
        with timed("Upload with de-identification"):
            upload(admin, files, params={"deidentify": True}).raise_for_status()


def large_upload(what, scan, sizes):
    with TemporaryDirectory() as name, Installation(scratch := Path(name), LUNGMARK) as lungmark:
        with ZipFile(scratch / "all.zip", "w") as archive:
            for number, (slices, finer) in enumerate(sizes):
                for path in stretched(scan, slices, scratch / str(number), finer).iterdir():
                    archive.write(path, f"{number}/{path.name}")
                    path.unlink()
        server, client = lungmark.serve("--no-worker"), lungmark.client()
        with timed(f"{what}, as a zip of {(scratch / 'all.zip').stat().st_size / 1e9:.1f} GB", server):
            stored = upload(client, [scratch / "all.zip"], timeout=None).raise_for_status().json()["items"]
        assert [study["series"][0]["shape"][0] for study in stored] == [slices for slices, _ in sizes]


if __name__ == "__main__":
    given = Path(sys.argv[1])
    with TemporaryDirectory() as folder:
        exchange(given, Path(folder))
    large_upload("3,000 slices", given, [(3000, 1)])
    large_upload("700 slices of 1024 × 1024", given, [(700, 2)])
    large_upload("20 studies of 500 slices", given, [(500, 1)] * 20)
