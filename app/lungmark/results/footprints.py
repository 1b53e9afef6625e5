"""Where a nodule lies on the images as the scanner wrote them, however they are turned or tilted."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from lungmark.imaging import dicom
from lungmark.imaging.morphology import Mask
from lungmark.results.contents import Nodule

_FINER = 4


@dataclass(frozen=True, eq=False)
class Footprint:
    """`mask` covers the rows and columns of `box` in one image."""

    image: dicom.Slice
    box: tuple[slice, slice]
    mask: Mask

    def pixels(self) -> NDArray[np.intp]:
        """As indices into the flattened image."""
        corner = [[side.start] for side in self.box]
        rows, columns = np.add(np.nonzero(self.mask), corner)
        return np.asarray(rows * self.image.encoding.shape[1] + columns)

    def contours(self) -> list[NDArray[np.float64]]:
        """Closed, as (column, row) from the image's top-left corner."""
        # Traced on a finer grid, a contour follows the pixels' edges instead of their centres.
        fine = self.mask.astype(np.uint8).repeat(_FINER, 0).repeat(_FINER, 1)
        found, _ = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        corner = self.box[1].start, self.box[0].start
        return [(np.vstack([points[:, 0], points[0]]) + 0.5) / _FINER + corner for points in found]


def footprints(nodule: Nodule, images: Sequence[dicom.Slice]) -> list[Footprint]:
    """A nodule that falls between thick slices is shown on the nearest, and one in a gap on none."""
    centre_mm = nodule.sphere.centre_mm
    reach_mm = nodule.sphere.diameter_mm / 2
    if nodule.outline:
        corners_mm, voxel_mm = nodule.outline.corners_mm, max(nodule.outline.geometry.spacing_mm)
        reach_mm = float(np.linalg.norm(np.abs(corners_mm - centre_mm).max(axis=0))) + voxel_mm
    found = []
    for image in images:
        if abs(image.height_of(centre_mm)) <= reach_mm:
            found.append(_section(nodule, image, reach_mm, 0))
    if not any(each.mask.any() for each in found) and (nearest := key_image(nodule, images)):
        found = [_section(nodule, nearest, reach_mm, nearest.height_of(centre_mm))]
        if not found[0].mask.any():
            found[0].mask[tuple(np.array(found[0].mask.shape) // 2)] = True
    return [each for each in found if each.mask.any()]


def overlap(some: Sequence[Footprint], others: Sequence[Footprint]) -> bool:
    by_image = {each.image: each for each in others}
    return any(
        np.isin(each.pixels(), by_image[each.image].pixels()).any() for each in some if each.image in by_image
    )


def key_image(nodule: Nodule, images: Sequence[dicom.Slice]) -> dicom.Slice | None:
    """The one through its centre, if there is any."""
    centre_mm = nodule.sphere.centre_mm
    nearest = min(images, key=lambda image: abs(image.height_of(centre_mm)))
    is_near = abs(nearest.height_of(centre_mm)) <= max(step_mm(images), nodule.sphere.diameter_mm / 2)
    pixel = nearest.to_pixel(centre_mm)
    return nearest if is_near and (pixel > -1).all() and (pixel < nearest.encoding.shape).all() else None


def step_mm(images: Sequence[dicom.Slice]) -> float:
    heights_mm = [images[0].height_of(image.position_mm) for image in images]
    return round(float(np.median(np.abs(np.diff(heights_mm)))), 6)


def _section(nodule: Nodule, image: dicom.Slice, reach_mm: float, lift_mm: float) -> Footprint:
    centre, reach = image.to_pixel(nodule.sphere.centre_mm), reach_mm / np.array(image.spacing_mm)
    last = np.subtract(image.encoding.shape, 1)
    (top, left), (bottom, right) = (
        np.rint([centre - reach, centre + reach]).clip(0, last).astype(int).tolist()
    )
    box = slice(top, bottom + 1), slice(left, right + 1)
    points_mm = image.to_patient(np.moveaxis(np.mgrid[box], 0, -1)) + lift_mm * image.normal
    if nodule.outline:
        return Footprint(image, box, nodule.outline.holds(points_mm))
    distances_mm = np.linalg.norm(points_mm - nodule.sphere.centre_mm, axis=-1)
    return Footprint(image, box, distances_mm < nodule.sphere.diameter_mm / 2)
