"""Points in series, as CSV in the form that LUNA16 made usual."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from lungmark.detect.spreadsheets import numbers, read_rows
from lungmark.imaging.sphere import Point, Sphere

POINT_COLUMNS = ("seriesuid", "coordX", "coordY", "coordZ")

_UNKNOWN_DIAMETER_MM = 10.0


@dataclass(frozen=True)
class Nodule(Sphere):
    """`kind` is the table's `type` column, if it has one."""

    kind: str = ""


def read_findings(path: Path) -> dict[str, list[tuple[Point, float]]]:
    """Each series' points (x, y, z) and their scores."""
    return {
        uid: [(point, score) for point, score, _ in rows] for uid, rows in _read(path, "probability").items()
    }


def read_nodules(path: Path) -> dict[str, list[Nodule]]:
    return {
        uid: [Nodule(point, size if size >= 0 else _UNKNOWN_DIAMETER_MM, kind) for point, size, kind in rows]
        for uid, rows in _read(path, "diameter_mm").items()
    }


def read_uids(path: Path) -> list[str]:
    """The first value of each line, with or without a heading."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    values = [found[0] for line in lines if (found := re.search(r'[^\s",;]+', line))]
    return list(dict.fromkeys(values[1:] if values and not re.search(r"\d", values[0]) else values))


def _read(path: Path, column: str) -> dict[str, list[tuple[Point, float, str]]]:
    rows, by_series = read_rows(path, *POINT_COLUMNS, column), defaultdict(list)
    for row, (x, y, z, value) in zip(rows, numbers(path, rows, *POINT_COLUMNS[1:], column), strict=True):
        by_series[row["seriesuid"]].append(((x, y, z), value, row["type"]))
    return by_series
