"""One CT file, with its header read and its pixels still on disk."""

from dataclasses import dataclass

from pydicom.config import IGNORE
from pydicom.uid import UID

from lungmark.imaging.dicom.header import CT_CLASSES, Header
from lungmark.imaging.dicom.identity import (
    PatientInfo,
    SeriesInfo,
    StudyInfo,
    patient_of,
    series_of,
    study_of,
)
from lungmark.imaging.dicom.skipped import UnusableError, damaged
from lungmark.imaging.dicom.slices import Slice, slices_of
from lungmark.imaging.dicom.sources import Source


@dataclass(frozen=True)
class Instance:
    """A file that cannot be used has a `fault` and no slices. It stays with its series, which must say so."""

    source: Source
    sop_class: str
    sop_uid: str
    patient: PatientInfo
    study: StudyInfo
    series: SeriesInfo
    slices: tuple[Slice, ...]
    fault: str | None
    warnings: tuple[str, ...] = ()


def kind_of(header: Header) -> str | None:
    """What a DICOM object is, unless it is a cross-sectional CT image."""
    if header.sop_class in CT_CLASSES:
        return "CT localizer" if "LOCALIZER" in header.fields.code("ImageType") else None
    sop_class = UID(header.sop_class, validation_mode=IGNORE)
    return sop_class.name if sop_class.keyword else "Private or unknown DICOM object"


def instance_of(source: Source, header: Header) -> Instance:
    fields = header.fields
    for keyword in ("SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID"):
        if not fields.code(keyword):
            raise damaged(f"its header is cut short or has no {keyword}")
    try:
        slices, fault = slices_of(source, header), None
    except UnusableError as error:
        slices, fault = (), str(error)
    belonging = patient_of(fields), study_of(fields), series_of(fields)
    return Instance(source, header.sop_class, fields.code("SOPInstanceUID"), *belonging, slices, fault)
