"""A volume at rest: one zstd frame a slice, each of which a browser can take as it is.

Within a slice the low bytes come first and then the high bytes, which compresses far better.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import numpy as np
import zstandard
from numpy.typing import NDArray

from lungmark.core.blobs import Blobs
from lungmark.imaging.dicom.threads import THREADS
from lungmark.imaging.geometry import Box
from lungmark.imaging.volume import Volume
from lungmark.studies.tables import Series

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
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(_pack, volume.hu))


def store_frames(blobs: Blobs, folder: str, frames: list[bytes]) -> list[int]:
    """Returns where each slice starts, and where the last ends."""
    blobs.put(_key(folder), *frames)
    return [0, *accumulate(map(len, frames))]


class StoredVolume:
    """Reads only the slices that are asked for."""

    def __init__(self, blobs: Blobs, series: Series) -> None:
        self.geometry = series.geometry
        self._blobs, self._key, self._offsets = blobs, _key(series.folder), series.slice_offsets

    def packed(self, start: int, stop: int) -> bytes:
        return self._blobs.get_range(self._key, self._offsets[start], self._offsets[stop])

    def unpacked(self, z: int) -> bytes:
        return zstandard.decompress(self.packed(z, z + 1))

    def crop(self, box: Box) -> Volume:
        geometry, (slices, rows, columns) = self.geometry.cropped(box), box
        hu = np.empty(geometry.shape, dtype="<i2")
        pairs = hu.view(np.uint8).reshape(*hu.shape, 2)
        for z, pair in zip(range(self.geometry.shape[0])[slices], pairs, strict=True):
            planes = np.frombuffer(self.unpacked(z), np.uint8).reshape(2, *self.geometry.shape[1:])
            pair[..., 0], pair[..., 1] = planes[:, rows, columns]
        return Volume(hu, geometry)


def load_volume(blobs: Blobs, series: Series) -> Volume:
    return StoredVolume(blobs, series).crop(np.s_[:, :, :])


def _pack(hu: NDArray[np.int16]) -> bytes:
    planes = np.empty((2, *hu.shape), np.uint8)
    planes[0], planes[1] = hu, hu >> 8
    return zstandard.ZstdCompressor(compression_params=_QUICK).compress(planes.data)


def _key(folder: str) -> str:
    return f"{folder}/slices.zst"
