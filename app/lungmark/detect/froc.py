"""Scoring findings against known nodules by the rules of LUNA16."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.sphere import Point, Sphere

RATES = (0.125, 0.25, 0.5, 1, 2, 4, 8)

_MOST_A_SCAN = 100
_RESAMPLES = 1000

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One scan: each nodule's best score, or -inf if it was missed, and the scores of the false findings."""

    nodule_scores: Floats
    false_scores: Floats

    @classmethod
    def of(
        cls,
        findings: Sequence[tuple[Point, float]],
        nodules: Sequence[Sphere],
        ignored: Sequence[Sphere] = (),
    ) -> Self:
        """Of a scan's best 100 findings, which are all that LUNA16 counts."""
        scores = sorted((score for _, score in findings), reverse=True)
        floor = scores[_MOST_A_SCAN] if len(scores) > _MOST_A_SCAN else -np.inf
        return cls.of_all([(point, score) for point, score in findings if score > floor], nodules, ignored)

    @classmethod
    def of_all(
        cls, findings: Sequence[tuple[Point, float]], nodules: Sequence[Sphere], ignored: Sequence[Sphere]
    ) -> Self:
        """A finding hits what it lies within. One that hits only something `ignored` counts for nothing."""
        best = [max((s for point, s in findings if each.holds(point)), default=-np.inf) for each in nodules]
        false = [s for point, s in findings if not any(known.holds(point) for known in (*nodules, *ignored))]
        return cls(np.array(best, dtype=float), np.array(false, dtype=float))


def curve(outcomes: Sequence[Outcome], nodule_scores: Floats | None = None) -> tuple[Floats, Floats]:
    """False findings a scan, and sensitivity, as the threshold falls through every score.

    The sensitivity is for the scans' own nodules, unless the scores of others are given.
    """
    if nodule_scores is None:
        nodule_scores = np.concatenate([outcome.nodule_scores for outcome in outcomes])
    found = np.sort(nodule_scores)
    false = np.sort(np.concatenate([outcome.false_scores for outcome in outcomes]))
    thresholds = np.unique(np.concatenate([found[np.isfinite(found)], false, [np.inf]]))[::-1]
    rates = (len(false) - np.searchsorted(false, thresholds)) / len(outcomes)
    return rates, (len(found) - np.searchsorted(found, thresholds)) / len(found)


def sensitivities(outcomes: Sequence[Outcome], nodule_scores: Floats | None = None) -> Floats:
    """At each of `RATES`. Their mean is the competition performance metric, CPM."""
    return np.interp(RATES, *curve(outcomes, nodule_scores))


def resampled_sensitivities(outcomes: Sequence[Outcome]) -> Floats:
    """A row of `sensitivities` for each bootstrap sample of the scans that holds a nodule."""
    draws = np.random.default_rng(0).integers(len(outcomes), size=(_RESAMPLES, len(outcomes)))
    samples = ([outcomes[row] for row in rows] for rows in draws)
    return np.array([sensitivities(s) for s in samples if any(len(each.nodule_scores) for each in s)])
