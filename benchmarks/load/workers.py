"""Studies analysed a minute by one single-threaded worker, and by two."""

import os
import shutil
import time

from benchmarks.scans import stretched
from tests.servers import upload, wait_for

EACH = 6


def queue_copies(lungmark, client, scan, count):
    for _ in range(count):
        copy = stretched(scan, len(list(scan.glob("*.dcm"))), lungmark.folder / "copy")
        upload(client, sorted(copy.iterdir())).raise_for_status()
        shutil.rmtree(copy)


def per_minute(lungmark, client, scan, workers):
    """From when each has done one, which loads the networks, until each has done as many more."""

    def analysed():
        return client.get("/studies?status=analysed&limit=1").json()["total"]

    before = analysed()
    queue_copies(lungmark, client, scan, workers * (1 + EACH))
    processes = [lungmark.start("worker") for _ in range(workers)]
    for process, core in zip(processes, sorted(os.sched_getaffinity(0)), strict=False):
        os.sched_setaffinity(process.pid, {core})
    moments = []
    for done in (workers, workers * (1 + EACH)):
        wait_for(lambda done=done: analysed() >= before + done, 900, every_s=0.5)
        moments.append(time.perf_counter())
    for process in processes:
        process.terminate()
        process.wait()
    return 60 * workers * EACH / (moments[1] - moments[0])


def measure(new_site, scan):
    lungmark = new_site()
    client = lungmark.client()
    lungmark.environment["OMP_NUM_THREADS"] = "1"
    one, two = (per_minute(lungmark, client, scan, workers) for workers in (1, 2))
    print(f"One worker: {one:.1f} a minute. Two: {two:.1f} ({two / one:.2f} times)")
