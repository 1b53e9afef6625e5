"""Checking the rows against the stored files. The site may be running meanwhile."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.blobs import Blobs
from lungmark.core.database import is_sqlite, now
from lungmark.core.site import Site
from lungmark.exchange import inbox
from lungmark.problems import Unavailable
from lungmark.progress import Progress, unwatched
from lungmark.studies import erasing, originals
from lungmark.upkeep import inventory

_SETTLED_AFTER = timedelta(hours=1)


@dataclass
class Verdict:
    """`strays` are the folders of studies that no row knows, as after an import that was cut short."""

    files: int = 0
    faults: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)


def verify(engine: sa.Engine, blobs: Blobs, progress: Progress = unwatched) -> Verdict:
    with Session(engine) as db:
        verdict, folders = Verdict(faults=_database_faults(db)), inventory.folders(db)

    def wanted_in(folder: str) -> dict[str, inventory.Wanted]:
        with Session(engine) as db:
            return {each.key: each for each in inventory.wanted_in(db, folder, folders[folder])}

    with ThreadPoolExecutor(4) as threads:
        for done, folder in enumerate(folders):
            progress("Verifying", done, len(folders))
            wanted = wanted_in(folder)
            faults = dict(zip(wanted, threads.map(partial(_fault, blobs), wanted.values()), strict=True))
            verdict.files += len(wanted)
            if any(faults.values()):
                # A file may have been removed, with its row, since the rows were read.
                verdict.faults += [fault for key in wanted_in(folder) if (fault := faults.get(key))]
    unknown = (each for each in blobs.folders(originals.STUDIES) if each not in folders)
    verdict.strays = [each for each in unknown if blobs.sizes(each, now() - _SETTLED_AFTER)]
    return verdict


def remove_strays(site: Site, strays: list[str]) -> None:
    for stray in strays:
        erasing.order_if_unowned(site, stray)
        erasing.finish(site, stray)


def _fault(blobs: Blobs, wanted: inventory.Wanted) -> str | None:
    try:
        data = blobs.get(wanted.key)
    except FileNotFoundError:
        return wanted.missing
    except Unavailable:
        # Only if the store answers for others is it this file that cannot be read.
        blobs.has(inbox.FOLDER)
        return f"{wanted.what} cannot be read: {wanted.key}"
    return wanted.fault_in(data)


def _database_faults(db: Session) -> list[str]:
    """PostgreSQL has no such command. With `data_checksums` on, it checks each page that it reads."""
    if not is_sqlite(db):
        return []
    said = db.scalars(sa.text("PRAGMA integrity_check"))
    return [f"The database is damaged: {each}" for each in said if each != "ok"]
