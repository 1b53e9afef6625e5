"""PS3.15 table E.1-1, at every depth. What the table does not name stays only if it cannot be prose."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

from dicomanonymizer.dicom_anonymization_databases import dicomfields_2026c as table
from pydicom import DataElement, Dataset
from pydicom.datadict import dictionary_has_tag
from pydicom.multival import MultiValue
from pydicom.tag import Tag

from lungmark.imaging.deidentification.pseudonyms import Pseudonyms


def _tags(*columns: list[tuple[int, ...]]) -> set[int]:
    # The entries with a mask are overlays and curves, whose repeating groups are dropped whole.
    return {Tag(*entry) for column in columns for entry in column if len(entry) == 2}


_REMOVED = _tags(table.X_TAGS)
_EMPTIED = _tags(table.Z_TAGS, table.X_Z_TAGS)
_REPLACED = _tags(table.D_TAGS, table.Z_D_TAGS, table.X_D_TAGS, table.X_Z_D_TAGS)
_OWN_UIDS = _tags(table.U_TAGS)

_NUMBER_VRS = {"AT", "FD", "FL", "SL", "SS", "SV", "UL", "US", "UV"}
_TEXT_VRS = {"AE", "CS", "LO", "LT", "PN", "SH", "ST", "UC", "UR", "UT"}
_DIGIT_VRS = {"DS", "IS", "TM"}
# Scanners write these, and nobody types them.
_KEPT_TEXT = {
    "CodeMeaning",
    "CodeValue",
    "CodingSchemeDesignator",
    "CodingSchemeVersion",
    "ConvolutionKernel",
    "FilterType",
    "Manufacturer",
    "ManufacturerModelName",
    "RescaleType",
    "SoftwareVersions",
    "StackID",
}
# A referrer may be "Primary Care", and these decide how a series is read.
_IMAGE_TYPES = {"original", "derived", "primary", "secondary", "axial", "volume"}
_DIGITS = re.compile(r"[-+\d.,:eE ]*")
_STANDARD_UID = re.compile(r"1\.2\.840\.10008[.\d]*")
_DATE = re.compile(r"(\d{4}\.?\d\d\.?\d\d)([-+\d.]*)")
_WORD = re.compile(r"[^\W_]{3,}")


def cleaned(original: Dataset, pseudonyms: Pseudonyms) -> Dataset:
    """A new data set, without pixels or other bytes, which shares some elements with the original."""
    identifiers = [
        each.value
        for each in _public(original)
        if each.VR == "PN" or each.keyword in ("PatientID", "AccessionNumber")
    ]
    return _Cleaner(pseudonyms, _words(identifiers) - _IMAGE_TYPES).data_set(original)


class _Cleaner:
    def __init__(self, pseudonyms: Pseudonyms, telling_words: set[str]) -> None:
        self._pseudonyms, self._telling_words = pseudonyms, telling_words

    def data_set(self, original: Dataset) -> Dataset:
        clean = Dataset()
        for element in _public(original):
            if element.tag not in _REMOVED and (kept := self._element(element)) is not None:
                clean.add(kept)
        return clean

    def _element(self, element: DataElement) -> DataElement | None:
        tag, vr, values = element.tag, element.VR, _values(element)
        is_named = tag in _EMPTIED or tag in _REPLACED
        new: Any = None
        if vr == "SQ":
            if tag in _REPLACED or element.keyword == "ReferencedStudySequence":
                return None
            new = [] if is_named else [self.data_set(item) for item in element.value]
        elif vr == "UI":
            new = [self._uid(tag, uid) for uid in values]
        elif vr in ("DA", "DT"):
            new = None if element.keyword == "PatientBirthDate" else [self._shifted(day) for day in values]
        elif vr in _DIGIT_VRS:
            if (vr == "TM" or not is_named) and all(map(_DIGITS.fullmatch, values)):
                return element
        elif vr in _NUMBER_VRS:
            if not is_named:
                return element
        elif vr not in _TEXT_VRS:
            return None
        elif tag in _REPLACED:
            new = "REMOVED" if values and vr != "PN" else None
        elif not is_named and (vr == "CS" or element.keyword in _KEPT_TEXT):
            new = values if self._telling_words.isdisjoint(_words(values)) else None
        return DataElement(tag, vr, new)

    def _uid(self, tag: int, uid: str) -> str:
        return uid if tag not in _OWN_UIDS and _STANDARD_UID.fullmatch(uid) else self._pseudonyms.uid(uid)

    def _shifted(self, moment: str) -> str:
        with suppress(ValueError, OverflowError):
            if found := _DATE.fullmatch(moment):
                day = date.fromisoformat(found[1].replace(".", "")) + self._pseudonyms.shift
                return day.isoformat().replace("-", "") + found[2]
        return ""


def _public(dataset: Dataset) -> list[DataElement]:
    """Those that the standard defines once, and whose values can be parsed."""
    elements = []
    for tag in sorted(dataset.keys()):
        if tag.group > 2 and dictionary_has_tag(tag):
            with suppress(Exception):  # pydicom raises many kinds for a malformed value.
                elements.append(dataset[tag])
    return elements


def _values(element: DataElement) -> list[str]:
    if element.is_empty or element.VR in ("SQ", "OB", "OW", "UN"):
        return []
    return list(map(str, element.value if isinstance(element.value, MultiValue) else [element.value]))


def _words(values: list[Any]) -> set[str]:
    return {word for value in values for word in _WORD.findall(str(value).casefold())}
