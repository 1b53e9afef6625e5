"""From a folder to a volume, beside SimpleITK; and from an upload to the first slice, beside Orthanc.

usage: python -m benchmarks.dicom_speed SCAN...

Each scan is timed uncompressed and as JPEG Lossless. It needs DCMTK and Orthanc.
"""

import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK

from benchmarks.measuring import seconds
from benchmarks.scans import series_in
from tests.peers import Orthanc
from tests.servers import LUNGMARK, Installation, upload

RUNS = 5


def ours(scan):
    return next(series_in(scan)).volume.hu


def theirs(scan):
    reader = SimpleITK.ImageSeriesReader()
    reader.SetFileNames(reader.GetGDCMSeriesFileNames(str(scan)))
    return reader.Execute()


def encodings_of(scan, scratch):
    for name, program in (("uncompressed", "dcmconv +te"), ("JPEG Lossless", "dcmcjpeg +e1")):
        (folder := scratch / scan.name / name).mkdir(parents=True)
        for path in scan.glob("*.dcm"):
            subprocess.run([*program.split(), path, folder / path.name], check=True)
        yield name, folder


def afresh(work, clear):
    """The median, each time into an empty store."""
    times = []
    for _ in range(RUNS):
        clear()
        subprocess.run("sync", check=True)
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def to_viewable(lungmark, client, files):
    def work():
        (series,) = upload(client, files).raise_for_status().json()["items"][0]["series"]
        client.get(f"/series/{series['id']}/slices/0").raise_for_status()

    def clear():
        with closing(sqlite3.connect(lungmark.folder / "data/database/lungmark.sqlite")) as db:
            db.executescript("PRAGMA foreign_keys = ON; DELETE FROM patients")
        shutil.rmtree(lungmark.folder / "data/blobs/studies", ignore_errors=True)

    return afresh(work, clear)


def into_orthanc(orthanc, files, connections):
    def work():
        with ThreadPoolExecutor(connections) as threads:
            list(threads.map(lambda path: orthanc.add([path]), files))

    return afresh(work, orthanc.clear)


def compare(scan, scratch, lungmark, client, orthanc):
    for name, folder in encodings_of(scan, scratch):
        hu, expected = ours(folder), SimpleITK.GetArrayFromImage(theirs(folder))
        assert np.array_equal(hu[expected > -1500], expected[expected > -1500]), "the two disagree"
        own_s, peer_s = (seconds(partial(read, folder), runs=RUNS) for read in (ours, theirs))
        print(f"{scan.name}, {len(hu)} slices, {name}")
        print(f"  to a volume: {own_s:.2f} s against {peer_s:.2f} s, {peer_s / own_s:.1f} times")
        files = sorted(folder.iterdir())
        own_s = to_viewable(lungmark, client, files)
        for connections in (1, 4):
            peer_s = into_orthanc(orthanc, files, connections)
            print(
                f"  upload: {own_s:.2f} s, {connections} at once {peer_s:.2f} s, {peer_s / own_s:.1f} times"
            )


if __name__ == "__main__":
    with (
        TemporaryDirectory() as scratch,
        Installation(Path(scratch), LUNGMARK) as lungmark,
        Orthanc(Path(scratch)) as orthanc,
    ):
        lungmark.serve("--no-worker")
        for scan in map(Path, sys.argv[1:]):
            compare(scan, Path(scratch), lungmark, lungmark.client(), orthanc)
