"""Fleischner 2017, for incidental nodules."""

from collections.abc import Sequence
from dataclasses import dataclass

from lungmark.guidelines.cases import Advice, Case, Form, Unanswered, is_lymph_node, needed
from lungmark.guidelines.growth import tenths
from lungmark.imaging.nodules.density import NoduleType

NOTHING = Advice("No routine follow-up.")
OPTIONAL_12 = Advice("Optional CT at 12 months.", (12, 12), optional=True)
CONSIDER_WORK_UP = Advice("Consider CT at 3 months, PET/CT or tissue sampling.", (3, 3))
WORK_UP = Advice("PET/CT, biopsy or resection.", (0, 0), work_up=True)

# By whether there are several, and then by size: at low risk and at high risk.
_SEVERAL_SOLID = (
    Advice("CT at 3 to 6 months, then consider CT at 18 to 24 months.", (3, 6)),
    Advice("CT at 3 to 6 months, then at 18 to 24 months.", (3, 6)),
)
SOLID = {
    (False, "under 6 mm"): (NOTHING, OPTIONAL_12),
    (False, "6 to 8 mm"): (
        Advice("CT at 6 to 12 months, then consider CT at 18 to 24 months.", (6, 12)),
        Advice("CT at 6 to 12 months, then at 18 to 24 months.", (6, 12)),
    ),
    (False, "over 8 mm"): (CONSIDER_WORK_UP, CONSIDER_WORK_UP),
    (True, "under 6 mm"): (NOTHING, OPTIONAL_12),
    (True, "6 to 8 mm"): _SEVERAL_SOLID,
    (True, "over 8 mm"): _SEVERAL_SOLID,
}
_SEVERAL_SMALL = Advice("CT at 3 to 6 months. If stable, consider CT at 2 and 4 years.", (3, 6))
# By type, or None for several: under 6 mm, and from 6 mm.
SUBSOLID = {
    NoduleType.NON_SOLID: (
        Advice("No routine follow-up. If suspicious, consider CT at 2 and 4 years."),
        Advice("CT at 6 to 12 months. If it persists, CT every 2 years until 5 years.", (6, 12)),
    ),
    NoduleType.PART_SOLID: (
        NOTHING,
        Advice(
            "CT at 3 to 6 months. If unchanged with a solid part under 6 mm, yearly CT for 5 years.", (3, 6)
        ),
    ),
    None: (_SEVERAL_SMALL, Advice("CT at 3 to 6 months, then by the most suspicious nodule.", (3, 6))),
}

_NEED_NOTHING = (Form.BENIGN, Form.PROVEN_BENIGN, Form.SECRETIONS, Form.SIMPLE_CYST)
_LEAST_AGE, _GROWTH_TENTHS, _DAYS_A_MONTH = 35, 20, 30.4
# From so many months on, a subsolid nodule persists, and a solid one has had its first look.
_PERSISTS = 2.5


@dataclass(frozen=True)
class Person:
    age_years: int | None
    cancer_or_immunosuppression: bool | None
    high_risk: bool | None


@dataclass(frozen=True)
class Ruling:
    advice: Advice
    rule: str


def counts(case: Case) -> bool:
    """A typical perifissural nodule needs no follow-up, unless it grows."""
    return case.form not in _NEED_NOTHING and (
        not is_lymph_node(case.form, case.type, case.size) or _grows(case)
    )


def of_nodule(case: Case, everyone: Sequence[Case], person: Person) -> Ruling:
    """Raises `Unanswered` for the first fact that it lacks, or "override" if the guideline does not hold."""
    needed(case.form, "form")
    if not counts(case):
        return Ruling(NOTHING, "Benign, or a typical perifissural nodule")
    kind, others = needed(case.type, "type"), [each for each in everyone if each is not case and counts(each)]
    if (
        case.form not in (Form.ORDINARY, Form.JUXTAPLEURAL)
        or needed(person.age_years, "age_years") < _LEAST_AGE
        or needed(person.cancer_or_immunosuppression, "cancer_or_immunosuppression")
    ):
        raise Unanswered("override")
    if _grows(case):
        return Ruling(WORK_UP, "Grown by 2 mm or more, or with a new solid part")
    months = case.history[-1].days / _DAYS_A_MONTH if case.history else 0
    if case.grows_in_volume:
        months = 0 if kind is NoduleType.SOLID else min(months, _PERSISTS)
    if kind is NoduleType.SOLID:
        return _solid(case, bool(others), person, months)
    return _subsolid(case, kind, any(each.type is not NoduleType.SOLID for each in others), months)


def of_exam(rulings: Sequence[Ruling]) -> Ruling:
    """The earliest step that is not optional leads. In a tie, small subsolid nodules give way to others."""

    def leisure(ruling: Ruling) -> tuple[bool, bool, tuple[int, int], bool, int]:
        advice, months = ruling.advice, ruling.advice.months
        return months is None, advice.optional, months or (0, 0), advice is _SEVERAL_SMALL, -len(advice.text)

    return min(rulings, key=leisure, default=Ruling(NOTHING, "No nodule"))


def whole_mm(mm: float) -> int:
    return (tenths(mm) + 5) // 10


def _solid(case: Case, several: bool, person: Person, months: float) -> Ruling:
    mm = whole_mm(case.size.diameter_mm)
    size = "under 6 mm" if mm < 6 else "6 to 8 mm" if mm <= 8 else "over 8 mm"
    rule = f"{'Multiple' if several else 'Single'}, solid, {size}"
    if months >= (11 if mm < 6 else 17.5):
        return Ruling(Advice("No further follow-up."), f"{rule}, stable for {round(months)} months")
    low, high = SOLID[several, size]
    if months >= _PERSISTS and mm >= 6:
        wait = max(1, round(18 - months)), round(24 - months)
        text = f"CT at 18 to 24 months from the first, which is in {wait[0]} to {wait[1]} months."
        low, high = Advice(f"Consider {text}", wait, optional=True), Advice(text, wait)
        low, rule = high if mm > 8 else low, f"{rule}, stable"
    if low == high:
        return Ruling(low, rule)
    return (
        Ruling(high, f"{rule}, high risk")
        if needed(person.high_risk, "high_risk")
        else Ruling(low, f"{rule}, low risk")
    )


def _subsolid(case: Case, kind: NoduleType, several: bool, months: float) -> Ruling:
    is_large = whole_mm(case.size.diameter_mm) >= 6
    size = "6 mm or more" if is_large else "under 6 mm"
    rule = f"{'Multiple' if several else 'Single'}, {kind.replace('_', '-')}, {size}"
    if months < _PERSISTS or not (is_large or several):
        return Ruling(SUBSOLID[None if several else kind][is_large], rule)
    rule, is_part_solid = f"{rule}, persistent", is_large and kind is NoduleType.PART_SOLID
    if is_part_solid and whole_mm(needed(case.size.solid_mm, "solid_mm")) >= 6:
        return Ruling(WORK_UP, f"{rule}, with a solid part of 6 mm or more: highly suspicious")
    if months >= (59 if is_large else 47):
        return Ruling(Advice("No further follow-up."), f"{rule} and stable for {round(months / 12)} years")
    if not is_large:
        wait = round((24 if months < 23 else 48) - months)
        text = f"Consider CT at 2 and 4 years from the first; the next is in {wait} months."
        return Ruling(Advice(text, (wait, wait), optional=True), rule)
    wait = min(12 if is_part_solid else 24, round(60 - months))
    return Ruling(Advice(f"CT in {wait} months, and so on until 5 years from the first.", (wait, wait)), rule)


def _grows(case: Case) -> bool:
    def by_2_mm(before_mm: float | None, after_mm: float | None) -> bool:
        return (
            before_mm is not None
            and after_mm is not None
            and tenths(after_mm) - tenths(before_mm) >= _GROWTH_TENTHS
        )

    solid_mm = case.size.diameter_mm if case.type is NoduleType.SOLID else case.size.solid_mm
    return any(
        by_2_mm(each.size.diameter_mm, case.size.diameter_mm)
        or (
            case.type is not NoduleType.NON_SOLID
            and (case.type is NoduleType.PART_SOLID or each.type not in (None, NoduleType.SOLID))
            and (each.type is NoduleType.NON_SOLID or by_2_mm(each.size.solid_mm, solid_mm))
        )
        for each in case.history
    )
