"""Blobs in a folder on this machine."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from obstore.store import LocalStore

from lungmark.core.blobs.store import Blobs


class Folder(Blobs):
    def __init__(self, folder: Path) -> None:
        super().__init__(LocalStore(folder, mkdir=True))
        self._folder = folder

    def put(self, key: str, *parts: bytes) -> None:
        # obstore's own `put` never waits for the disk.
        with self._draft(key) as draft, draft.open("xb", buffering=2**20) as file:
            file.writelines(parts)

    def put_file(self, key: str, path: Path) -> None:
        """On the same disk it is linked, and not copied."""
        with self._draft(key) as draft:
            try:
                draft.hardlink_to(path)
            except OSError:
                shutil.copyfile(path, draft)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self._folder / key).unlink(missing_ok=True)

    @contextmanager
    def _draft(self, key: str) -> Iterator[Path]:
        path = self._folder / key
        _make_folder(path.parent)
        draft = path.with_name(f"{uuid.uuid4().hex}.draft")
        try:
            yield draft
            _sync(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _sync(path.parent)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
