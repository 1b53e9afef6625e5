"""Whether retraining helps a new site. docs/methods.md has the method.

usage: python -m benchmarks.retraining EXAMS RESULTS.jsonl PLOT.png

It goes on from the results that are there, so delete them after changing the code.
"""

import json
import multiprocessing
import sys
from itertools import product
from pathlib import Path

from benchmarks.retraining.playing import SEEDS, play
from benchmarks.retraining.reporting import COUNTS, FINE_TUNED, METHODS, plot, tables

PLAYS = [
    *product(METHODS, COUNTS, ["plain"]),
    ("single", 40, "plain"),
    *product(["pl-tri-training"], COUNTS, ["wrong"]),
    *product(["pl-tri-training"], COUNTS[:-1], ["next"]),
    (FINE_TUNED, 20, "plain"),
]


def main(exams, results, picture):
    results.touch()
    done = {tuple(json.loads(line).values())[:5] for line in results.read_text().splitlines()}
    every = product(sorted(exams.iterdir()), SEEDS, PLAYS)
    wanted = [(site, seed, *how) for site, seed, how in every if (site.name, seed, *how) not in done]
    with multiprocessing.get_context("spawn").Pool() as pool, results.open("a", buffering=1) as file:
        for count, result in enumerate(pool.imap_unordered(play, wanted), 1):
            print(json.dumps(result), file=file)
            print(f"{count} of {len(wanted)}", end="\r", file=sys.stderr)
    played = [json.loads(line) for line in results.read_text().splitlines()]
    print(*tables(played), sep="\n\n")
    plot(played, picture)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
