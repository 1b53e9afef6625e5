"""What can be asked of another system, whichever protocol it speaks."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from pydicom import Dataset

CONNECT_TIMEOUT_S = 10
ANSWER_TIMEOUT_S = 120

Level: TypeAlias = Literal["STUDY", "SERIES"]
# Takes a received file. It returns True once that is safe, and False if it is not wanted.
Keep: TypeAlias = Callable[[Path], bool]
# Gives a new folder each time, since a file that has been kept must never be written to again.
Scratch: TypeAlias = Callable[[], AbstractContextManager[Path]]


class Node(Protocol):
    """Every method raises `NoAnswer` with the cause, in words that name no patient."""

    def check(self) -> None: ...

    def find(self, level: Level, keys: Mapping[str, str], limit: int) -> list[Dataset]:
        """`keys` are by keyword; an empty value asks for the attribute and matches anything."""

    def fetch(self, study_uid: str, series_uid: str, scratch: Scratch, keep: Keep) -> None:
        """All of a series, or it raises."""

    def store(self, objects: Iterable[Dataset]) -> Iterator[tuple[Dataset, str | None]]:
        """Each object, with None if the receiver says that it has stored it, and else its reason."""
