"""Scans to measure on."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pydicom

from lungmark.imaging import dicom


def files_of(scan):
    return sorted(scan.glob("*.dcm"))


def from_the_feet(scan):
    """Its files, in the order of their slices."""

    def height(path):
        return pydicom.dcmread(path, specific_tags=["ImagePositionPatient"]).ImagePositionPatient[2]

    return sorted(files_of(scan), key=height)


def series_in(folder):
    with TemporaryDirectory() as scratch:
        for files in dicom.scan(dicom.sources_in([folder]), Path(scratch))[0]:
            yield from dicom.load(files)[0]


def stretched(scan, slices, folder, **attributes):
    """A new study, with the scan's slices repeated or thinned out over the same extent in the patient."""
    images = list(map(pydicom.dcmread, from_the_feet(scan)))
    folder.mkdir()
    (x, y, low), high = images[0].ImagePositionPatient, images[-1].ImagePositionPatient[2]
    study, series = pydicom.uid.generate_uid(), pydicom.uid.generate_uid()
    for image in images:
        image.update({"StudyInstanceUID": study, "SeriesInstanceUID": series} | attributes)
    for number, z in enumerate(np.linspace(low, high, slices)):
        image = images[number * len(images) // slices]
        image.SOPInstanceUID = image.file_meta.MediaStorageSOPInstanceUID = f"2.25.{number}"
        image.InstanceNumber, image.ImagePositionPatient = number, [x, y, round(z, 4)]
        image.save_as(folder / f"{number}.dcm")
    return folder
