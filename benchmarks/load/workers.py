"""Studies analysed a minute by one single-threaded worker, and by two."""

import os
import shutil
from statistics import mean

import sqlalchemy as sa

from benchmarks.load.worklist import site_of
from benchmarks.scans import stretched
from lungmark.analysis.service import Analysis
from tests.servers import upload, wait_for

EACH = 6


def queue_copies(lungmark, client, scan, count):
    for _ in range(count):
        copy = stretched(scan, len(list(scan.glob("*.dcm"))), lungmark.folder / "copy")
        upload(client, sorted(copy.iterdir())).raise_for_status()
        shutil.rmtree(copy)


def per_minute(lungmark, client, scan, workers):
    """After each has done one, which loads the networks, and before any runs out of work."""
    site = site_of(lungmark)

    def moments():
        with site.transaction() as db:
            return db.scalars(sa.select(Analysis.created_at).order_by(Analysis.created_at)).all()

    before, count = len(moments()), workers * (EACH + 2)
    queue_copies(lungmark, client, scan, count)
    processes = [lungmark.start("worker") for _ in range(workers)]
    for process, core in zip(processes, sorted(os.sched_getaffinity(0)), strict=False):
        os.sched_setaffinity(process.pid, {core})
    wait_for(lambda: len(moments()) == before + count, 900, every_s=2)
    for process in processes:
        process.terminate()
        process.wait()
    done = moments()[before:]
    took_s = mean((done[workers * EACH + each] - done[each]).total_seconds() for each in range(workers))
    return 60 * workers * EACH / took_s


def measure(new_site, scan):
    lungmark = new_site()
    client = lungmark.client()
    lungmark.environment["OMP_NUM_THREADS"] = "1"
    one, two = (per_minute(lungmark, client, scan, workers) for workers in (1, 2))
    print(f"One worker: {one:.1f} a minute. Two: {two:.1f} ({two / one:.2f} times)")
