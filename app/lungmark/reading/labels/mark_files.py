"""A file of marks as a list of entries, whichever form it has."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from lungmark.detect import lidc
from lungmark.detect.spreadsheets import Row, as_text, numbers, read_rows
from lungmark.detect.tables import POINT_COLUMNS
from lungmark.imaging.sphere import Sphere
from lungmark.problems import Invalid, PastLimit
from lungmark.reading.schemas import Description

MAX_BYTES = 20 * 10**6
COLUMNS = (*POINT_COLUMNS, "diameter_mm")

_COMPLETE = dict.fromkeys(["", "1", "yes", "true"], True) | dict.fromkeys(["0", "no", "false"], False)


@dataclass(frozen=True)
class Entry:
    """With no `nodule`, it only says that this reader has read the series.

    `faults` says, by column, why a part of its description was left out.
    """

    where: str
    series_uid: str
    reader: str
    nodule: Sphere | lidc.Outlined | None
    complete: bool = True
    description: Description = field(default_factory=Description)
    faults: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MarkFile:
    """LUNA16's table leaves out the scans that have no nodule, whereas LIDC's XML is about one scan alone."""

    entries: list[Entry]
    omits_normal_scans: bool


def read(path: Path) -> MarkFile:
    if path.stat().st_size > MAX_BYTES:
        raise PastLimit(f"A file of marks may have {MAX_BYTES // 10**6} MB. Split {path.name} by series.")
    found = _of_xml(path) if path.suffix.lower() == ".xml" else _of_table(path)
    if not found.entries:
        raise Invalid(f"{path.name} has no rows.")
    return found


def _of_table(path: Path) -> MarkFile:
    rows = read_rows(path, *COLUMNS)
    filled = [row for row in rows if any(row[column] for column in COLUMNS[1:])]
    balls = {
        row.line: Sphere((x, y, z), diameter_mm)
        for row, (x, y, z, diameter_mm) in zip(filled, numbers(path, filled, *COLUMNS[1:]), strict=True)
    }
    entries = [
        Entry(
            f"line {row.line}",
            row["seriesuid"],
            _text(row["reader"]),
            balls.get(row.line),
            _is_complete(path, row),
            *_description(row),
        )
        for row in rows
    ]
    return MarkFile(entries, omits_normal_scans=not any("complete" in row.cells for row in rows))


def _text(cell: str) -> str:
    """Without the quote that an export puts before a formula."""
    return cell[1:] if as_text(cell[1:]) == cell else cell


def _description(row: Row) -> tuple[Description, dict[str, str]]:
    """Another program's table may use these columns' names for something else."""
    said = {
        name: _text(cell) if name == "comment" else cell.lower().replace(" ", "_").replace("-", "_")
        for name in Description.model_fields
        if (cell := row[name])
    }
    try:
        return Description.model_validate(said), {}
    except ValidationError as error:
        faults = {str(each["loc"][0]): each["msg"] for each in error.errors()}
    return Description.model_validate({name: said[name] for name in said.keys() - faults}), faults


def _is_complete(path: Path, row: Row) -> bool:
    if (word := row["complete"].lower()) not in _COMPLETE:
        raise Invalid(f'{path.name}, line {row.line}: complete is "{word:.40}", and must be 1 or 0.')
    return _COMPLETE[word]


def _of_xml(path: Path) -> MarkFile:
    uid, readers = lidc.read_lidc(path)
    entries = []
    for number, nodules in enumerate(readers, 1):
        reader = f"LIDC reader {number}"
        entries += [Entry(f'{reader}, nodule "{each.name}"', uid, reader, each) for each in nodules]
        entries += [] if nodules else [Entry(reader, uid, reader, None)]
    return MarkFile(entries, omits_normal_scans=False)
