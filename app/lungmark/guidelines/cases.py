"""What the guidelines are told of a nodule, and what they answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from lungmark.guidelines.growth import Size, tenths
from lungmark.imaging.nodules.density import NoduleType

Answer = TypeVar("Answer")


class Guideline(StrEnum):
    LUNG_RADS = "lung_rads"
    FLEISCHNER = "fleischner"
    NONE = "none"


class Category(StrEnum):
    """Of Lung-RADS. From 1 on, in rising order of suspicion."""

    INCOMPLETE = "0"
    NEGATIVE = "1"
    BENIGN = "2"
    PROBABLY_BENIGN = "3"
    SUSPICIOUS = "4A"
    VERY_SUSPICIOUS = "4B"
    WITH_ADDED_SIGNS = "4X"


class Form(StrEnum):
    """What a nodule is beyond its density. A cavitary one is ordinary."""

    ORDINARY = "ordinary"
    BENIGN = "benign"
    PROVEN_BENIGN = "proven_benign"
    JUXTAPLEURAL = "juxtapleural"
    SUBSEGMENTAL_AIRWAY = "subsegmental_airway"
    SEGMENTAL_AIRWAY = "segmental_airway"
    SECRETIONS = "secretions"
    THICK_WALLED_CYST = "thick_walled_cyst"
    MULTILOCULAR_CYST = "multilocular_cyst"
    SIMPLE_CYST = "simple_cyst"


class CystChange(StrEnum):
    NONE = "none"
    CYSTIC_PART = "cystic_part"
    WALL_OR_OPACITY = "wall_or_opacity"


@dataclass(frozen=True)
class Earlier:
    """A nodule on an earlier exam, `days` before this one."""

    days: int
    size: Size
    type: NoduleType | None = None
    category: Category | None = None


@dataclass(frozen=True)
class Case:
    """None is "not said". `history` is latest first, and `is_new` if a prior was seen not to have it."""

    size: Size
    type: NoduleType | None = None
    form: Form | None = None
    is_new: bool = False
    grows_in_volume: bool = False
    history: Sequence[Earlier] = ()
    added_signs: bool | None = None
    slow_growth: bool | None = None
    cyst_change: CystChange | None = None
    assigned: Category | None = None


@dataclass(frozen=True)
class Advice:
    """`months` are the earliest and latest for the next step. A `work_up` needs an outcome."""

    text: str
    months: tuple[int, int] | None = None
    optional: bool = False
    work_up: bool = False


def is_lymph_node(form: Form | None, kind: NoduleType | None, size: Size) -> bool:
    """A nodule at the pleura passes for one only if it is solid and under 10 mm."""
    return form is Form.JUXTAPLEURAL and kind in (None, NoduleType.SOLID) and tenths(size.diameter_mm) < 100


class Unanswered(Exception):
    """A rule needs a fact that has not been given. The argument is its name."""


def needed(answer: Answer | None, name: str) -> Answer:
    if answer is None:
        raise Unanswered(name)
    return answer
