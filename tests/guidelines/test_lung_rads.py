from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lungmark.guidelines.cases import Case, Category, CystChange, Earlier, Form, Unanswered
from lungmark.guidelines.growth import Size
from lungmark.guidelines.lung_rads import ORDER, Hindrance, of_exam, of_nodule
from lungmark.imaging.nodules.density import NoduleType
from lungmark.reporting.assessing import QUESTIONS

SOLID, PART, GLASS = NoduleType


def case(kind, mm, solid_mm=None, was=(), **facts):
    """`was` holds (days, mm, category) or (days, mm, category, solid_mm, type), latest first."""
    history = [
        Earlier(
            days,
            Size(then_mm, None, rest[0] if rest else None),
            rest[1] if rest else kind,
            category and Category(category),
        )
        for days, then_mm, category, *rest in was
    ]
    return Case(
        Size(mm, None, solid_mm),
        kind,
        history=history,
        **{"form": Form.ORDINARY, "added_signs": False} | facts,
    )


CASES = [
    *((case(SOLID, mm), c) for mm, c in {5.9: "2", 6: "3", 7.9: "3", 8: "4A", 14.9: "4A", 15: "4B"}.items()),
    (case(SOLID, (7.0 + 4.8) / 2), "2"),
    (case(SOLID, (7.0 + 4.9) / 2), "3"),
    *zip(
        (case(SOLID, mm, is_new=True) for mm in (3.9, 4.0, 5.9, 6.0, 7.9, 8.0)),
        ["2", "3", "3", "4A", "4A", "4B"],
        strict=True,
    ),
    (case(SOLID, 4.4, was=[(365, 2.9, "2")]), "2"),
    (case(SOLID, 4.5, was=[(365, 2.9, "2")]), "4A"),
    (case(SOLID, 6.2, was=[(365, 5.5, "2")]), "3"),
    (case(SOLID, 8.0, was=[(365, 5.9, "2")]), "4B"),
    *zip(
        (case(PART, *mm) for mm in ((5.9, 3), (6, 3), (12, 5.9), (12, 6), (12, 8))),
        ["2", "3", "3", "4A", "4B"],
        strict=True,
    ),
    *zip(
        (case(PART, *mm, is_new=True) for mm in ((5.9, 2), (9, 3.9), (9, 4), (5.9, 4))),
        ["3", "4A", "4B", "4B"],
        strict=True,
    ),
    (case(GLASS, 29.9, is_new=True), "2"),
    (case(GLASS, 30.0, is_new=True), "3"),
    (case(GLASS, 32, was=[(182, 32, "3")]), "2"),
    (case(SOLID, 9.9, form=Form.JUXTAPLEURAL), "2"),
    (case(SOLID, 10.0, form=Form.JUXTAPLEURAL), "4A"),
    (case(SOLID, 9, was=[(91, 9, "4A")]), "3"),
    (case(SOLID, 9, was=[(91, 9, "4A")], form=Form.SEGMENTAL_AIRWAY), "4B"),
    (case(SOLID, 5, added_signs=True), "2"),
    (case(SOLID, 7, added_signs=True), "4X"),
    # The rest of the tables.
    (case(SOLID, 7, was=[(182, 7, "3")]), "2"),
    (case(SOLID, 7, was=[(60, 7, "3")]), "3"),
    (case(SOLID, 7, was=[(120, 7, "3"), (180, 7, "3")]), "2"),
    (case(SOLID, 9, was=[(365, 9, "2"), (547, 9, "3"), (638, 9, "4A")]), "2"),
    (case(SOLID, 8.1, was=[(182, 7.5, "3")]), "4A"),
    (case(SOLID, 7, was=[(365, 7, None)]), "2"),
    (case(SOLID, 5.9, was=[(150, 5.0, "2"), (330, 4.2, "2")]), "4A"),
    (case(SOLID, 5.9, was=[(365, 5.0, "2"), (730, 4.0, "2")], slow_growth=True), "4B"),
    (case(SOLID, 20, was=[(91, 20, "4B")], form=Form.PROVEN_BENIGN), "2"),
    (case(SOLID, 20, was=[(91, 20, "4B")], assigned=Category.SUSPICIOUS), "4A"),
    (case(PART, 12, 3.9, was=[(365, 12, "2", 0, GLASS)]), "4A"),
    (case(PART, 12, 4.6, was=[(182, 12, "3", 3, PART)]), "4B"),
    (case(SOLID, 12, was=[(365, 12, "2", 0, GLASS)]), "4B"),
    (case(SOLID, 16, was=[(182, 16, "3", 4, PART)]), "4B"),
    (case(SOLID, 11.4, was=[(91, 10, "4A")], grows_in_volume=True), "4A"),
    (case(SOLID, 7.9, was=[(91, 7.9, "4A"), (456, 4, "2")]), "3"),
    (case(GLASS, 29, was=[(365, 20, "2")]), "2"),
    (case(SOLID, 9, form=Form.SUBSEGMENTAL_AIRWAY), "2"),
    (case(SOLID, 4, form=Form.SEGMENTAL_AIRWAY, is_new=True), "4A"),
    (case(SOLID, 9, form=Form.SECRETIONS), "2"),
    (case(None, 20, form=Form.THICK_WALLED_CYST), "4A"),
    (
        case(None, 20, was=[(91, 18, "4A")], form=Form.THICK_WALLED_CYST, cyst_change=CystChange.CYSTIC_PART),
        "3",
    ),
    (
        case(
            None,
            20,
            was=[(91, 20, "4A")],
            form=Form.THICK_WALLED_CYST,
            cyst_change=CystChange.WALL_OR_OPACITY,
        ),
        "4B",
    ),
    (
        case(None, 20, was=[(91, 18, "4A")], form=Form.MULTILOCULAR_CYST, cyst_change=CystChange.CYSTIC_PART),
        "4B",
    ),
]


@pytest.mark.parametrize(("nodule", "category"), CASES)
def test_each_boundary_case_has_its_category(nodule, category):
    assert of_nodule(nodule).category == category


@pytest.mark.parametrize(
    ("nodule", "fact"),
    [
        (case(None, 7), "type"),
        (case(SOLID, 7, form=None), "form"),
        (case(SOLID, 7, added_signs=None), "added_signs"),
        (case(PART, 7), "solid_mm"),
        (case(SOLID, 5.9, was=[(730, 4.0, "2")]), "slow_growth"),
        (case(SOLID, 20, was=[(91, 20, "4B")]), "assigned"),
        (case(SOLID, 8, was=[(91, 14, "4B"), (182, 5, "2")]), "assigned"),
        (case(PART, 14, 7, was=[(182, 14, None, None, None)]), "assigned"),
        (case(GLASS, 33, was=[(182, 30, "3")]), "assigned"),
        (case(PART, 14, 3, was=[(182, 12, "3", 3, PART)]), "assigned"),
        (case(SOLID, 9, was=[(365, 5, "2")], form=Form.SUBSEGMENTAL_AIRWAY), "assigned"),
    ],
)
def test_a_missing_fact_is_asked_for(nodule, fact):
    with pytest.raises(Unanswered, match=fact):
        of_nodule(nodule)


@pytest.mark.parametrize(
    ("nodule", "fact", "if_yes", "if_no"),
    [
        (case(SOLID, 7), "added_signs", "4X", "3"),
        (case(SOLID, 5.9, was=[(730, 4.0, "2")]), "slow_growth", "4B", "2"),
    ],
)
def test_yes_gives_the_category_that_the_question_names(nodule, fact, if_yes, if_no):
    assert if_yes in QUESTIONS[fact]
    assert [of_nodule(replace(nodule, **{fact: said})).category for said in (True, False)] == [if_yes, if_no]


def test_the_most_suspicious_leads_and_nothing_puts_off_a_work_up():
    def exam(*nodules, hindrance=Hindrance.NONE):
        ruling, advice = of_exam([(each, of_nodule(each)) for each in nodules], hindrance)
        return ruling.category, advice.months, "PET" in advice.text

    assert exam() == ("1", (12, 12), False)
    assert exam(case(SOLID, 20, form=Form.BENIGN), case(SOLID, 7)) == ("3", (6, 6), False)
    assert exam(case(SOLID, 9)) == ("4A", (3, 3), True)
    assert exam(case(SOLID, 9), hindrance=Hindrance.INFECTION) == ("0", (1, 3), False)
    assert exam(case(SOLID, 16), hindrance=Hindrance.PRIOR_AWAITED) == ("4B", (0, 0), True)


@given(st.sampled_from(NoduleType), st.floats(1, 40), st.floats(0, 1), st.floats(1, 2), st.booleans())
def test_a_larger_or_a_new_nodule_is_never_less_suspicious(kind, mm, solid_share, scale, is_new):
    smaller = case(kind, mm, solid_share * mm)
    larger = replace(smaller, size=Size(scale * mm, None, scale * solid_share * mm), is_new=is_new)
    assert ORDER.index(of_nodule(larger).category) >= ORDER.index(of_nodule(smaller).category)
