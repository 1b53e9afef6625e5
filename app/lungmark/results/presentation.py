"""A ring and a label for each nodule, as presentation states that a PACS lays over the CT."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import highdicom
import numpy as np
from highdicom import pr
from pydicom import Dataset

from lungmark.imaging import dicom
from lungmark.imaging.volume import LUNG_LEVEL_HU, LUNG_WIDTH_HU
from lungmark.results import wording
from lungmark.results.contents import Kind, Nodule, Results
from lungmark.results.footprints import Footprint
from lungmark.results.labelling import labels
from lungmark.results.pictures import ring_radius_mm
from lungmark.results.stand_ins import StandIns


def presentation_states(
    results: Results, shapes: Mapping[Nodule, list[Footprint]], stand_ins: StandIns
) -> Iterator[Dataset]:
    """One for each scan, and for each rescale in it, since a presentation state holds only one."""
    layer = pr.GraphicLayer("LUNGMARK", 1)
    groups: dict[object, dict[dicom.Slice, list[tuple[int, Nodule]]]] = defaultdict(lambda: defaultdict(list))
    for scan in results.scans:
        for number, nodule in results.numbered(scan):
            for each in shapes[nodule]:
                groups[scan, each.image.slope, each.image.intercept][each.image].append((number, nodule))

    for count, nodules_by_image in enumerate(groups.values(), 1):
        annotations = [
            pr.GraphicAnnotation(
                [stand_ins.of(image)],
                layer,
                graphic_objects=[_ring(image, nodule) for _, nodule in nodules],
                text_objects=[_text(results, image, *each) for each in nodules],
            )
            for image, nodules in nodules_by_image.items()
        ]
        yield pr.GrayscaleSoftcopyPresentationState(
            referenced_images=[stand_ins.of(image) for image in nodules_by_image],
            content_label="UNVERIFIED" if results.signer is None else "NODULES",
            content_description=wording.title(results, "marks"),
            graphic_annotations=annotations,
            graphic_layers=[layer],
            voi_lut_transformations=[pr.SoftcopyVOILUTTransformation(LUNG_LEVEL_HU, LUNG_WIDTH_HU)],
            presentation_lut_transformation=highdicom.PresentationLUTTransformation(
                presentation_lut_shape="IDENTITY"
            ),
            **labels(results, Kind.GSPS, count),
        )


def _ring(image: dicom.Slice, nodule: Nodule) -> pr.GraphicObject:
    return pr.GraphicObject("CIRCLE", np.array(_centre_and_rim(image, nodule)), "PIXEL")


def _text(results: Results, image: dicom.Slice, number: int, nodule: Nodule) -> pr.TextObject:
    text = f"{wording.label(results, number)}: {wording.size(nodule)}"
    return pr.TextObject(
        text, "PIXEL", anchor_point=_centre_and_rim(image, nodule)[1], anchor_point_visible=False
    )


def _centre_and_rim(image: dicom.Slice, nodule: Nodule) -> list[tuple[float, float]]:
    """As (column, row) from the top-left corner. The point on the rim lies towards the image's middle."""
    rows, columns = image.encoding.shape
    row, column = (image.to_pixel(nodule.sphere.centre_mm) + 0.5).clip(0, (rows, columns)).tolist()
    radius = min(ring_radius_mm(nodule) / min(image.spacing_mm), columns / 2)
    return [(column, row), (column + (radius if column < columns / 2 else -radius), row)]
