"""Finding the same place in two scans of one chest."""

from lungmark.imaging.registration.alignment import Alignment
from lungmark.imaging.registration.matching import match
from lungmark.imaging.registration.registering import NoCommonLungs, register

__all__ = ["Alignment", "NoCommonLungs", "match", "register"]
