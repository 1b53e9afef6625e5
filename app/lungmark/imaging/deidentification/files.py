"""De-identified copies of CT files."""

from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from pydicom import Dataset

from lungmark.imaging import dicom
from lungmark.imaging.deidentification.attributes import cleaned
from lungmark.imaging.deidentification.pseudonyms import Pseudonyms, stamp_of
from lungmark.imaging.dicom.datasets import data_set, header_of, with_plain_pixels
from lungmark.imaging.dicom.fields import Fields
from lungmark.imaging.dicom.header import known_header
from lungmark.imaging.dicom.instance import instance_of
from lungmark.imaging.dicom.skipped import UnusableError
from lungmark.imaging.phantom import is_synthetic
from lungmark.progress import Progress, unwatched

BURNT_IN = "It may carry burnt-in text or show a face, so it cannot be de-identified."

_METHODS = {
    "113100": "Basic Application Confidentiality Profile",
    "113107": "Retain Longitudinal Temporal Information Modified Dates Option",
}


def deidentified_copy(instance: dicom.Instance, pseudonyms: Pseudonyms, path: Path) -> dicom.Instance:
    """Its pixels are written afresh, since a codestream's comments and unused bits can hold anything.

    Raises:
        UnusableError: It is damaged, or its pixels may tell who it shows.
    """
    original = header_of(instance)
    if may_tell_in_pixels(known_header(instance.source.path).fields):
        raise UnusableError(BURNT_IN)
    clean = cleaned(original, pseudonyms)
    stand_ins = data_set(
        {
            "SpecificCharacterSet": "ISO_IR 192",
            "SOPClassUID": instance.sop_class,
            "PatientName": pseudonyms.name,
            "PatientID": pseudonyms.code,
            "PatientIdentityRemoved": "YES",
            "LongitudinalTemporalInformationModified": "MODIFIED",
            "DeidentificationMethod": stamp_of(pseudonyms.key),
            "DeidentificationMethodCodeSequence": [_code(*method) for method in _METHODS.items()],
        }
    )
    clean.update(stand_ins)
    if is_synthetic(instance.series.manufacturer, instance.series.model):
        clean.ManufacturerModelName = instance.series.model
    with_plain_pixels(clean, instance).save_as(path, enforce_file_format=True)
    return instance_of(dicom.Source(path, instance.source.name), known_header(path))


def deidentified_series(
    files: dicom.SeriesFiles, pseudonyms: Pseudonyms, scratch: Path, progress: Progress = unwatched
) -> tuple[dicom.SeriesFiles | None, list[dicom.Skipped]]:
    """The series, in which each file that was left out stays as a fault; or None, and why."""
    folder = Path(mkdtemp(dir=scratch))
    sound, faulty = [], []
    for done, instance in enumerate(files.instances):
        progress("De-identifying", done, len(files.instances))
        try:
            sound.append(deidentified_copy(instance, pseudonyms, folder / str(done)))
        except UnusableError as error:
            faulty.append(
                replace(instance, sop_uid=pseudonyms.uid(instance.sop_uid), slices=(), fault=str(error))
            )
    if not sound:
        return None, dicom.condensed(dicom.Skipped(each.source.name, str(each.fault)) for each in faulty)
    first = sound[0]
    return dicom.SeriesFiles(first.patient, first.study, first.series.series_uid, sound + faulty), []


def may_tell_in_pixels(fields: Fields) -> bool:
    """What a workstation derives may be a picture of its screen, unless it is a plain cross-section."""
    kind, burnt_in = fields.code("ImageType"), fields.code("BurnedInAnnotation")
    is_picture = "SCREEN" in kind or ("DERIVED" in kind and "AXIAL" not in kind and "VOLUME" not in kind)
    return "YES" in (burnt_in, fields.code("RecognizableVisualFeatures")) or (is_picture and burnt_in != "NO")


def _code(value: str, meaning: str) -> Dataset:
    return data_set({"CodeValue": value, "CodingSchemeDesignator": "DCM", "CodeMeaning": meaning})
