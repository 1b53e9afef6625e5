"""Times every feature through every interface, and rewrites the table in docs/performance.md."""

import argparse
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import (
    archive,
    detecting,
    exchanging,
    following,
    importing,
    learning,
    reading,
    starting,
    viewing,
)
from benchmarks.speed.rows import SIZES, Results
from benchmarks.speed.stage import Stage
from benchmarks.speed.table import line_of, rewrite

# Each act has a stage of its own, so that the site which the first shares does not idle beside the second.
ACTS = (
    {
        "start": starting.start,
        "folder": importing.folder,
        "upload": importing.upload,
        "exchange": exchanging.exchange,
        "detection": detecting.detection,
        "viewer": viewing.viewer,
        "outlining": reading.outlining,
        "marks": reading.marks,
        "registration": following.registration,
        "history": following.history,
    },
    {"backup": archive.backup, "retraining": archive.retraining, "learners": learning.learners},
)
PARTS = [part for act in ACTS for part in act]


def asked_for():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("small", type=Path, help="a folder with a short, uncompressed chest CT as .dcm files")
    parser.add_argument("usual", type=Path, help="the same, of about 300 slices")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--results", type=Path, default="speed.json", help="keeps the rows that are not run")
    parser.add_argument("--page", type=Path, default="docs/performance.md", help="where the table goes")
    return parser.parse_args()


def chosen(asked):
    for act in ACTS:
        with (
            TemporaryDirectory() as scratch,
            Stage(Path(scratch), asked.small.resolve(), asked.usual.resolve(), asked.sizes) as stage,
        ):
            yield from ((part, rows(stage)) for part, rows in act.items() if part in asked.only)


def main(asked):
    results, began, failed = Results(asked.results, PARTS), time.monotonic(), []
    with closing(chosen(asked)) as parts:
        for number, (part, rows) in enumerate(parts, 1):
            print(
                f"{part}: {number} of {len(asked.only)}, after {time.monotonic() - began:.0f} s", flush=True
            )
            results.forget(part, asked.sizes)
            try:
                for row in rows:
                    results.add(part, row)
                    print(f"  {line_of(row)}", flush=True)
            except Exception:
                traceback.print_exc()
                failed.append(part)
            rewrite(asked.page, results.rows)
    print(f"The table is in {asked.page}, after {time.monotonic() - began:.0f} s.")
    if failed:
        sys.exit(f"These failed, so the table lacks some of their rows: {' '.join(failed)}")


if __name__ == "__main__":
    main(asked_for())
