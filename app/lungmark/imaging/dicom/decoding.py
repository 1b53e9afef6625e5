"""Decoding slices on threads, each straight into its place."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BufferedIOBase

import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.dicom.codestreams import decompress
from lungmark.imaging.dicom.header import inflate
from lungmark.imaging.dicom.hounsfield import rescale
from lungmark.imaging.dicom.skipped import UnusableError, damaged
from lungmark.imaging.dicom.slices import Slice
from lungmark.imaging.threads import for_each
from lungmark.progress import Progress


class DamagedSlicesError(Exception):
    """Some slices did not decode. `reasons` says why, for each."""

    def __init__(self, reasons: dict[Slice, str]) -> None:
        self.reasons = reasons


def decode_into(planes: Mapping[Slice, NDArray[np.int16]], progress: Progress) -> None:
    """Fills each plane with its slice's Hounsfield units."""

    def fill(file: BufferedIOBase, image: Slice) -> None:
        plane = planes[image]
        if plane.flags.c_contiguous:
            _decode(file, image, plane)
        else:
            plane[:] = _decode(file, image, np.empty(plane.shape, np.int16))

    _visit(list(planes), fill, "Decoding slices", progress)


def digests_of(images: Sequence[Slice], progress: Progress) -> dict[Slice, bytes]:
    """A hash of each slice's Hounsfield units, which is the same however the slice is encoded."""
    digests = {}

    def digest(file: BufferedIOBase, image: Slice) -> None:
        hu = _decode(file, image, np.empty(image.encoding.shape, np.int16))
        digests[image] = hashlib.sha256(hu.data).digest()

    _visit(images, digest, "Comparing duplicates", progress)
    return digests


def stored_values(frames: Sequence[Slice]) -> NDArray[np.int16]:
    """Of the frames of one file, before rescaling, and with nothing left in the bits that are not used."""
    words = np.empty((len(frames), *frames[0].encoding.shape), np.int16)
    with _opened(frames) as file:
        for image, plane in zip(frames, words, strict=True):
            _read_stored(file, image, plane)
    return words


def _visit(
    images: Sequence[Slice], work: Callable[[BufferedIOBase, Slice], None], stage: str, progress: Progress
) -> None:
    # The frames of a deflated file go together, so that it is inflated once.
    batches = defaultdict(list)
    for image in images:
        batches[image if image.encoding.deflated_at is None else image.source].append(image)
    reasons = {}

    def run(batch: list[Slice]) -> None:
        try:
            with _opened(batch) as file:
                for image in batch:
                    try:
                        work(file, image)
                    except UnusableError as error:
                        reasons[image] = str(error)
        except (OSError, UnusableError):
            reasons.update(dict.fromkeys(batch, str(damaged("its pixel data cannot be read"))))

    for_each(list(batches.values()), run, stage, progress)
    if reasons:
        raise DamagedSlicesError({image: reasons[image] for image in images if image in reasons})


@contextmanager
def _opened(batch: Sequence[Slice]) -> Iterator[BufferedIOBase]:
    deflated_at = batch[0].encoding.deflated_at
    with batch[0].source.path.open("rb") as file:
        if deflated_at is None:
            yield file
        else:
            file.seek(deflated_at)
            yield inflate(file, max(image.span.stop for image in batch))


def _decode(file: BufferedIOBase, image: Slice, plane: NDArray[np.int16]) -> NDArray[np.int16]:
    rescale(_read_stored(file, image, plane), image)
    return plane


def _read_stored(file: BufferedIOBase, image: Slice, plane: NDArray[np.int16]) -> NDArray[np.int16]:
    encoding, bits = image.encoding, image.encoding.bits_stored
    file.seek(image.span.start)
    if encoding.syntax.codec != "native":
        bits = decompress(file.read(len(image.span)), encoding, plane.view(np.uint16))
    elif file.readinto(plane.data) != plane.nbytes:
        raise damaged("its pixel data is cut short")
    elif encoding.syntax.big_endian:
        plane.byteswap(inplace=True)
    if spare := 16 - bits:
        # This clears the spare bits, or extends the sign over them.
        stored = plane if encoding.signed else plane.view(np.uint16)
        stored <<= spare
        stored >>= spare
    return plane
