"""What a folder and a bucket do alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from lungmark.problems import Unavailable


class Blobs(ABC):
    """Asking for a key that is not there raises FileNotFoundError."""

    def __init__(self, store: LocalStore | S3Store) -> None:
        self._store = store

    @abstractmethod
    def put(self, key: str, *parts: bytes) -> None:
        """Readers see all of the blob or none of it, and it is safely stored when this returns."""

    @abstractmethod
    def put_file(self, key: str, path: Path) -> None:
        """Likewise, of a file that nothing will change."""

    @abstractmethod
    def delete(self, keys: Iterable[str]) -> None:
        """Those that are not there count as deleted."""

    def has(self, key: str) -> bool:
        with suppress(FileNotFoundError), self._reaching():
            self._store.head(key)
            return True
        return False

    def get(self, key: str) -> bytes:
        with self._reaching():
            return bytes(self._store.get(key).bytes())

    def get_range(self, key: str, start: int, end: int) -> bytes:
        with self._reaching():
            return bytes(self._store.get_range(key, start=start, end=end))

    def download(self, key: str, path: Path) -> None:
        with self._reaching(), path.open("wb") as file:
            file.writelines(self._store.get(key).stream())

    def sizes(self, folder: str, written_before: datetime | None = None) -> dict[str, int]:
        """In bytes, by key, of everything below it."""
        with self._reaching():
            found = self._store.list(folder).collect()
        return {
            each["path"]: each["size"]
            for each in found
            if not written_before or each["last_modified"] < written_before
        }

    def folders(self, parent: str) -> list[str]:
        with self._reaching():
            return list(self._store.list_with_delimiter(parent)["common_prefixes"])

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except BaseError as error:
            raise Unavailable("The store of images does not answer. Try again in a moment.") from error
