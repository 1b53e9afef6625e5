"""One synthetic patient, with nodules of chosen sizes at fixed places of the chest."""

import functools
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from lungmark.imaging.phantom import Nodule, make_phantom, write_dicom
from lungmark.imaging.phantom.nodules import place_nodules
from lungmark.imaging.volume import Volume

SEED = 5


@functools.cache
def phantom_with(diameters_mm, table_mm=0):
    """A diameter of 0 leaves that nodule out. Returns the phantom, and the places of all."""
    places = []

    def sized(chest, count, random):
        free = [each for number, each in enumerate(place_nodules(chest, 5, random)) if number != 1]
        places.extend(free)
        return [Nodule(each.centre_mm, mm) for each, mm in zip(free, diameters_mm, strict=False) if mm]

    with patch("lungmark.imaging.phantom.scan.place_nodules", sized):
        phantom = make_phantom(SEED, matrix=256, slices=90)
    geometry, move_mm = phantom.volume.geometry, np.array([0, table_mm / 4, table_mm])
    middle_mm = geometry.to_patient(np.subtract(geometry.shape, 1) / 2)
    moved = replace(geometry, origin_mm=tuple((geometry.origin_mm + move_mm).tolist()))
    points_mm = [(each.centre_mm + middle_mm + move_mm).round(1).tolist() for each in places]
    return replace(phantom, volume=Volume(phantom.volume.hu, moved)), points_mm


def exam_files(folder, date, diameters_mm, table_mm=0, **attributes):
    phantom, points_mm = phantom_with(diameters_mm, table_mm)
    uids = {
        name: f"2.25.{date}.{number}"
        for number, name in enumerate(("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"))
    }
    return write_dicom(phantom, folder / date, StudyDate=date, **uids | attributes), points_mm
