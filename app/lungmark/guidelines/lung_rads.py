"""Lung-RADS v2022, for screening CT."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise, takewhile
from typing import TypeAlias

from lungmark.guidelines.cases import Advice, Case, Category, CystChange, Earlier, Form, is_lymph_node, needed
from lungmark.guidelines.growth import Size, tenths
from lungmark.imaging.nodules.density import NoduleType

C0, C1, C2, C3, C4A, C4B, C4X = ORDER = list(Category)

# The least size in millimetres from which each category holds.
Row: TypeAlias = dict[Category, int]
SOLID_BASELINE: Row = {C2: 0, C3: 6, C4A: 8, C4B: 15}
SOLID_NEW: Row = {C2: 0, C3: 4, C4A: 6, C4B: 8}
SOLID_GROWING: Row = {C4A: 0, C4B: 8}
NON_SOLID: Row = {C2: 0, C3: 30}
# These two go by the solid part.
PART_SOLID_BASELINE: Row = {C3: 0, C4A: 6, C4B: 8}
SOLID_PART_NEW_OR_GROWING: Row = {C4A: 0, C4B: 4}

WHATEVER_THE_SIZE = {
    Form.BENIGN: (C1, "Fat, or a benign pattern of calcium"),
    Form.PROVEN_BENIGN: (C2, "Proven benign"),
    Form.SECRETIONS: (C2, "Secretions in an airway"),
    Form.SIMPLE_CYST: (C1, "A thin-walled or fluid-filled cyst, which is not classified"),
}
# What a category becomes once stable for so many months. A scan may be a little early.
STEP_DOWN = {C3: (C2, 6), C4A: (C3, 3)}
_DAYS_A_MONTH, _DAYS_A_YEAR, _DAYS_EARLY = 30, 366, 15
_GROWTH_TENTHS = 15

MEANING = {
    C0: "incomplete",
    C1: "negative",
    C2: "benign",
    C3: "probably benign",
    C4A: "suspicious",
    C4B: "very suspicious",
    C4X: "very suspicious, with added signs",
}
_WORK_UP = "Diagnostic chest CT, tissue sampling and/or referral"
ADVICE = {
    C0: Advice("Complete the assessment.", (0, 1)),
    C1: Advice("Low-dose CT in 12 months.", (12, 12)),
    C2: Advice("Low-dose CT in 12 months.", (12, 12)),
    C3: Advice("Low-dose CT in 6 months.", (6, 6)),
    C4A: Advice("Low-dose CT in 3 months.", (3, 3)),
    C4B: Advice(f"{_WORK_UP}.", (0, 0), work_up=True),
    C4X: Advice(f"{_WORK_UP}.", (0, 0), work_up=True),
}


class Hindrance(StrEnum):
    NONE = "none"
    PRIOR_AWAITED = "prior_awaited"
    NOT_EVALUABLE = "not_evaluable"
    INFECTION = "infection"


INCOMPLETE = {
    Hindrance.PRIOR_AWAITED: ("A prior is being located", Advice("Compare with the prior chest CT.", (0, 1))),
    Hindrance.NOT_EVALUABLE: (
        "Part of the lungs cannot be evaluated",
        Advice("Further screening CT.", (0, 1)),
    ),
    Hindrance.INFECTION: ("Findings suggest infection", Advice("Low-dose CT in 1 to 3 months.", (1, 3))),
}


@dataclass(frozen=True)
class Ruling:
    category: Category
    rule: str


def of_nodule(case: Case) -> Ruling:
    """Raises `Unanswered` for the first fact that it lacks."""
    ruling = _without_signs(case)
    if ruling.category in (C3, C4A, C4B) and needed(case.added_signs, "added_signs"):
        return Ruling(C4X, f"{ruling.rule}, with added signs")
    return ruling


def of_exam(nodules: Sequence[tuple[Case, Ruling]], hindrance: Hindrance) -> tuple[Ruling, Advice]:
    """The most suspicious finding leads. Nothing puts off the work-up of a 4B."""
    worst = max((ruling for _, ruling in nodules), key=_rank, default=Ruling(C1, "No nodule"))
    advice, leading = (
        ADVICE[worst.category],
        [case for case, ruling in nodules if ruling.category is worst.category],
    )
    if hindrance is not Hindrance.NONE and not advice.work_up:
        rule, advice = INCOMPLETE[hindrance]
        return Ruling(C0, rule), advice
    if advice.work_up and any(case.form is Form.SEGMENTAL_AIRWAY for case in leading):
        return worst, replace(advice, text="Referral, usually for bronchoscopy.")
    if _rank(worst) >= ORDER.index(C4A) and any(
        tenths(_solid_mm(case.type, case.size)) >= 80 for case in leading
    ):
        return worst, replace(advice, text=f"{advice.text} Consider PET/CT.")
    return worst, advice


def _without_signs(case: Case) -> Ruling:
    form = needed(case.form, "form")
    if form in WHATEVER_THE_SIZE:
        return Ruling(*WHATEVER_THE_SIZE[form])
    if form in (Form.SUBSEGMENTAL_AIRWAY, Form.SEGMENTAL_AIRWAY):
        return _airway(case)
    if form in (Form.THICK_WALLED_CYST, Form.MULTILOCULAR_CYST):
        return _cyst(case)
    kind = needed(case.type, "type")
    if case.history:
        case = replace(case, history=_since_it_last_grew(case.history))
        return _growing(case, kind) or _not_growing(case, kind)
    return _first_seen(kind, case.size, form, is_new=case.is_new)


def _first_seen(kind: NoduleType, size: Size, form: Form | None, *, is_new: bool = False) -> Ruling:
    state = "new" if is_new else "at baseline"
    if kind is NoduleType.NON_SOLID:
        return _by_size(NON_SOLID, size.diameter_mm, f"Non-solid, {state}")
    if kind is NoduleType.SOLID:
        if is_lymph_node(form, kind, size):
            return Ruling(C2, "Juxtapleural, under 10 mm")
        return _by_size(SOLID_NEW if is_new else SOLID_BASELINE, size.diameter_mm, f"Solid, {state}")
    solid_mm = needed(size.solid_mm, "solid_mm")
    if tenths(size.diameter_mm) < 60 and not (is_new and tenths(solid_mm) >= 40):
        return Ruling(C3 if is_new else C2, f"Part-solid, {state}, under 6 mm")
    return _by_size(
        SOLID_PART_NEW_OR_GROWING if is_new else PART_SOLID_BASELINE,
        solid_mm,
        f"Part-solid, {state}, solid part",
    )


def _growing(case: Case, kind: NoduleType) -> Ruling | None:
    size, last = case.size, case.history[0]
    if kind is NoduleType.SOLID and last.type in (None, NoduleType.SOLID):
        return _by_size(SOLID_GROWING, size.diameter_mm, "Solid, growing") if _grows(case) else None
    if kind is not NoduleType.NON_SOLID:
        solid_mm = size.diameter_mm if kind is NoduleType.SOLID else needed(size.solid_mm, "solid_mm")
        is_new = last.type is NoduleType.NON_SOLID or last.size.solid_mm == 0
        if (is_new and solid_mm) or any(
            _is_growth(each.size.solid_mm, solid_mm, each.days) for each in case.history
        ):
            return _by_size(
                SOLID_PART_NEW_OR_GROWING,
                solid_mm,
                f"Subsolid, solid part {'new' if is_new else 'growing'}",
            )
        if last.size.solid_mm is None and not is_new:
            return _assigned(case, "The earlier solid part was not measured")
    if not _grows(case):
        return None
    if kind is NoduleType.NON_SOLID and tenths(size.diameter_mm) < 300:
        return Ruling(C2, "Non-solid, growing, under 30 mm")
    return _assigned(case, "Growing, but not in a solid part")


def _not_growing(case: Case, kind: NoduleType) -> Ruling:
    last, now = case.history[0], _first_seen(kind, case.size, case.form)
    if kind is NoduleType.NON_SOLID:
        return Ruling(C2, "Non-solid, stable or slowly growing")
    gain = tenths(case.size.diameter_mm) - min(tenths(each.size.diameter_mm) for each in case.history)
    if gain > _GROWTH_TENTHS and needed(case.slow_growth, "slow_growth"):
        return Ruling(C4B, "Growing slowly over more than a year")
    then_size = (
        last.size if last.size.solid_mm is not None else replace(last.size, solid_mm=case.size.solid_mm)
    )
    then = _first_seen(kind, then_size, case.form)
    before = last.category if last.category and last.category not in (C0, C1) else then.category
    if _rank(now) > _rank(then) and _rank(now) >= ORDER.index(before):
        return Ruling(now.category, f"Enlarged across a limit of size: {now.rule[0].lower()}{now.rule[1:]}")
    return _stable(case, before)


def _stable(case: Case, before: Category) -> Ruling:
    if before is C2:
        return Ruling(C2, "Category 2, stable or smaller")
    if before not in STEP_DOWN:
        return _assigned(case, f"Category {before}, stable or smaller")
    if case.grows_in_volume:
        return Ruling(before, f"Category {before}, growing in volume but by no more than 1.5 mm")
    after, months = STEP_DOWN[before]
    since = [*takewhile(lambda each: each.category is before, case.history)] or case.history[:1]
    if since[-1].days < months * _DAYS_A_MONTH - _DAYS_EARLY:
        return Ruling(before, f"Category {before}, stable for less than {months} months")
    return Ruling(after, f"Category {before}, stable or smaller for {months} months")


def _airway(case: Case) -> Ruling:
    if case.form is Form.SUBSEGMENTAL_AIRWAY:
        name = "Subsegmental airway nodule"
        return _assigned(case, f"{name}, growing") if _grows(case) else Ruling(C2, name)
    if case.history and case.history[-1].days >= 3 * _DAYS_A_MONTH - _DAYS_EARLY:
        return Ruling(C4B, "Segmental or more proximal airway nodule, still there at 3 months")
    return Ruling(C4A, "Segmental or more proximal airway nodule")


def _cyst(case: Case) -> Ruling:
    name = "Thick-walled cyst" if case.form is Form.THICK_WALLED_CYST else "Multilocular cyst"
    if not case.history:
        return Ruling(C4A, name)
    change = needed(case.cyst_change, "cyst_change")
    if change is CystChange.NONE:
        before = case.history[0].category
        return _stable(case, before) if before and before not in (C0, C1) else Ruling(C4A, name)
    if change is CystChange.CYSTIC_PART and case.form is Form.THICK_WALLED_CYST:
        return Ruling(C3, f"{name}, with its cystic part growing")
    return Ruling(C4B, f"{name}, growing in its wall, locules or opacity")


def _assigned(case: Case, situation: str) -> Ruling:
    return Ruling(
        needed(case.assigned, "assigned"), f"{situation}: no row fits, and the reader has assigned it"
    )


def _since_it_last_grew(history: Sequence[Earlier]) -> Sequence[Earlier]:
    """Growth before that has had its category, and the size that it led to is the new baseline."""
    for rank, (later, earlier) in enumerate(pairwise(history), 1):
        if _is_growth(earlier.size.diameter_mm, later.size.diameter_mm, earlier.days - later.days):
            return history[:rank]
    return history


def _grows(case: Case) -> bool:
    return any(_is_growth(each.size.diameter_mm, case.size.diameter_mm, each.days) for each in case.history)


def _is_growth(before_mm: float | None, after_mm: float, days: int) -> bool:
    """More than 1.5 mm within 12 months; over a longer time, at that rate."""
    return before_mm is not None and (
        tenths(after_mm) - tenths(before_mm)
    ) * _DAYS_A_YEAR > _GROWTH_TENTHS * max(days, _DAYS_A_YEAR)


def _by_size(row: Row, mm: float, what: str) -> Ruling:
    category = [each for each, least in row.items() if tenths(mm) >= 10 * least][-1]
    low, high = row[category], min((least for least in row.values() if least > row[category]), default=None)
    sizes = (
        f"{low} mm or more" if high is None else f"{low} to under {high} mm" if low else f"under {high} mm"
    )
    return Ruling(category, f"{what}, {sizes}")


def _solid_mm(kind: NoduleType | None, size: Size) -> float:
    return size.diameter_mm if kind is NoduleType.SOLID else size.solid_mm or 0


def _rank(ruling: Ruling) -> int:
    return ORDER.index(ruling.category)
