"""What stands in for a patient's name, UIDs and dates. Without the key, none of it can be traced back."""

import hmac
from dataclasses import dataclass, field
from datetime import timedelta

_FAMILY_NAME = "ANONYMOUS"
_LEAST_SHIFT_DAYS, _SHIFT_RANGE_DAYS = 30, 700


@dataclass(frozen=True)
class Pseudonyms:
    """`who` is the same for all of one patient's exams, which so keep their link and their intervals."""

    key: bytes = field(repr=False)
    who: str

    @property
    def code(self) -> str:
        return _digest(self.key, f"patient {self.who}")[:8].hex().upper()

    @property
    def name(self) -> str:
        return f"{_FAMILY_NAME}^{self.code}"

    @property
    def shift(self) -> timedelta:
        days = int.from_bytes(_digest(self.key, f"dates {self.who}")) % _SHIFT_RANGE_DAYS
        return -timedelta(days=_LEAST_SHIFT_DAYS + days)

    def uid(self, original: str) -> str:
        return f"2.25.{int.from_bytes(_digest(self.key, f'uid {original}')[:16])}"


def is_pseudonym(name: str, patient_id: str) -> bool:
    return name == f"{_FAMILY_NAME}^{patient_id}"


def stamp_of(key: bytes) -> str:
    """The DeidentificationMethod by which a site knows its own exports again."""
    return f"Lungmark {_digest(key, 'stamp')[:4].hex()}"


def _digest(key: bytes, text: str) -> bytes:
    return hmac.digest(key, text.encode(errors="replace"), "sha256")
