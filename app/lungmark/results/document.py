"""The report's PDF, wrapped as DICOM."""

import highdicom
from pydicom import Dataset, uid

from lungmark.imaging.dicom.datasets import data_set
from lungmark.results import wording
from lungmark.results.contents import Kind, Results
from lungmark.results.labelling import labels
from lungmark.results.stand_ins import StandIns


def encapsulated(results: Results, pdf: bytes, stand_ins: StandIns) -> Dataset:
    source = stand_ins.of(results.scans[0].series.images[0])
    document = highdicom.SOPClass(
        study_instance_uid=source.StudyInstanceUID,
        sop_class_uid=uid.EncapsulatedPDFStorage,
        modality="DOC",
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **labels(results, Kind.PDF, 1),
    )
    document.copy_patient_and_study_information(source)
    own = {
        "ConversionType": "WSD",
        "AcquisitionDateTime": "",
        "BurnedInAnnotation": "YES",
        "DocumentTitle": wording.title(results, "report"),
        "ConceptNameCodeSequence": [],
        "VerificationFlag": "VERIFIED",
        "MIMETypeOfEncapsulatedDocument": "application/pdf",
        "EncapsulatedDocumentLength": len(pdf),
        "EncapsulatedDocument": pdf + bytes(len(pdf) % 2),
    }
    document.update(data_set(own))
    return document
