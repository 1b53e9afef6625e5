"""Results as DICOM objects."""

from collections.abc import Collection, Iterator
from itertools import count

import numpy as np
from highdicom import sc
from pydicom import Dataset, uid

from lungmark.imaging.dicom.datasets import data_set
from lungmark.imaging.dicom.quiet import silence_pydicom
from lungmark.results import pictures
from lungmark.results.contents import Kind, Results
from lungmark.results.document import encapsulated
from lungmark.results.footprints import footprints, key_image
from lungmark.results.labelling import labels
from lungmark.results.presentation import presentation_states
from lungmark.results.segmentation import layers, segmentation
from lungmark.results.stand_ins import StandIns
from lungmark.results.structured_report import report

_MOST_KEY_IMAGES = 50
_DATED = ("InstanceCreation", "Content", "PresentationCreation")


def objects_of(results: Results, kinds: Collection[Kind] = tuple(Kind)) -> Iterator[tuple[str, Dataset]]:
    """Each with a name for its file. The same results always give the same bytes."""
    silence_pydicom()
    stand_ins = StandIns(results)
    for name, built in _built(results, kinds, stand_ins):
        stand_ins.resolve(built)
        built.SeriesDate, built.SeriesTime = day, time = (
            f"{results.made_at:%Y%m%d}",
            f"{results.made_at:%H%M%S}",
        )
        for prefix in _DATED:
            if f"{prefix}Date" in built:
                built.update(data_set({f"{prefix}Date": day, f"{prefix}Time": time}))
        if built.Modality not in ("SR", "DOC"):
            built.BodyPartExamined = "CHEST"
        built.pop("ContributingEquipmentSequence", None)
        built.SpecificCharacterSet = "ISO_IR 192"
        yield f"{name}.dcm", built


def _built(results: Results, kinds: Collection[Kind], stand_ins: StandIns) -> Iterator[tuple[str, Dataset]]:
    shapes = {each: footprints(each, scan.series.images) for scan in results.scans for each in scan.nodules}
    # A report without measurements reads as "no nodules", so only the summary page can say "not analysed".
    is_unanalysed = [scan.not_analysed is not None for scan in results.scans]
    if Kind.KEY_IMAGES in kinds or any(is_unanalysed):
        yield from _captures(results, stand_ins)
    if Kind.SR in kinds and not all(is_unanalysed):
        yield "report", report(results, shapes, stand_ins)
    if results.pdf:
        yield "report-pdf", encapsulated(results, results.pdf, stand_ins)
    if Kind.SEG in kinds:
        groups = [(scan, group) for scan in results.scans for group in layers(results.numbered(scan), shapes)]
        for number, (scan, group) in enumerate(groups, 1):
            yield f"segmentation-{number}", segmentation(results, scan, number, group, shapes, stand_ins)
    if Kind.GSPS in kinds:
        for number, state in enumerate(presentation_states(results, shapes, stand_ins), 1):
            yield f"presentation-state-{number}", state


def _captures(results: Results, stand_ins: StandIns) -> Iterator[tuple[str, Dataset]]:
    def pages() -> Iterator[tuple[str, object]]:
        for number, page in enumerate(pictures.summary_pages(results), 1):
            yield f"summary-{number}", page
        shown = count(1)
        for scan in results.scans:
            for number, nodule in results.numbered(scan):
                if next(shown) <= _MOST_KEY_IMAGES and key_image(nodule, scan.series.images):
                    yield f"key-image-{number}", pictures.key_picture(results, scan, number, nodule)

    for rank, (name, page) in enumerate(pages(), 1):
        capture = sc.SCImage.from_ref_dataset(
            stand_ins.of(results.scans[0].series.images[0]),
            pixel_array=np.asarray(page),
            photometric_interpretation="RGB",
            bits_allocated=8,
            coordinate_system="PATIENT",
            patient_orientation=("L", "P"),
            transfer_syntax_uid=uid.ExplicitVRLittleEndian,
            **labels(results, Kind.KEY_IMAGES, rank),
        )
        del capture.DateOfSecondaryCapture, capture.TimeOfSecondaryCapture
        yield name, capture
