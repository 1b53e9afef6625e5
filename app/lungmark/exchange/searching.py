"""Asking a PACS which CT studies and series it has."""

import re

from pydicom import Dataset

from lungmark.exchange.schemas import FoundPatient, FoundStudy, Search
from lungmark.imaging.dicom.datasets import fields_of
from lungmark.imaging.dicom.identity import patient_of, study_of
from lungmark.pacs.nodes import Node
from lungmark.problems import Invalid

MOST_STUDIES = 200
_MOST_SERIES = 1000
_ABOUT_A_STUDY = (
    "IssuerOfPatientID",
    "PatientBirthDate",
    "PatientSex",
    "StudyInstanceUID",
    "StudyTime",
    "StudyDescription",
    "NumberOfStudyRelatedInstances",
)


def find_studies(node: Node, search: Search) -> tuple[list[FoundStudy], bool]:
    """Newest first, and whether the PACS has more."""
    name = "".join(f"{word}*" for word in re.findall(r"[^\s^,*?\\]+", search.name))
    if not (name or search.patient_id or search.accession or search.since or search.until):
        raise Invalid("Give a name, a patient id, an accession number or a date to search for.")
    days = [day.isoformat().replace("-", "") if day else "" for day in (search.since, search.until)]
    keys = dict.fromkeys(_ABOUT_A_STUDY, "") | {
        "PatientName": name,
        "PatientID": _literal(search.patient_id),
        "AccessionNumber": _literal(search.accession),
        "StudyDate": "-".join(days) if any(days) else "",
        "ModalitiesInStudy": "CT",
    }
    matches = node.find("STUDY", keys, MOST_STUDIES + 1)
    found = [
        study
        for study in map(_study, matches[:MOST_STUDIES])
        if search.patient_id.casefold() in ("", study.patient.patient_id.casefold())
        and search.accession.casefold() in ("", study.accession.casefold())
    ]
    found.sort(key=lambda study: study.acquired_at.isoformat() if study.acquired_at else "", reverse=True)
    return found, len(matches) > MOST_STUDIES


def ct_series(node: Node, study_uid: str) -> dict[str, str]:
    """By UID, what each says of itself."""
    about = ("SeriesDescription", "BodyPartExamined")
    keys = {
        "StudyInstanceUID": study_uid,
        "SeriesInstanceUID": "",
        "Modality": "CT",
        **dict.fromkeys(about, ""),
    }
    return {
        fields.code("SeriesInstanceUID"): " ".join(map(fields.text, about)).strip()
        for fields in map(fields_of, node.find("SERIES", keys, _MOST_SERIES))
        if fields.code("Modality") in ("", "CT") and fields.code("SeriesInstanceUID")
    }


def _literal(text: str) -> str:
    """DICOM cannot escape its wildcards, so each stands for one character, and the matches are sifted."""
    return re.sub(r"[*\\,]", "?", text)


def _study(match: Dataset) -> FoundStudy:
    fields = fields_of(match)
    return FoundStudy(
        patient=FoundPatient.model_validate(patient_of(fields)),
        images=fields.integer("NumberOfStudyRelatedInstances"),
        **vars(study_of(fields)),
    )
