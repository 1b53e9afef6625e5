"""A site under load, on SQLite and on PostgreSQL with S3.

usage: python -m benchmarks.load {worklist,readers,workers} SCAN

The scan is uncompressed. It needs PostgreSQL and SeaweedFS.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.load import readers, workers, worklist
from tests.servers import LUNGMARK, Installation
from tests.services import Postgres, Seaweed


def run(name, part, scan, settings):
    def new_site():
        lungmark = stack.enter_context(
            Installation(Path(stack.enter_context(TemporaryDirectory())), LUNGMARK)
        )
        lungmark.environment.pop("OMP_NUM_THREADS", None)
        lungmark.environment |= settings() | {"LUNGMARK_WORKER_TIMEOUT_S": "10"}
        lungmark.serve("--no-worker")
        return lungmark

    print(f"\n{name}", flush=True)
    with ExitStack() as stack:
        part.measure(new_site, scan)


if __name__ == "__main__":
    part, scan = (
        {"worklist": worklist, "readers": readers, "workers": workers}[sys.argv[1]],
        Path(sys.argv[2]),
    )
    run("SQLite and files", part, scan, dict)
    with Postgres() as postgres, Seaweed() as seaweed:
        run("PostgreSQL and S3", part, scan, lambda: postgres.new_site() | seaweed.new_site())
