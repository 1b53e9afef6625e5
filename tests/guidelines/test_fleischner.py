import pytest

from lungmark.guidelines.cases import Form, Unanswered
from lungmark.guidelines.fleischner import Person, of_exam, of_nodule
from tests.guidelines.test_lung_rads import GLASS, PART, SOLID, case


def advice(*nodules, high_risk=False, age_years=60, cancer=False):
    found = of_exam(
        [of_nodule(each, nodules, Person(age_years, cancer, high_risk)) for each in nodules]
    ).advice
    return found.months, "work-up" if found.work_up else "optional" if found.optional else ""


NONE = (None, "")


@pytest.mark.parametrize(
    ("nodules", "at_low_risk", "at_high_risk"),
    [
        ([], NONE, NONE),
        ([case(SOLID, 5.4)], NONE, ((12, 12), "optional")),
        ([case(SOLID, 5.5)], ((6, 12), ""), None),
        ([case(SOLID, 8.4)], ((6, 12), ""), None),
        ([case(SOLID, 8.5)], ((3, 3), ""), None),
        ([case(SOLID, 5), case(SOLID, 4)], NONE, ((12, 12), "optional")),
        ([case(SOLID, 7), case(SOLID, 4)], ((3, 6), ""), None),
        ([case(SOLID, 12), case(SOLID, 4)], ((3, 6), ""), None),
        (
            [case(SOLID, 7), case(SOLID, 20, form=Form.BENIGN), case(SOLID, 7, form=Form.JUXTAPLEURAL)],
            ((6, 12), ""),
            None,
        ),
        ([case(SOLID, 9.9, form=Form.JUXTAPLEURAL)], NONE, None),
        ([case(SOLID, 10, form=Form.JUXTAPLEURAL)], ((3, 3), ""), None),
        ([case(PART, 9, 4, form=Form.JUXTAPLEURAL)], ((3, 6), ""), None),
        ([case(GLASS, 9, was=[(274, 9, None)]), case(SOLID, 4)], ((24, 24), ""), None),
        ([case(GLASS, 5.4)], NONE, None),
        ([case(GLASS, 5.5)], ((6, 12), ""), None),
        ([case(PART, 5.4, 2)], NONE, None),
        ([case(PART, 9, 4)], ((3, 6), ""), None),
        ([case(GLASS, 4), case(PART, 5, 2)], ((3, 6), ""), None),
        ([case(GLASS, 9), case(GLASS, 4)], ((3, 6), ""), None),
        ([case(SOLID, 8.9, was=[(274, 7, None)])], ((9, 15), ""), None),
        ([case(SOLID, 7, was=[(274, 7, None)])], ((9, 15), "optional"), ((9, 15), "")),
        ([case(SOLID, 9, was=[(274, 7, None)])], ((0, 0), "work-up"), None),
        ([case(SOLID, 7, was=[(300, 7, None), (600, 7, None)])], NONE, None),
        ([case(GLASS, 9, was=[(274, 9, None)])], ((24, 24), ""), None),
        ([case(PART, 12, 5, was=[(120, 12, None, 5, PART)])], ((12, 12), ""), None),
        ([case(PART, 12, 6, was=[(120, 12, None, 6, PART)])], ((0, 0), "work-up"), None),
        ([case(PART, 12, 5, was=[(120, 12, None, 3, PART)])], ((0, 0), "work-up"), None),
    ],
)
def test_each_cell_has_its_follow_up(nodules, at_low_risk, at_high_risk):
    assert (advice(*nodules), advice(*nodules, high_risk=True)) == (at_low_risk, at_high_risk or at_low_risk)


@pytest.mark.parametrize(
    ("person", "fact"),
    [
        ({"high_risk": None}, "high_risk"),
        ({"age_years": None}, "age"),
        ({"cancer": None}, "cancer"),
        ({"age_years": 34}, "override"),
        ({"cancer": True}, "override"),
    ],
)
def test_it_asks_and_does_not_hold_for_everyone(person, fact):
    with pytest.raises(Unanswered, match=fact):
        advice(case(SOLID, 7), **person)
    assert advice(case(GLASS, 7), high_risk=None, age_years=35) == ((6, 12), "")


@pytest.mark.parametrize(
    ("largest", "sequel"),
    [(case(PART, 14, 7), "by the most suspicious"), (case(SOLID, 12), "18 to 24 months")],
)
def test_small_subsolid_nodules_do_not_lead_a_larger_one(largest, sequel):
    nodules = case(GLASS, 4), case(GLASS, 5), largest
    leading = of_exam([of_nodule(each, nodules, Person(60, False, False)) for each in nodules])
    assert sequel in leading.advice.text


def test_a_nodule_that_turns_solid_or_gains_in_volume_is_not_discharged():
    assert advice(case(SOLID, 12, was=[(730, 12, None, 0, GLASS)])) == ((0, 0), "work-up")
    assert advice(case(SOLID, 8.4, was=[(547, 6.5, None)], grows_in_volume=True)) == ((6, 12), "")
    with pytest.raises(Unanswered, match="override"):
        advice(case(SOLID, 5, form=Form.SEGMENTAL_AIRWAY))
