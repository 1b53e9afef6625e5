"""A candidate against the active model, on the same held-out patients."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lungmark.detect import froc
from lungmark.detect.evaluation import Tally, evaluate
from lungmark.detect.figures import Difference, Differences, Evaluation
from lungmark.detect.verdicts import (
    FALSE_FINDINGS_MARGIN,
    MIN_NODULES,
    MIN_PATIENTS,
    SENSITIVITY_MARGIN,
    Verdict,
)

_RESAMPLES = 1000
# The rule of three: what none of n nodules shows may still concern 3 in n. A bootstrap cannot tell.
_UNSEEN_NODULES = 3


@dataclass(frozen=True)
class Compared:
    verdict: Verdict
    reason: str
    candidate: Evaluation | None
    active: Evaluation | None
    differences: Differences | None


def compare(candidate: Sequence[Tally], active: Sequence[Tally], starter: Sequence[Tally] = ()) -> Compared:
    """The tallies are of the same scans, in the same order.

    It must pass against the starter too, or a chain of models that are each no worse could end far below it.
    """
    compared = _against(candidate, active)
    if compared.verdict.passes and starter and not (floor := _against(candidate, starter)).verdict.passes:
        return replace(compared, verdict=floor.verdict, reason=f"That is against the starter. {floor.reason}")
    return compared


def _against(candidate: Sequence[Tally], active: Sequence[Tally]) -> Compared:
    new, old = evaluate(candidate), evaluate(active)
    with_nodules = len({tally.patient for tally in active if tally.is_complete and tally.counts["nodules"]})
    verdict, differences = Verdict.TOO_LITTLE_EVIDENCE, None
    if new is None or old is None:
        reason = "No held-out patient has been read yet."
    elif old.false_findings_per_scan is None:
        reason = "No held-out patient has a read signed as complete, so false findings cannot be counted."
    elif old.nodules < MIN_NODULES or with_nodules < MIN_PATIENTS:
        reason = (
            f"A verdict takes {MIN_NODULES} nodules in {MIN_PATIENTS} held-out patients with complete "
            f"reads. Nodules so far: {old.nodules}. Patients with one: {with_nodules}."
        )
    else:
        differences = _differences(
            [pair for pair in zip(candidate, active, strict=True) if pair[0].is_complete]
        )
        allowed = FALSE_FINDINGS_MARGIN + max(0, 1 - old.false_findings_per_scan)
        verdict, reason = _judged(differences, allowed)
    return Compared(verdict, reason, new, old, differences)


def _judged(differences: Differences, more_false_allowed: float) -> tuple[Verdict, str]:
    curve, found, false = differences.cpm, differences.sensitivity, differences.false_findings_per_scan
    margin = f"{100 * SENSITIVITY_MARGIN:g} in 100"
    if curve.high < 0:
        return Verdict.WORSE, "It finds fewer nodules for the same number of false findings."
    if found.high < 0:
        return Verdict.WORSE, "It puts fewer of the nodules up for review."
    if false.low > more_false_allowed:
        return Verdict.WORSE, "It puts too many false findings up for review."
    if min(curve.low, found.low) <= -SENSITIVITY_MARGIN:
        return (
            Verdict.TOO_LITTLE_EVIDENCE,
            f"It might miss {margin} more nodules. More signed reads will tell.",
        )
    if false.high > more_false_allowed:
        return (
            Verdict.TOO_LITTLE_EVIDENCE,
            "It might give too many false findings. More signed reads will tell.",
        )
    if curve.low > 0:
        return Verdict.BETTER, "It finds more nodules for the same number of false findings."
    return Verdict.NO_WORSE, f"It is not shown to be better, but a loss of {margin} nodules is ruled out."


def _differences(pairs: Sequence[tuple[Tally, Tally]]) -> Differences:
    """By a bootstrap over patients, which draws the same ones for both models."""
    by_patient = defaultdict(list)
    for pair in pairs:
        by_patient[pair[0].patient].append(pair)
    patients = list(by_patient.values())
    draws = np.random.default_rng(0).integers(len(patients), size=(_RESAMPLES, len(patients)))
    samples = ([pair for row in rows for pair in patients[row]] for rows in draws)
    resampled = [_gains(sample) for sample in samples if any(new.counts["nodules"] for new, _ in sample)]
    value, (low, high) = _gains(pairs), np.percentile(resampled, (2.5, 97.5), axis=0)
    least = np.array([1, 1, 0]) * _UNSEEN_NODULES / sum(new.counts["nodules"] for new, _ in pairs)
    columns = np.vstack([value, np.minimum(low, value - least), np.maximum(high, value + least)]).round(6)
    return Differences(*(Difference(*column) for column in columns.T.tolist()))


def _gains(pairs: Sequence[tuple[Tally, Tally]]) -> froc.Floats:
    new, old = (_figures(tallies) for tallies in zip(*pairs, strict=True))
    return new - old


def _figures(tallies: Sequence[Tally]) -> froc.Floats:
    nodules, found, false = (
        sum(tally.counts[name] for tally in tallies)
        for name in ("nodules", "nodules_found", "false_findings")
    )
    cpm = froc.sensitivities([tally.outcome for tally in tallies]).mean()
    return np.array([cpm, found / nodules, false / len(tallies)])
