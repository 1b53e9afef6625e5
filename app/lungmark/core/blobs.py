"""Originals, pixels, features and weights: written once under a key, never changed."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from obstore.store import LocalStore


class Blobs:
    def __init__(self, folder: Path) -> None:
        self._folder, self._store = folder, LocalStore(folder, mkdir=True)

    def put(self, key: str, *parts: bytes) -> None:
        """Readers see all of the blob or none of it, and it is on the disk when this returns."""
        # obstore's own `put` never waits for the disk.
        with self._draft(key) as draft, draft.open("xb", buffering=2**20) as file:
            file.writelines(parts)

    def put_file(self, key: str, path: Path) -> None:
        """Likewise, of a file that nothing will change. On the same disk it is linked, and not copied."""
        with self._draft(key) as draft:
            try:
                draft.hardlink_to(path)
            except OSError:
                shutil.copyfile(path, draft)

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            self._store.delete(key)

    def has(self, key: str) -> bool:
        try:
            self._store.head(key)
        except FileNotFoundError:
            return False
        return True

    def get(self, key: str) -> bytes:
        return bytes(self._store.get(key).bytes())

    def get_range(self, key: str, start: int, end: int) -> bytes:
        return bytes(self._store.get_range(key, start=start, end=end))

    def download(self, key: str, path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(self._store.get(key).stream())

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
