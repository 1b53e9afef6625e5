"""One installation's data, opened."""

import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from sqlalchemy.orm import Session, sessionmaker

from lungmark.core import engines, jobs, schema, site_key
from lungmark.core.blobs import Blobs, Bucket, Folder
from lungmark.core.settings import Settings
from lungmark.problems import NoRoom

DATABASE_FILE, BLOB_FOLDER = Path("database", "lungmark.sqlite"), Path("blobs")

_ABANDONED_AFTER_S = 24 * 3600


class Site:
    """Opening a site creates or upgrades its database. Only a restore opens one that is not `paired`."""

    def __init__(self, settings: Settings, *, paired: bool = True) -> None:
        self.settings = settings
        self.folder = settings.data_dir.expanduser().resolve()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The folder may be one that others can read, so everything lies in private ones below it.
        for name in (DATABASE_FILE.parent, BLOB_FOLDER, "scratch"):
            (self.folder / name).mkdir(mode=0o700, exist_ok=True)
        self.blobs: Blobs = Bucket(settings) if settings.s3_url else Folder(self.folder / BLOB_FOLDER)
        if settings.database_url:
            self.engine = engines.postgresql(str(settings.database_url.get_secret_value()))
        else:
            self.engine = engines.sqlite(self.folder / DATABASE_FILE)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)
        self._scratch = self.folder / "scratch"
        with FileLock(self.folder / DATABASE_FILE.with_name("upgrade.lock")):
            schema.upgrade(self.engine)
            jobs.upgrade(self.engine)
            if paired:
                with self.transaction() as db:
                    site_key.pair(db, self.blobs)

    def transaction(self) -> AbstractContextManager[Session]:
        """Commits at the end of the block, or rolls back if it raises."""
        return self._sessions.begin()

    def spare_bytes(self) -> int:
        """What imports may still take. The floor below that is for marks and signatures."""
        return shutil.disk_usage(self._scratch).free - round(self.settings.min_free_gb * 1e9)

    def require_room(self, needed_bytes: int = 0) -> None:
        if self.spare_bytes() < needed_bytes:
            raise NoRoom(
                f"Imports must leave {self.settings.min_free_gb:g} GB free on the server. "
                "Ask an admin to make room. Marks and signatures are still saved."
            )

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for the length of the block. It is on the data's disk, since /tmp is often memory."""
        with TemporaryDirectory(dir=self._scratch) as folder:
            yield Path(folder)

    def clear_abandoned_scratch(self) -> None:
        """Remove what killed processes left behind."""
        for folder in self._scratch.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_S:
                    shutil.rmtree(folder, ignore_errors=True)
