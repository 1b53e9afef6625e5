"""Putting a read's nodules to a guideline. What it lacks becomes a question."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any, TypeVar

from dateutil.relativedelta import relativedelta

from lungmark.guidelines import brock, fleischner, lung_rads
from lungmark.guidelines.cases import Advice, Case, Category, Earlier, Form, Guideline, Unanswered
from lungmark.imaging.nodules.lobes import Lobe
from lungmark.reporting.comparing import days_between
from lungmark.reporting.schemas import Answers, NoduleAnswers, Override, Question
from lungmark.reports.contents import Assessment, Course, Facts, Nodule

QUESTIONS = {
    "type": "Is nodule {} solid, part-solid or non-solid?",
    "form": (
        "Is nodule {} benign by its calcium or fat, a cyst, in an airway, or typical juxtapleural (solid, "
        "smooth, and oval, lentiform or triangular)?"
    ),
    "solid_mm": "What is the mean diameter of the solid part of nodule {}, in mm?",
    "added_signs": "Are there added signs, such as spiculation or enlarged nodes, that make nodule {} a 4X?",
    "slow_growth": "Nodule {} has gained over 1.5 mm, but never within a year. Is it really growing (4B)?",
    "cyst_change": "How has cyst {} changed?",
    "assigned": "No row of Lung-RADS fits nodule {}. Which category do you give it?",
    "age_years": "How many years old was the patient at this exam?",
    "cancer_or_immunosuppression": "Has the patient a known cancer, or immunosuppression?",
    "high_risk": "Is the patient at high risk of lung cancer?",
    "override": (
        "Fleischner does not hold under 35, with cancer or immunosuppression, or for a cyst or an airway "
        "nodule. What is next?"
    ),
}
_OF_A_NODULE = "{}"
_UPPER = (Lobe.RIGHT_UPPER, Lobe.LEFT_UPPER, Lobe.LINGULA)
_IN_BROCK = (None, Form.ORDINARY, Form.JUXTAPLEURAL)

Ruling = TypeVar("Ruling")


class Assessing:
    """Writes each nodule's rule, category and risk into it."""

    def __init__(self, nodules: list[Nodule], answers: Answers, facts: Facts, exam_date: date) -> None:
        self._answers, self._facts, self._exam_date = answers, facts, exam_date
        self._cases = [(nodule, _case(nodule, answers)) for nodule in nodules if nodule.now]
        self._unseen = [*filter(_is_unseen_and_open, nodules)]
        self.questions: list[Question] = []

    def assessment(self, guideline: Guideline | None, *, is_settled: bool) -> Assessment | None:
        """`is_settled` is False while a nodule may yet prove new, or an earlier one still be there."""
        self._add_risks()
        category, rule, advice = None, "", None
        if guideline is Guideline.LUNG_RADS:
            category, rule, advice = self._by_lung_rads()
        elif guideline is Guideline.FLEISCHNER:
            rule, advice = self._by_fleischner()
        override = self._answers.override
        if advice and self._unseen and not (override or advice.work_up or category is Category.INCOMPLETE):
            text = f"Nodule {self._unseen[0].number} cannot be judged on this exam. What is next?"
            self.questions.append(Question(name="override", text=text))
        if self.questions or not is_settled:
            category, rule, advice = None, "", None
        if override and (override.category or advice or guideline is not Guideline.LUNG_RADS):
            self.questions.clear()
            rule = rule and (
                f"category {category}. {rule}" if category else f"{advice and advice.text} {rule}"
            )
            category = (override.category or category) if guideline is Guideline.LUNG_RADS else None
            advice = _overridden(override, category, advice)
        return self._dated(category, rule, advice, override) if advice else None

    def _by_lung_rads(self) -> tuple[Category, str, Advice]:
        ruled = []
        for nodule, case, ruling in self._ruled(lung_rads.of_nodule):
            assert nodule.now
            nodule.now.category, nodule.rule = ruling.category, ruling.rule
            ruled.append((case, ruling))
        leading, advice = lung_rads.of_exam(ruled, self._answers.hindrance or lung_rads.Hindrance.NONE)
        return leading.category, leading.rule, advice

    def _by_fleischner(self) -> tuple[str, Advice]:
        facts, everyone = self._facts, [case for _, case in self._cases]
        person = fleischner.Person(facts.age_years, facts.cancer_or_immunosuppression, facts.high_risk)
        ruled = self._ruled(lambda case: fleischner.of_nodule(case, everyone, person))
        for nodule, _, ruling in ruled:
            nodule.rule = ruling.rule
        leading = fleischner.of_exam([ruling for _, _, ruling in ruled])
        return leading.rule, leading.advice

    def _ruled(self, rule: Callable[[Case], Ruling]) -> list[tuple[Nodule, Case, Ruling]]:
        ruled = []
        for nodule, case in self._cases:
            try:
                if nodule.course is not Course.UNCONFIRMED:
                    ruled.append((nodule, case, rule(case)))
            except Unanswered as missing:
                text = QUESTIONS[name := missing.args[0]]
                question = Question(
                    name=name,
                    text=text.format(nodule.number),
                    nodule_id=nodule.id if _OF_A_NODULE in text else None,
                )
                self.questions += [] if question in self.questions else [question]
        return ruled

    def _add_risks(self) -> None:
        """The model knows nothing of growth, so it is for a nodule that is seen for the first time."""
        counted = [nodule for nodule, case in self._cases if case.form in _IN_BROCK]
        for nodule in counted:
            assert nodule.now
            inputs: dict[str, Any] = self._facts.model_dump(
                include={"age_years", "female", "family_history", "emphysema"}
            ) | {
                "nodule_type": nodule.now.type,
                "upper_lobe": nodule.lobe and nodule.lobe in _UPPER,
                "spiculated": nodule.spiculated,
            }
            if None not in inputs.values() and nodule.course is Course.FIRST_SEEN:
                long_mm = nodule.now.long_axis_mm or nodule.now.diameter_mm
                nodule.brock_percent = round(
                    100 * brock.risk(long_axis_mm=long_mm, count=len(counted), **inputs), 2
                )

    def _dated(
        self, category: Category | None, rule: str, advice: Advice, override: Override | None
    ) -> Assessment:
        due_on, due_by = (
            [self._exam_date + relativedelta(months=each) for each in advice.months]
            if advice.months
            else (None, None)
        )
        return Assessment(
            category=category,
            rule=rule,
            recommendation=advice.text,
            due_on=due_on,
            due_by=due_by,
            optional=advice.optional,
            work_up=advice.work_up,
            override_reason=override.reason if override else None,
        )


def _case(nodule: Nodule, answers: Answers) -> Case:
    now, said = nodule.now, answers.nodules.get(nodule.mark_key or "", NoduleAnswers())
    assert now
    return Case(
        now.size,
        now.type,
        nodule.form,
        nodule.course is Course.NEW,
        nodule.course is Course.GROWING,
        [Earlier(days_between(each, now), each.size, each.type, each.category) for each in nodule.earlier],
        **said.model_dump(include={"added_signs", "slow_growth", "cyst_change", "assigned"}),
    )


def _is_unseen_and_open(nodule: Nodule) -> bool:
    settled = Category.NEGATIVE, Category.BENIGN
    return nodule.course is Course.NOT_SHOWN and nodule.earlier[0].category not in settled


def _overridden(override: Override, category: Category | None, given: Advice | None) -> Advice:
    """What the reader has not set stays as the guideline gave it."""
    advice = lung_rads.ADVICE[override.category] if override.category else given or Advice("")
    if override.months is not None:
        text = f"CT in {override.months} months." if override.months else "Work-up now."
        work_up = not override.months or bool(category and lung_rads.ADVICE[category].work_up)
        advice = Advice(text, (override.months, override.months), work_up=work_up)
    return replace(advice, text=override.recommendation or advice.text)
