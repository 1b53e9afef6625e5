"""Clean, single-frame headers that stand in for the CT while highdicom builds on it.

Real headers lack attributes that highdicom demands or hold values that it refuses, and it takes multi-frame
images only one to a series.
"""

import re

from pydicom import Dataset, uid
from pydicom.valuerep import format_number_as_ds

from lungmark.imaging import dicom
from lungmark.imaging.dicom.datasets import data_set, decimals
from lungmark.imaging.dicom.header import known_header
from lungmark.results.contents import Results, derived_uid

# These list whole instances, and take no frame numbers.
_INVENTORIES = ("CurrentRequestedProcedureEvidenceSequence", "ReferencedInstanceSequence")


class StandIns:
    def __init__(self, results: Results) -> None:
        self._shared = _patient_and_study(results)
        self._instances = {
            image: instance
            for scan in results.scans
            for instance in scan.series.instances
            for image in instance.slices
        }
        # A scan's slices differ a little, and highdicom allows none of that.
        self._firsts = {
            image: scan.series.images[0] for scan in results.scans for image in scan.series.images
        }
        self._images: dict[str, dicom.Slice] = {}

    def of(self, image: dicom.Slice) -> Dataset:
        series_uid, first = self._instances[image].series.series_uid, self._firsts[image]
        header = data_set(
            self._shared
            | {
                "SOPClassUID": uid.CTImageStorage,
                "SOPInstanceUID": derived_uid(image.sop_uid, image.frame),
                "SeriesInstanceUID": series_uid,
                "FrameOfReferenceUID": first.frame_of_reference or derived_uid(series_uid),
                "PositionReferenceIndicator": "",
                "Modality": "CT",
                "ImagePositionPatient": decimals(image.position_mm),
                "ImageOrientationPatient": decimals(first.orientation),
                "PixelSpacing": decimals(first.spacing_mm),
                "SliceThickness": None,
                "Rows": image.encoding.shape[0],
                "Columns": image.encoding.shape[1],
                "SamplesPerPixel": 1,
                "PhotometricInterpretation": "MONOCHROME2",
                "RescaleSlope": format_number_as_ds(image.slope),
                "RescaleIntercept": format_number_as_ds(image.intercept),
                "RescaleType": "HU",
            }
        )
        self._images[header.SOPInstanceUID] = image
        return header

    def resolve(self, built: Dataset, *, in_inventory: bool = False) -> None:
        """Point each reference to a stand-in at the true instance and frame."""
        if image := self._images.get(built.get("ReferencedSOPInstanceUID", "")):
            built.ReferencedSOPClassUID = self._instances[image].sop_class
            built.ReferencedSOPInstanceUID = image.sop_uid
            if image.frame and not in_inventory:
                built.ReferencedFrameNumber = image.frame
        for element in built:
            if element.VR == "SQ":
                is_inventory = in_inventory or element.keyword in _INVENTORIES
                for item in element.value:
                    self.resolve(item, in_inventory=is_inventory)
                if is_inventory and all("ReferencedSOPInstanceUID" in item for item in element.value):
                    element.value = [
                        *{item.ReferencedSOPInstanceUID: item for item in element.value}.values()
                    ]


def _patient_and_study(results: Results) -> dict[str, object]:
    first, patient = results.scans[0].series.instances[0], results.patient
    header, study = known_header(first.source.path), first.study
    time = header.fields.code("StudyTime").replace(":", "")
    stated = {"IssuerOfPatientID": patient.issuer, "StudyDescription": study.description}
    if header.fields.code("PatientIdentityRemoved") == "YES":
        method = header.fields.text("DeidentificationMethod") or "As the CT"
        stated |= {"PatientIdentityRemoved": "YES", "DeidentificationMethod": method}
    attributes = {keyword: text for keyword, text in stated.items() if text} | {
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientName": patient.name,
        "PatientID": patient.patient_id,
        "PatientBirthDate": patient.birth_date.isoformat().replace("-", "") if patient.birth_date else "",
        "PatientSex": patient.sex if patient.sex in ("F", "M", "O") else "",
        "StudyInstanceUID": study.study_uid,
        "StudyDate": study.acquired_at.date().isoformat().replace("-", "") if study.acquired_at else "",
        "StudyTime": time if re.fullmatch(r"([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?", time) else "",
        "StudyID": header.fields.text("StudyID"),
        "AccessionNumber": study.accession,
        "ReferringPhysicianName": header.fields.text("ReferringPhysicianName"),
    }
    # Each of these holds one value, and a backslash would start a second.
    return {keyword: text.partition("\\")[0] for keyword, text in attributes.items()}
