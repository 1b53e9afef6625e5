"""Telling aerated lung from all the other air in a scan: the room, the table, the airway and the bowel."""

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from lungmark.imaging.morphology import Mask, convex_hull, dilated, eroded, grown_within, regions

AERATED_BELOW_HU = -400
# Away from its edges, lung is air with some tissue in it. Gas is darker.
GAS_BELOW_HU = -930
TISSUE_SHARE = 0.3
VESSEL_CONTRAST_HU = 60
VESSEL_SHARE = 0.06
# Table tops, clothes and cables are thinner than twice this.
BODY_RADIUS_MM = 4.0
# A mattress is as dense as lung, but less than this share of it lies in the hull of the body.
CUT_LUNG_SHARE = 0.15
# The airway is too narrow for its middle to reach the value of gas.
AIRWAY_BELOW_HU = -900
AIRWAY_AREA_MM2 = 900.0
AIRWAY_LENGTH_MM = 30.0
# The sharp edges of a lung peel off whole, and are followed back this far.
RECESS_MM = 16.0
SMALLEST_PIECE_MM3 = 5_000.0
LARGE_PIECE_MM3 = 200_000.0


def find_lung_air(hu: NDArray[np.int16], slice_mm: float, pixel_mm: float) -> Mask:
    """The aerated voxels of the lungs, in a volume (z, y, x) whose pixels are square and about 2 mm."""
    air = _air_in_body(hu, pixel_mm)
    # Thin walls blur away and join lung to trachea and bowel. Peeling off one pixel parts them again.
    cores = np.stack([eroded(image, 1.5) for image in air])
    airway = _airway(cores, hu, slice_mm, pixel_mm)
    lungs = _lung_pieces(cores & ~airway, hu, slice_mm * pixel_mm**2)
    for index, image in enumerate(lungs):
        allowed = air[index] & ~dilated(airway[index], 2.5)
        lungs[index] = grown_within(image, allowed, steps=round(RECESS_MM / pixel_mm))
    return lungs


def _air_in_body(hu: NDArray[np.int16], pixel_mm: float) -> Mask:
    """All air but the room's and the table's. Going slice by slice keeps the mouth from letting them in."""
    radius = BODY_RADIUS_MM / pixel_mm
    solid = np.stack([eroded(image >= AERATED_BELOW_HU, radius) for image in hu])
    objects, _ = scipy.ndimage.label(solid)
    sizes = np.bincount(objects[solid], minlength=1)
    solid[solid] = (sizes > sizes.max() / 10)[objects[solid]]

    air = (hu < AERATED_BELOW_HU) & ~_padding(hu)
    for index, body in enumerate(solid):
        air[index] = _without_room(air[index], convex_hull(dilated(body, radius)), hu[index])
    return air


def _padding(hu: NDArray[np.int16]) -> Mask:
    """The corners (y, x) that lie outside a round field of view, where every slice has one value."""
    corners = ([0, 0, -1, -1], [0, -1, 0, -1])
    labels, _ = regions((hu == hu[0, 0, 0]).all(axis=0))
    return dilated(np.isin(labels, labels[corners]) & (labels > 0), 1.5)


def _without_room(air: Mask, hull: Mask, hu: NDArray[np.int16]) -> Mask:
    """The regions of one slice's air that lie mostly in the body's convex hull, or partly if like lung.

    Reaching the edge does not mark the room, since a lung that the field of view cuts does so too. A field
    set on the heart leaves so little chest wall that even the hull misses most of the lungs.
    """
    labels, areas = regions(air)

    def pixels(where: Mask) -> NDArray[np.intp]:
        return np.bincount(labels[where], minlength=len(areas))

    deep = eroded(air, 2.5)
    holds_tissue = pixels(deep & (hu > GAS_BELOW_HU)) > TISSUE_SHARE * pixels(deep)
    kept: Mask = (pixels(air & hull) > np.where(holds_tissue, CUT_LUNG_SHARE, 0.5) * areas).take(labels)
    return kept


def _airway(cores: Mask, hu: NDArray[np.int16], slice_mm: float, pixel_mm: float) -> Mask:
    """Tubes of gas that stay narrow over many slices: the trachea and the main bronchi."""
    narrow = np.empty_like(cores)
    for index, image in enumerate(cores):
        labels, areas = regions(image)
        gas_areas = np.bincount(labels[image & (hu[index] < AIRWAY_BELOW_HU)], minlength=len(areas))
        narrow[index] = ((areas * pixel_mm**2 < AIRWAY_AREA_MM2) & (gas_areas > areas / 2)).take(labels)
    tubes, _ = scipy.ndimage.label(narrow)
    lengths_mm = [0.0] + [(z.stop - z.start) * slice_mm for z, _, _ in scipy.ndimage.find_objects(tubes)]
    narrow[narrow] = (np.array(lengths_mm) >= AIRWAY_LENGTH_MM)[tubes[narrow]]
    return narrow


def _lung_pieces(cores: Mask, hu: NDArray[np.int16], voxel_mm3: float) -> Mask:
    """The connected pieces of `cores` that are lung and not gas."""
    pieces, count = scipy.ndimage.label(cores)
    deep = np.stack([eroded(image, 1.5) for image in cores])
    square = np.ones((3, 3), dtype=np.uint8)
    specks = np.stack(
        [cv2.morphologyEx(image, cv2.MORPH_TOPHAT, square) > VESSEL_CONTRAST_HU for image in hu]
    )

    def voxels(where: Mask) -> NDArray[np.intp]:
        return np.bincount(pieces[where], minlength=count + 1)

    volumes_mm3, deep_voxels = voxels(cores) * voxel_mm3, voxels(deep)
    is_large = volumes_mm3 > LARGE_PIECE_MM3
    holds_tissue = voxels(deep & (hu > GAS_BELOW_HU)) > TISSUE_SHARE * deep_voxels
    # Emphysema can be as dark as gas, but vessels still run through it.
    holds_vessels = voxels(deep & specks) > VESSEL_SHARE * deep_voxels
    is_lung = (volumes_mm3 > SMALLEST_PIECE_MM3) & (holds_tissue | (is_large & holds_vessels))

    # Sinuses and stool can pass for a small piece of lung, which is therefore only believed beside a large
    # one or where the scan ends.
    is_cut = np.isin(np.arange(count + 1), pieces[[0, -1]])
    lungs = np.zeros_like(cores)
    if (is_lung & (is_large | is_cut)).any():
        lungs[cores] = is_lung[pieces[cores]]
    return lungs
