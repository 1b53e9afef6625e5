"""A detector's figures on patients that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lungmark.detect import froc
from lungmark.detect.detector import Detector
from lungmark.detect.examples import Case
from lungmark.detect.figures import Evaluation
from lungmark.detect.findings import Merged
from lungmark.detect.labels import Label, blocks_in
from lungmark.imaging.sphere import Sphere


@dataclass(frozen=True, eq=False)
class Tally:
    """One scan. Only where a reader has signed that every nodule is marked can a finding be false."""

    patient: int
    is_complete: bool
    outcome: froc.Outcome
    counts: Counter[str]

    @classmethod
    def of(cls, detector: Detector, case: Case) -> Self:
        """A nodule is found when a finding lies within its radius.

        A finding on something that the reader called real, but did not report, is not false.
        """
        detection, labels = detector.detect(case.blocks), case.labels()
        real = blocks_in([point for opinion in case.opinions for point in opinion.real], case.geometry)
        cleared = [stretch for opinion in case.opinions for stretch in opinion.cleared_z_mm]
        marks = [mark for opinion in case.opinions for mark in opinion.marks]

        def can_be_judged(finding: Merged) -> bool:
            point = finding.sphere.centre_mm
            return any(mark.holds(point) for mark in marks) or (
                any(low <= point[2] <= high for low, high in cleared)
                and not real[tuple(finding.blocks.T)].any()
            )

        judged = [(each.sphere.centre_mm, each.score) for each in detection.findings if can_be_judged(each)]
        outcome = froc.Outcome.of_all(judged, _distinct(marks), marks)
        flagged = detection.scores >= detector.threshold
        counts = Counter(
            nodules=len(outcome.nodule_scores),
            nodules_found=int(np.sum(outcome.nodule_scores >= detector.threshold)),
            findings=sum(each.score >= detector.threshold for each in detection.findings),
            false_findings=int(np.sum(outcome.false_scores >= detector.threshold)),
            flags=int(flagged.sum()),
            positives=int(np.sum(labels == Label.POSITIVE)),
            negatives=int(np.sum(labels == Label.NEGATIVE)),
            true_flags=int(np.sum(flagged & (labels == Label.POSITIVE))),
            false_flags=int(np.sum(flagged & (labels == Label.NEGATIVE))),
        )
        return cls(case.patient, bool(cleared), outcome, counts)


def evaluate(tallies: Sequence[Tally]) -> Evaluation | None:
    """On the completely read scans; or, with none, what can be told from marks alone."""
    complete = [tally for tally in tallies if tally.is_complete]
    if not (used := complete or tallies):
        return None
    count = sum((tally.counts for tally in used), Counter[str]())
    outcomes = [tally.outcome for tally in complete if count["nodules"]]
    return Evaluation(
        patients=len({tally.patient for tally in used}),
        scans=len(used),
        nodules=count["nodules"],
        nodules_found=count["nodules_found"],
        findings_per_scan=count["findings"] / len(used),
        false_findings_per_scan=_share(count["false_findings"], len(complete)),
        flags_per_scan=count["flags"] / len(used),
        false_negative_rate=_share(count["positives"] - count["true_flags"], count["positives"]),
        false_positive_rate=_share(count["false_flags"], count["false_flags"] + count["true_flags"])
        if complete
        else None,
        normal_blocks_flagged=_share(count["false_flags"], count["negatives"]) if complete else None,
        cpm=float(froc.sensitivities(outcomes).mean()) if outcomes else None,
        froc=_curve(outcomes) if outcomes else [],
    )


def _curve(outcomes: Sequence[froc.Outcome]) -> list[tuple[float, float]]:
    rates = np.geomspace(froc.RATES[0], froc.RATES[-1], 49)
    found = np.interp(rates, *froc.curve(outcomes))
    return list(zip(rates.round(4).tolist(), np.round(found, 4).tolist(), strict=True))


def _distinct(marks: list[Sphere]) -> list[Sphere]:
    """Two readers' marks on one nodule count once."""
    nodules: list[Sphere] = []
    for mark in sorted(marks, key=lambda mark: -mark.diameter_mm):
        if not any(nodule.holds(mark.centre_mm) for nodule in nodules):
            nodules.append(mark)
    return nodules


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
