"""Blobs in an S3 bucket."""

from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from obstore.store import S3Store

from lungmark.core.blobs.store import Blobs
from lungmark.core.settings import Settings

if TYPE_CHECKING:
    from obstore.store import S3Config


class Bucket(Blobs):
    def __init__(self, settings: Settings) -> None:
        config: S3Config = {"region": settings.s3_region}
        if settings.s3_endpoint:
            config["endpoint"] = str(settings.s3_endpoint).rstrip("/")
        if settings.s3_access_key_id and settings.s3_secret_access_key:
            config["access_key_id"] = settings.s3_access_key_id
            config["secret_access_key"] = settings.s3_secret_access_key.get_secret_value()
        store = S3Store.from_url(
            str(settings.s3_url),
            config=config,
            client_options={"allow_http": True, "connect_timeout": "3s", "timeout": "120s"},
            # By default a request would hang on for three minutes. Callers can try again themselves.
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=5)},
        )
        super().__init__(store)

    def put(self, key: str, *parts: bytes) -> None:
        # In one piece: the parts of an upload that was cut short would lie where no deletion finds them.
        with self._reaching():
            self._store.put(key, b"".join(parts), use_multipart=False)

    def put_file(self, key: str, path: Path) -> None:
        self.put(key, path.read_bytes())

    def delete(self, keys: Iterable[str]) -> None:
        with self._reaching():
            self._store.delete(list(keys))
