"""The outlines as a binary segmentation, on the CT's own pixels."""

from collections.abc import Mapping
from importlib.metadata import version

import highdicom
import numpy as np
from highdicom import seg
from pydicom import Dataset
from pydicom.sr.codedict import codes

from lungmark.results import wording
from lungmark.results.contents import Kind, Nodule, Results, Scan
from lungmark.results.footprints import Footprint, overlap, step_mm
from lungmark.results.labelling import MAKER, labels
from lungmark.results.stand_ins import StandIns
from lungmark.results.structured_report import ABNORMAL_STRUCTURE, LUNG, NODULE

Numbered = list[tuple[int, Nodule]]


def layers(numbered: Numbered, shapes: Mapping[Nodule, list[Footprint]]) -> list[Numbered]:
    """Those that are on some image, in groups within which none overlap, so that each keeps its pixels."""
    groups: list[Numbered] = []
    for number, nodule in (each for each in numbered if shapes[each[1]]):
        for group in groups:
            if not any(overlap(shapes[nodule], shapes[other]) for _, other in group):
                group.append((number, nodule))
                break
        else:
            groups.append([(number, nodule)])
    return groups


def segmentation(
    results: Results,
    scan: Scan,
    number: int,
    shown: Numbered,
    shapes: Mapping[Nodule, list[Footprint]],
    stand_ins: StandIns,
) -> Dataset:
    touched = {each.image for _, nodule in shown for each in shapes[nodule]}
    rank = {image: rank for rank, image in enumerate(filter(touched.__contains__, scan.series.images))}
    first = scan.series.images[0]
    segments = np.zeros((len(rank), *first.encoding.shape), np.uint16)
    for segment, (_, nodule) in enumerate(shown, 1):
        for each in shapes[nodule]:
            segments[rank[each.image]][each.box][each.mask] = segment

    built = seg.Segmentation(
        source_images=[stand_ins.of(image) for image in rank],
        pixel_array=segments,
        segmentation_type="BINARY",
        segment_descriptions=[_description(results, segment, *each) for segment, each in enumerate(shown, 1)],
        content_label="UNVERIFIED" if results.signer is None else "NODULES",
        content_description=wording.title(results, "outlines"),
        **labels(results, Kind.SEG, number),
    )
    # Only the slices with a nodule are in it, and their distances would not tell the step.
    step = step_mm(scan.series.images)
    measures = highdicom.PixelMeasuresSequence(first.spacing_mm, step, step)
    built.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence = measures
    for item in (*built.DimensionOrganizationSequence, *built.DimensionIndexSequence):
        item.DimensionOrganizationUID = results.uid("dimensions", number)
    return built


def _description(results: Results, segment: int, number: int, nodule: Nodule) -> seg.SegmentDescription:
    algorithm = highdicom.AlgorithmIdentificationSequence(
        MAKER, codes.DCM.ArtificialIntelligence, version("lungmark")
    )
    how = "AUTOMATIC" if results.signer is None else "SEMIAUTOMATIC" if nodule.outline else "MANUAL"
    return seg.SegmentDescription(
        segment_number=segment,
        segment_label=wording.label(results, number),
        segmented_property_category=ABNORMAL_STRUCTURE,
        segmented_property_type=NODULE,
        algorithm_type=how,
        algorithm_identification=None if how == "MANUAL" else algorithm,
        tracking_uid=results.tracking_uid(nodule),
        tracking_id=wording.label(results, number),
        anatomic_regions=[LUNG],
    )
