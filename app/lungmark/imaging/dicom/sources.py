"""The files that a user hands over."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from lungmark.imaging.dicom import limits


@dataclass(frozen=True)
class Source:
    """A file on disk, and the name by which the user knows it. `is_local` if it is theirs, and no copy."""

    path: Path
    name: str
    is_local: bool = False


def sources_in(paths: Iterable[Path]) -> list[Source]:
    """Every file at or under `paths`, in a stable order, named from the given file or folder down.

    The walk ends one file past the limit, which is enough for `scan` to refuse.
    """
    walked: set[Path] = set()
    found = chain.from_iterable(_walk(path, _own_name(path), walked) for path in paths)
    return list(islice(found, limits.MAX_FILES + 1))


def _own_name(path: Path) -> str:
    return path.resolve().name if path.name in ("", "..") else path.name


def _walk(path: Path, name: str, walked: set[Path]) -> Iterator[Source]:
    try:
        children = sorted(path.iterdir(), key=lambda child: child.name)
    except OSError:
        # Either a file, or something that `scan` will name as unreadable.
        yield Source(path, os.fsencode(name).decode(errors="replace"), is_local=True)
        return
    # A link may lead back to a folder that has been walked.
    if path.resolve() not in walked:
        walked.add(path.resolve())
        for child in children:
            yield from _walk(child, f"{name}/{child.name}", walked)
