"""How much input is accepted. Each limit is checked before the memory or disk is claimed."""

from lungmark.problems import PastLimit

MAX_FILES = 100_000
MAX_UNPACKED_BYTES = 20 * 10**9
MAX_ZIP_DEPTH = 2
MAX_HEADER_BYTES = 64 * 2**20
MAX_MATRIX = 2048
MAX_SLICES = 5000
MAX_VOXELS = 1_500_000_000


class TooLarge(PastLimit):
    """The input as a whole is past a limit."""


def past(limit: str) -> TooLarge:
    return TooLarge(f"The input holds more than {limit}, which is the limit. Send it in parts.")
