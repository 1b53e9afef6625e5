"""A backup is a folder laid out like the data of a SQLite site, whatever the site runs on."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.orm import Session

from lungmark.audit import service as audit
from lungmark.core import engines, jobs, schema, site_key
from lungmark.core.blobs import Blobs, Folder
from lungmark.core.site import BLOB_FOLDER, DATABASE_FILE, Site
from lungmark.problems import Conflict, Invalid
from lungmark.progress import Progress, unwatched
from lungmark.studies.originals import STUDIES
from lungmark.upkeep import inventory
from lungmark.upkeep.files import Copying
from lungmark.upkeep.rows import copy_rows

_MARKER = "lungmark-backup"
_MOST_SNAPSHOTS = 4


def back_up(site: Site, folder: Path, progress: Progress = unwatched) -> list[str]:
    """Make a backup, or bring this site's earlier one up to date. Returns what it has no sound copy of."""
    with site.transaction() as db:
        audit.record(db, audit.COMMAND_LINE, audit.Act.EXPORTED, "Back up the site")
        stamp = site_key.stamp(db)
    with _opened_for(stamp, folder) as (copies, draft):
        copying = Copying(site.blobs, copies)
        # A file can be removed between the snapshot and its turn. The next snapshot no longer wants it.
        for _ in range(_MOST_SNAPSHOTS):
            earlier, engine = copying.faults, _new_database(draft)
            copying.received_files()
            copy_rows(site.engine, engine, progress, on_snapshot=copying.received_files)
            copying.everything(engine, progress)
            engine.dispose()
            if copying.faults <= earlier:
                break
        else:
            raise Conflict(
                "Files kept being deleted as they were copied. An earlier backup here is still whole."
            )
        with closing(sqlite3.connect(draft)) as finished:
            finished.execute("PRAGMA journal_mode = DELETE")
        Folder(folder).put_file(DATABASE_FILE.as_posix(), draft)
        copies.delete(copying.spare)
    return sorted(copying.faults)


def restore(site: Site, folder: Path, progress: Progress = unwatched) -> None:
    """Into a site that has not been used, to be verified there. If it is cut short, it can be run again."""
    with site.scratch() as scratch, opened(folder, scratch) as (engine, blobs):
        with Session(engine) as db, db.begin():
            db.execute(sa.update(site_key.SiteKey).values(has_stamped=False))
            known = inventory.folders(db)
        with site.transaction() as db:
            _require_unused(db, site)
            # Even the store that was backed up: it may be in use still, or hold studies that came later.
            is_anothers = site_key.stamp_on(site.blobs) not in (None, site_key.stamp(db))
            if is_anothers or any(
                site.blobs.sizes(each) for each in site.blobs.folders(STUDIES) if each not in known
            ):
                raise Conflict(
                    "The store already holds a site's files. Name an empty bucket, prefix or folder."
                )
        site.blobs.delete([site_key.STAMP_KEY])
        Copying(blobs, site.blobs, checks=False).everything(engine, progress)
        copy_rows(engine, site.engine, progress)
    with site.transaction() as db:
        site_key.pair(db, site.blobs)
        audit.record(db, audit.COMMAND_LINE, audit.Act.CHANGED, "Restore or move the site")


def require_stopped(folder: Path) -> None:
    with closing(sqlite3.connect(_database_in(folder), timeout=0)) as database:
        try:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.OperationalError as error:
            raise Conflict(
                "That site is running, and later marks would be left behind. Stop it first."
            ) from error


@contextmanager
def opened(folder: Path, scratch: Path) -> Iterator[tuple[sa.Engine, Blobs]]:
    """Its database is a copy, upgraded to this release, so the backup itself never changes."""
    address = f"{_database_in(folder).resolve().as_uri()}?mode=ro"
    with (
        closing(sqlite3.connect(address, uri=True)) as kept,
        closing(sqlite3.connect(scratch / "copy")) as copy,
    ):
        try:
            kept.backup(copy)
        except sqlite3.DatabaseError as error:
            raise Invalid(f"The database in {folder} cannot be read: {error}.") from error
    engine = _upgraded(scratch / "copy")
    try:
        yield engine, Folder(folder / BLOB_FOLDER)
    finally:
        engine.dispose()


def _database_in(folder: Path) -> Path:
    if not (folder / DATABASE_FILE).is_file():
        raise Invalid(f"{folder} holds neither a finished backup nor a SQLite site.")
    return folder / DATABASE_FILE


@contextmanager
def _opened_for(stamp: bytes, folder: Path) -> Iterator[tuple[Blobs, Path]]:
    """Its blobs, and the place for a draft of its database."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / _MARKER).is_dir() and any(folder.iterdir()):
        raise Conflict(f"{folder} is neither empty nor a backup. Name a new folder.")
    for name in (_MARKER, DATABASE_FILE.parent, BLOB_FOLDER):
        (folder / name).mkdir(mode=0o700, exist_ok=True)
    copies, drafts = Folder(folder / BLOB_FOLDER), folder / _MARKER / "drafts"
    try:
        with FileLock(folder / _MARKER / "lock", timeout=0):
            if site_key.stamp_on(copies) not in (None, stamp):
                raise Conflict(f"{folder} is a backup of another site. Name a new folder.")
            copies.put(site_key.STAMP_KEY, stamp)
            try:
                yield copies, drafts / DATABASE_FILE.name
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
    except Timeout as error:
        raise Conflict(f"Another backup is being written to {folder}.") from error


def _new_database(path: Path) -> sa.Engine:
    shutil.rmtree(path.parent, ignore_errors=True)
    path.parent.mkdir()
    return _upgraded(path)


def _upgraded(path: Path) -> sa.Engine:
    schema.upgrade(engine := engines.sqlite(path))
    jobs.upgrade(engine)
    return engine


def _require_unused(db: Session, site: Site) -> None:
    if any(
        db.scalar(sa.text(f"SELECT 1 FROM {table} LIMIT 1"))
        for table in ("users", "studies", "audit_entries")
    ):
        raise Conflict(
            "The site that the settings name is in use, and is never overwritten. Set LUNGMARK_DATA_DIR to "
            "an empty folder, and LUNGMARK_DATABASE_URL and LUNGMARK_S3_URL, if you use them, to empty ones."
        )
    if jobs.live_workers(db, site.settings.worker_timeout_s):
        raise Conflict("The site that the settings name is running. Stop its servers and workers first.")
