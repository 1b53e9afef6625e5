"""Header values read from their raw bytes.

pydicom's own conversion validates and wraps each value, which takes longer than decoding the image.
"""

from collections.abc import Iterable
from functools import cached_property

from pydicom.charset import convert_encodings, decode_bytes
from pydicom.datadict import keyword_dict
from pydicom.valuerep import PN_DELIMS, TEXT_VR_DELIMS

from lungmark.imaging.dicom.elements import Coding, elements
from lungmark.imaging.dicom.skipped import damaged

_DELIMITERS = TEXT_VR_DELIMS | PN_DELIMS | {ord("=")}
# What is looked up by must fit in a database's index.
_LONGEST_NAME_BYTES = 400


class Fields:
    """The elements of one data set, by keyword. An absent or malformed value reads as an empty one."""

    def __init__(self, data: bytes, found: Iterable[tuple[int, int, int]], coding: Coding) -> None:
        self._values = {tag: data[at : at + length] for tag, at, length in found}
        self._coding = coding

    def raw(self, keyword: str) -> bytes:
        value = self._values.get(keyword_dict[keyword], b"")
        if len(value) > _LONGEST_NAME_BYTES and keyword.endswith(("UID", "PatientID", "AccessionNumber")):
            raise damaged(f"its {keyword} is far longer than DICOM allows")
        return value

    def code(self, keyword: str) -> str:
        """A value whose characters do not depend on the character set: a UID, a code, a date."""
        return self.raw(keyword).decode("latin-1").replace("\0", "").strip()

    def text(self, keyword: str) -> str:
        try:
            text = decode_bytes(self.raw(keyword), self._encodings, _DELIMITERS)
        except (LookupError, UnicodeError):
            raise damaged("its SpecificCharacterSet is not a character set") from None
        # No database stores a NUL or a lone surrogate.
        return text.replace("\0", "").encode(errors="replace").decode().strip()

    def numbers(self, keyword: str) -> tuple[float, ...]:
        """A decimal string's values, with a comma read as a point."""
        try:
            numbers = tuple(map(float, self.code(keyword).replace(",", ".").split("\\")))
        except ValueError:
            return ()
        return numbers if all(map(_plausible, numbers)) else ()

    def number(self, keyword: str) -> float | None:
        numbers = self.numbers(keyword)
        return numbers[0] if len(numbers) == 1 else None

    def integer(self, keyword: str) -> int | None:
        number = self.number(keyword)
        return None if number is None else int(number)

    def word(self, keyword: str, *, signed: bool = False) -> int | None:
        """A binary 16-bit value. Writers mix up US and SS, so the caller says which is meant."""
        raw = self.raw(keyword)
        if len(raw) != 2:
            return None
        return int.from_bytes(raw, "big" if self._coding.big_endian else "little", signed=signed)

    def items(self, keyword: str) -> list["Fields"]:
        """The items of a sequence."""
        sequence = self.raw(keyword)
        items = (sequence[at : at + length] for _, at, length in elements(sequence, 0, self._coding))
        return [Fields(item, elements(item, 0, self._coding), self._coding) for item in items]

    @cached_property
    def _encodings(self) -> list[str]:
        return convert_encodings([term.strip() for term in self.code("SpecificCharacterSet").split("\\")])


def _plausible(number: float) -> bool:
    """Within DICOM's range for integers, which also leaves out infinity and NaN."""
    return abs(number) < 2**31
