"""In the worker: a series' blocks and features, computed once for each way of describing them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from zstandard import ZstdError

from lungmark.analysis import service
from lungmark.core.blobs import Blobs, sealed, unsealed
from lungmark.core.database import find
from lungmark.core.site import Site
from lungmark.detect.describers import Describe, describe_each, describer
from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.scope import MISSING_SLICES, survey
from lungmark.studies import service as studies

if TYPE_CHECKING:
    from lungmark.detect.context.describing import Describer
    from lungmark.detect.context.judging import Planes

# Each scan in hand takes a gigabyte, so all but a new study take turns.
_background = threading.Lock()
# Analysis and training may want the same series at once.
_of_series = WeakValueDictionary[int, threading.Lock]()


def blocks_of(
    site: Site, series_id: int, networks_sha256: str | None, *, is_new: bool = False
) -> LungBlocks | None:
    """As these networks describe them, or with none as `paper` does. None if the series shows no lungs."""
    with suppress(FileNotFoundError):
        return _stored(site, series_id, networks_sha256)
    its_own = _of_series.setdefault(series_id, threading.Lock())
    with nullcontext() if is_new else _background, its_own:
        with suppress(FileNotFoundError):
            return _stored(site, series_id, networks_sha256)
        _tile(site, series_id, networks_sha256)
    return _stored(site, series_id, networks_sha256)


def _stored(site: Site, series_id: int, networks_sha256: str | None) -> LungBlocks | None:
    with site.transaction() as db:
        series = find(db, studies.Series, series_id)
    if service.lacks_lungs(series):
        return None
    key = service.blocks_key(series, networks_sha256)
    try:
        return LungBlocks.from_bytes(unsealed(site.blobs.get(key)))
    except ZstdError as error:
        # Like a missing file, a damaged one is made again from the pixels.
        site.blobs.delete([key])
        raise FileNotFoundError(key) from error


def _tile(site: Site, series_id: int, networks_sha256: str | None) -> None:
    """For both profiles while the pixels are at hand, so that training need not read them."""
    with site.transaction() as db:
        series = find(db, studies.Series, series_id)
        volume = studies.load_volume(site.blobs, series)
        ways = dict.fromkeys([service.newest_starter(db).networks_sha256, networks_sha256, None])
    lungs = survey(volume, series.thickness_mm)
    gaps = [MISSING_SLICES] if series.filled_slices else []
    with site.transaction() as db:
        studies.set_lungs(db, series_id, lungs.volume_ml, lungs.limitations + gaps)
    missing = [
        way for way in ways if not (lungs.are_missing or site.blobs.has(service.blocks_key(series, way)))
    ]

    def store(some: list[str | None]) -> None:
        described = describe_each([describer_of(site.blobs, way) for way in some], volume, lungs.mask)
        for way, blocks in zip(some, described, strict=True):
            site.blobs.put(service.blocks_key(series, way), sealed(blocks.to_bytes()))

    with ThreadPoolExecutor() as threads:
        list(threads.map(store, ([way for way in missing if way], [way for way in missing if not way])))


def with_planes(site: Site, series_id: int, networks: "Describer") -> "tuple[LungBlocks, Planes] | None":
    """What fine-tuning learns from. It is not stored, being a hundred times the size of the features."""
    with _background:
        with site.transaction() as db:
            series = find(db, studies.Series, series_id)
            volume = studies.load_volume(site.blobs, series)
        lungs = survey(volume, series.thickness_mm)
        return None if lungs.are_missing else networks.with_planes(volume, lungs.mask)


@lru_cache(maxsize=3)
def describer_of(blobs: Blobs, networks_sha256: str | None) -> Describe:
    return describer(service.model_file(blobs, networks_sha256) if networks_sha256 else None)
