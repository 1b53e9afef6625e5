"""A volume at rest: one zstd frame a slice, each of which a browser can take as it is.

Within a slice the low bytes come first and then the high bytes, which compresses far better.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np
import zstandard
from numpy.typing import NDArray

from lungmark.core.blobs import Blobs
from lungmark.imaging.geometry import Box
from lungmark.imaging.threads import for_each
from lungmark.imaging.volume import Volume
from lungmark.problems import Gone
from lungmark.studies.tables import Series

_FILE, _AT_ONCE = "slices.zst", 32
# A third quicker than level 1, for 6% more bytes.
_QUICK = zstandard.ZstdCompressionParameters(
    strategy=zstandard.STRATEGY_FAST,
    target_length=2,
    min_match=7,
    hash_log=12,
    window_log=19,
    write_checksum=1,
)


def frames_of(volume: Volume) -> list[bytes]:
    return for_each(list(volume.hu), _pack)


def store_frames(blobs: Blobs, folder: str, frames: list[bytes]) -> list[int]:
    """Returns where each slice starts, and where the last ends."""
    blobs.put(key_of(folder), *frames)
    return [0, *accumulate(map(len, frames))]


def require_pixels(series: Series) -> None:
    if series.pixels_dropped_at:
        raise Gone(
            f"The images of this series were removed on {series.pixels_dropped_at:%Y-%m-%d}, being old. "
            "Send or fetch it again to bring them back."
        )


class StoredVolume:
    """Reads only the slices that are asked for."""

    def __init__(self, blobs: Blobs, series: Series) -> None:
        require_pixels(series)
        self.geometry = series.geometry
        self._blobs, self._key, self._offsets = blobs, key_of(series.folder), series.slice_offsets

    def packed(self, start: int, stop: int) -> bytes:
        return self._blobs.get_range(self._key, self._offsets[start], self._offsets[stop])

    def unpacked(self, start: int, stop: int) -> Iterator[bytes]:
        """Slice by slice, though many are fetched at once, since each request to a bucket costs."""
        for first in range(start, stop, _AT_ONCE):
            last = min(first + _AT_ONCE, stop)
            frames, base = memoryview(self.packed(first, last)), self._offsets[first]
            for begins, ends in pairwise(self._offsets[first : last + 1]):
                yield zstandard.decompress(frames[begins - base : ends - base])

    def crop(self, box: Box) -> Volume:
        geometry, (slices, rows, columns) = self.geometry.cropped(box), box
        hu = np.empty(geometry.shape, dtype="<i2")
        wanted = range(self.geometry.shape[0])[slices]
        for data, plane in zip(self.unpacked(wanted.start, wanted.stop), hu, strict=True):
            halves = np.frombuffer(data, np.uint8).reshape(2, *self.geometry.shape[1:])
            plane[:] = _joined(halves[:, rows, columns])
        return Volume(hu, geometry)


def load_volume(blobs: Blobs, series: Series) -> Volume:
    return StoredVolume(blobs, series).crop(np.s_[:, :, :])


def hu_bytes(frame: bytes) -> bytes:
    """A stored slice as little-endian int16."""
    return _joined(np.frombuffer(zstandard.decompress(frame), np.uint8).reshape(2, -1)).tobytes()


def _joined(halves: NDArray[np.uint8]) -> NDArray[np.int16]:
    low, high = halves
    hu: NDArray[np.int16] = high.astype(np.int16) << 8 | low
    return hu


def _pack(hu: NDArray[np.int16]) -> bytes:
    planes = np.empty((2, *hu.shape), np.uint8)
    planes[0], planes[1] = hu, hu >> 8
    return zstandard.ZstdCompressor(compression_params=_QUICK).compress(planes.data)


def key_of(folder: str) -> str:
    return f"{folder}/{_FILE}"


def is_key(key: str) -> bool:
    return key.endswith(_FILE)
