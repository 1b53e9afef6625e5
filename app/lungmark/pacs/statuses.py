"""The answer to a sender about one instance, which C-STORE and STOW-RS share."""

import logging
from collections.abc import Callable

from lungmark.imaging.dicom import UnusableError

STORED = 0x0000
# A failure would make a router send a whole study again and again for the sake of its dose report.
NOT_WANTED = 0xB006
OUT_OF_RESOURCES = 0xA700
CANNOT_UNDERSTAND = 0xC000

log = logging.getLogger(__name__)


def status_of_keeping(keep: Callable[[], bool]) -> int:
    try:
        return STORED if keep() else NOT_WANTED
    except UnusableError:
        return CANNOT_UNDERSTAND
    except Exception:
        log.exception("A received instance could not be stored")
        return OUT_OF_RESOURCES
