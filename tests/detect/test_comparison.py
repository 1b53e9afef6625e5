from collections import Counter

import numpy as np
import pytest

from lungmark.detect.comparison import compare
from lungmark.detect.evaluation import Tally
from lungmark.detect.froc import Outcome


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr("lungmark.detect.comparison._RESAMPLES", 300)


def tallies(patients=60, *, gain=0.0, threshold=2.3, jitter=0.0, seed=0):
    """Two nodules a patient, and 100 normal objects of which about one passes the threshold."""
    random, own = np.random.default_rng(seed), np.random.default_rng(seed + 1000)
    made = []
    for patient in range(patients):
        nodules = random.normal(3 + gain, 1, 2) + own.normal(0, jitter, 2)
        false = random.normal(0, 1, 100)
        counts = Counter(
            nodules=2, nodules_found=sum(nodules >= threshold), false_findings=sum(false >= threshold)
        )
        made.append(Tally(patient, True, Outcome(nodules, false), counts))
    return made


@pytest.mark.parametrize(
    ("candidate", "verdict", "reason"),
    [
        ({}, "no_worse", "ruled out"),
        ({"gain": 0.7}, "better", "more nodules"),
        ({"gain": -0.7, "threshold": 1.6}, "worse", "fewer nodules for the same"),
        ({"threshold": 3}, "worse", "fewer of the nodules"),
        ({"threshold": 1.5}, "worse", "too many false"),
        ({"jitter": 1, "gain": 0.15}, "too_little_evidence", "might miss"),
    ],
)
def test_each_verdict(candidate, verdict, reason):
    compared = compare(tallies(**candidate), tallies())
    assert (compared.verdict, reason in compared.reason) == (verdict, True)


def test_even_a_far_better_model_needs_enough_patients():
    assert compare(tallies(9, gain=3), tallies(9)).verdict == "too_little_evidence"
    assert compare(tallies(10, gain=3), tallies(10)).verdict == "better"


def test_more_exams_of_the_same_patients_are_no_more_evidence():
    new, old = tallies(40, jitter=2), tallies(40)
    once, thrice = compare(new, old).differences, compare(new * 3, old * 3).differences
    assert (once.sensitivity, once.sensitivity.low < once.sensitivity.high) == (thrice.sensitivity, True)


def test_a_model_that_misses_one_more_nodule_in_ten_does_not_pass():
    verdicts = [
        compare(tallies(30, gain=-0.3, jitter=0.2, seed=seed), tallies(30, seed=seed)).verdict
        for seed in range(5)
    ]
    assert not any(verdict.passes for verdict in verdicts)


def test_agreeing_on_a_few_nodules_rules_out_no_loss():
    assert compare(tallies(25), tallies(25)).verdict == "too_little_evidence"
    assert compare(tallies(35), tallies(35)).verdict == "no_worse"


def test_a_model_as_bad_as_the_active_one_fails_against_the_starter():
    compared = compare(tallies(gain=-0.7), tallies(gain=-0.7), tallies())
    assert (compared.verdict, "starter" in compared.reason) == ("worse", True)
