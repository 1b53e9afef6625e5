"""Where the public CT lies, for the tests that need it."""

import csv
import functools
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from lungmark.imaging import dicom

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

needs_real_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data in ../shared/data is absent")


@functools.cache
def real_volume(patient):
    with TemporaryDirectory() as scratch:
        (files,), _ = dicom.scan(dicom.sources_in([DATA / "ct" / patient]), Path(scratch))
        (series,), _ = dicom.load(files)
    series.volume.hu.flags.writeable = False
    return series.volume


def known_nodules(series_uid):
    """LUNA16's nodules in a series, as (centre, diameter) in millimetres."""
    with (DATA / "luna16_tables" / "annotations.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["seriesuid"] == series_uid]
    return [(tuple(float(row[f"coord{axis}"]) for axis in "XYZ"), float(row["diameter_mm"])) for row in rows]
