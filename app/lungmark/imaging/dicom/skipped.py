"""What was left out, and why, in the user's words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# Up to this many files that share a reason are named one by one.
FEW = 5


@dataclass(frozen=True)
class Skipped:
    what: str
    reason: str


class UnusableError(Exception):
    """A file, frame or stack cannot be used. The message is written for the user."""


def damaged(how: str) -> UnusableError:
    return UnusableError(f"Damaged: {how}. Export or send it again.")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(names[:FEW])
    return shown if len(names) <= FEW else f"{shown} and {len(names) - FEW:,} more"


def without_file_names(warning: str) -> str:
    """Files are often named after the patient."""
    statement, is_listing, _ = warning.partition("left out: ")
    return f"{statement}left out." if is_listing else warning


def condensed(entries: Iterable[Skipped]) -> list[Skipped]:
    """The same entries, with one for all wherever more than a few share a reason."""
    names_by_reason: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        names_by_reason[entry.reason].append(entry.what)
    return [
        Skipped(what, reason)
        for reason, names in names_by_reason.items()
        for what in (names if len(names) <= FEW else [listed(names)])
    ]
