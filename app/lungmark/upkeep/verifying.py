"""Checking the rows against the stored files. The site may be running meanwhile."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from lungmark.core.blobs import Blobs
from lungmark.core.database import now
from lungmark.core.site import Site
from lungmark.exchange import inbox
from lungmark.problems import Unavailable
from lungmark.progress import Progress, unwatched
from lungmark.studies import erasing, originals
from lungmark.upkeep import inventory

_SETTLED_AFTER = timedelta(hours=1)


@dataclass
class Verdict:
    """`strays` are what no row knows, such as the files of an import that was cut short."""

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
    settled = now() - _SETTLED_AFTER
    verdict.strays = [
        *(
            each
            for each in blobs.folders(originals.STUDIES)
            if each not in folders and blobs.sizes(each, settled)
        ),
        *(blobs.sizes(inbox.FOLDER, settled).keys() - wanted_in(inbox.FOLDER).keys()),
    ]
    return verdict


def remove_strays(site: Site, strays: list[str]) -> None:
    for stray in strays:
        if stray.startswith(originals.STUDIES):
            erasing.order_if_unowned(site, stray)
            erasing.finish(site, stray)
        else:
            site.blobs.delete([stray])


def _fault(blobs: Blobs, wanted: inventory.Wanted) -> str | None:
    try:
        data = blobs.get(wanted.key)
    except FileNotFoundError:
        return f"{wanted.what} is missing: {wanted.key}"
    except Unavailable:
        # Only if the store answers for others is it this file that cannot be read.
        blobs.has(inbox.FOLDER)
        return f"{wanted.what} cannot be read: {wanted.key}"
    try:
        is_sound = wanted.is_sound(data)
    except Exception:
        is_sound = False
    return None if is_sound else f"{wanted.what} is damaged: {wanted.key}"


def _database_faults(db: Session) -> list[str]:
    """PostgreSQL checks its own pages as it reads them."""
    if db.connection().engine.name != "sqlite":
        return []
    said = db.scalars(sa.text("PRAGMA integrity_check"))
    return [f"The database is damaged: {each}" for each in said if each != "ok"]
