"""CSV as spreadsheets save it and open it, in any country."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lungmark.problems import Invalid

_DELIMITERS = ",;\t"
_MOST_TITLE_LINES = 20


class BadTable(Invalid):
    pass


@dataclass(frozen=True)
class Row:
    """Column names are in lower case."""

    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column.lower(), "")


def as_text(value: str) -> str:
    """Keeps a spreadsheet from running a value as a formula."""
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def read_rows(path: Path, *columns: str) -> list[Row]:
    """The rows that are not blank, below the line that names these columns."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise BadTable(f'{path.name} is a workbook or UTF-16 text. Save it as "CSV UTF-8".')
    try:
        return list(_rows(path, text, columns))
    except csv.Error as error:
        raise BadTable(f"{path.name} is not CSV: {error}.") from error


def numbers(path: Path, rows: Sequence[Row], *columns: str) -> list[list[float]]:
    """With decimal points or decimal commas. In a file with both, one of them may group thousands."""
    first = {
        mark: next((row.line for row in rows if any(mark in row[column] for column in columns)), None)
        for mark in ".,"
    }
    if all(first.values()):
        raise BadTable(
            f"{path.name} has a point in a number in line {first['.']}, and a comma in one in line "
            f"{first[',']}. Use one of them for decimals, and neither for thousands."
        )
    return [[_number(path, row, column) for column in columns] for row in rows]


def _rows(path: Path, text: str, columns: Sequence[str]) -> Iterator[Row]:
    skipped, delimiter, names = _heading(path, text, columns)
    reader = csv.reader(io.StringIO(text.split("\n", skipped)[-1] + "\n"), delimiter=delimiter)
    next(reader)
    for cells in reader:
        line, values = skipped + reader.line_num, [cell.strip() for cell in cells]
        if any(values[len(names) :]):
            raise BadTable(f"{path.name}, line {line}: more values than columns. Use a point for decimals.")
        if any(values):
            yield Row(line, dict(zip(names, values, strict=False)))


def _heading(path: Path, text: str, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """How many lines come before it, its delimiter, and its names."""
    lines = text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES]
    readings = [
        (skipped, delimiter, [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter))])
        for skipped, line in enumerate(lines)
        for delimiter in _DELIMITERS
    ]
    best = max(readings, key=lambda reading: sum(column.lower() in reading[2] for column in columns))
    for column in columns:
        if (count := best[2].count(column.lower())) != 1:
            fault = "more than one" if count else "no"
            raise BadTable(f"{path.name} has {fault} column {column}. It needs {', '.join(columns)}.")
    return best


def _number(path: Path, row: Row, column: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(row[column].replace("−", "-").replace(",", "."))):
            return number
    raise BadTable(f'{path.name}, line {row.line}: "{row[column]:.40}" is not a number such as -12.5.')
