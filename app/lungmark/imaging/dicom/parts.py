"""Going through a local collection that may be far larger than one import."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from lungmark.imaging.dicom.limits import TooLarge
from lungmark.imaging.dicom.research import VolumeFile, converted_file, volume_files
from lungmark.imaging.dicom.scanning import SeriesFiles, scan
from lungmark.imaging.dicom.skipped import Skipped
from lungmark.imaging.dicom.sources import sources_in
from lungmark.progress import Progress


def each_series(
    paths: Sequence[Path], skipped: list[Skipped], stage: str, progress: Progress
) -> Iterator[SeriesFiles]:
    """Each can be loaded until the next is asked for. Input past the limits is taken folder by folder.

    Raises:
        TooLarge: The files of a single folder are past the limits.
    """
    volumes, others = volume_files(sources_in(paths))
    with TemporaryDirectory() as scratch:
        try:
            found, refused = scan(others, Path(scratch), progress)
        except TooLarge:
            entries = sorted(paths[0].iterdir()) if len(paths) == 1 and paths[0].is_dir() else paths
            if not any(entry.is_dir() for entry in entries):
                raise
        else:
            skipped += refused
            for done, files in enumerate(chain(found, _one_by_one(volumes, skipped))):
                progress(stage, done, len(found) + len(volumes))
                yield files
            return
    loose = [entry for entry in entries if not entry.is_dir()]
    for part in filter(None, [loose, *([entry] for entry in entries if entry.is_dir())]):
        yield from each_series(part, skipped, stage, progress)


def _one_by_one(volumes: Sequence[VolumeFile], skipped: list[Skipped]) -> Iterator[SeriesFiles]:
    for volume in volumes:
        with TemporaryDirectory() as scratch:
            yield from scan(converted_file(volume, Path(scratch), skipped), Path(scratch))[0]
