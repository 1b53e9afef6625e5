"""PS3.15's basic confidentiality profile, with dates shifted instead of removed."""

from lungmark.imaging.deidentification.files import deidentified_copy, deidentified_series, may_tell_in_pixels
from lungmark.imaging.deidentification.pseudonyms import Pseudonyms, is_pseudonym, stamp_of

__all__ = [
    "Pseudonyms",
    "deidentified_copy",
    "deidentified_series",
    "is_pseudonym",
    "may_tell_in_pixels",
    "stamp_of",
]
