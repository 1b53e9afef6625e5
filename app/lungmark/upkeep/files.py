"""Copying a site's blobs from one store to another of either kind."""

from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.blobs import Blobs
from lungmark.exchange import inbox
from lungmark.progress import Progress
from lungmark.studies.originals import STUDIES
from lungmark.upkeep import inventory


class Copying:
    """`faults` name what the target has no sound copy of. `spare` are its keys that nothing wants."""

    def __init__(self, source: Blobs, target: Blobs, *, checks: bool = True) -> None:
        self._source, self._target, self._checks = source, target, checks
        self.faults, self.spare = set[str](), list[str]()

    def received_files(self) -> None:
        """They are gone within seconds, so they cannot wait for the rows."""
        self._folder(inbox.FOLDER, {})

    def everything(self, engine: sa.Engine, progress: Progress) -> None:
        self.faults, self.spare = set(), []
        with Session(engine) as db:
            folders = inventory.folders(db)
            for done, (folder, study_id) in enumerate(folders.items()):
                progress("Copying files", done, len(folders))
                self._folder(folder, {each.key: each for each in inventory.wanted_in(db, folder, study_id)})
        for folder in set(self._target.folders(STUDIES)) - folders.keys():
            self.spare += self._target.sizes(folder)

    def _folder(self, folder: str, wanted: dict[str, inventory.Wanted]) -> None:
        there, copied = self._source.sizes(folder), self._target.sizes(folder)

        def copy(key: str) -> str | None:
            try:
                data = self._source.get(key)
            except FileNotFoundError:
                return wanted[key].missing if key in wanted and key not in copied else None
            if self._checks and key in wanted and (fault := wanted[key].fault_in(data)):
                # A damaged file replaces no copy, and is not kept where it would pass for one.
                return None if key in copied else fault
            self._target.put(key, data)
            return None

        differing = [
            key for key in there.keys() | wanted if key not in copied or there.get(key) != copied[key]
        ]
        with ThreadPoolExecutor(8) as threads:
            self.faults = self.faults.union(filter(None, threads.map(copy, differing)))
        self.spare += copied.keys() - wanted.keys() - there.keys()
