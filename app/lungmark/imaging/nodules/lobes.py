"""The lobes of the lungs, as a reader names them."""

from enum import StrEnum


class Lobe(StrEnum):
    RIGHT_UPPER = "right_upper"
    RIGHT_MIDDLE = "right_middle"
    RIGHT_LOWER = "right_lower"
    LEFT_UPPER = "left_upper"
    LINGULA = "lingula"
    LEFT_LOWER = "left_lower"


LOBE_NAMES = {lobe: "lingula" if lobe is Lobe.LINGULA else f"{lobe.replace('_', ' ')} lobe" for lobe in Lobe}
