"""A checksum for blobs whose hash no row holds. A zstd frame carries its own."""

import zstandard


def sealed(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def unsealed(blob: bytes) -> bytes:
    """Raises if it is damaged. What earlier releases stored has no seal."""
    return zstandard.decompress(blob) if blob.startswith(zstandard.FRAME_HEADER) else blob
