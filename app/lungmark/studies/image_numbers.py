"""The number by which a PACS shows the image through a point."""

import json

import numpy as np

from lungmark.core.blobs import Blobs
from lungmark.core.site import Site
from lungmark.imaging import dicom
from lungmark.imaging.sphere import Point
from lungmark.studies import originals
from lungmark.studies.tables import Series


def store_image_numbers(blobs: Blobs, folder: str, loaded: dicom.LoadedSeries) -> None:
    normal = loaded.images[0].normal
    heights_mm = (np.array([image.position_mm for image in loaded.images]) @ normal).round(3).tolist()
    stack = {
        "normal": normal.tolist(),
        "heights_mm": heights_mm,
        "numbers": [image.instance_number for image in loaded.images],
    }
    blobs.put(_key(folder), json.dumps(stack).encode())


def image_number(site: Site, series: Series, point_mm: Point) -> int | None:
    """That of the frame, in a multi-frame file."""
    if not site.blobs.has(_key(series.folder)):
        if series.pixels_dropped_at:
            return None
        with site.scratch() as scratch:
            volumes, _ = dicom.load(originals.files_of(site, series, scratch))
        store_image_numbers(site.blobs, series.folder, originals.volume_of(series, volumes, [point_mm]))
    stack = json.loads(site.blobs.get(_key(series.folder)))
    number: int | None = stack["numbers"][
        np.abs(np.subtract(stack["heights_mm"], np.dot(stack["normal"], point_mm))).argmin()
    ]
    return number


def _key(folder: str) -> str:
    return f"{folder}/image-numbers.json"
