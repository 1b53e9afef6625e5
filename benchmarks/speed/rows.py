"""What one measurement records, and the file that keeps them."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from benchmarks.measuring import Cost

SIZES = "small", "usual", "large"
PAGE, REST, COMMAND, PYTHON = "Page", "REST", "Command line", "Python"


@dataclass(frozen=True)
class Input:
    """`size` is one of `SIZES`, and `amount` counts `unit`s."""

    size: str
    amount: int
    unit: str


@dataclass(frozen=True)
class Row:
    """`peers_s` are by name. `target` is how many times as fast as the first of them it should be."""

    feature: str
    interface: str
    given: Input
    cost: Cost
    peers_s: dict[str, float] = field(default_factory=dict)
    target: float | None = None
    note: str = ""


_BY_PART = TypeAdapter(dict[str, list[Row]])


class Results:
    """Written after each row, so that a run can be cut short, or a part of it run again."""

    def __init__(self, path, parts):
        self._path = path
        kept = _BY_PART.validate_json(path.read_bytes()) if path.exists() else {}
        self._by_part = {part: kept.get(part, []) for part in parts}

    @property
    def rows(self):
        return [row for rows in self._by_part.values() for row in rows]

    def forget(self, part, sizes):
        self._keep(part, [row for row in self._by_part[part] if row.given.size not in sizes])

    def add(self, part, row):
        self._keep(part, [*self._by_part[part], row])

    def _keep(self, part, rows):
        self._by_part[part] = rows
        self._path.write_bytes(_BY_PART.dump_json(self._by_part, indent=1))
