"""Fine-tuning on a site's scans, in a way that leaves honest features to train the head on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lungmark.detect.context import fine_tuning
from lungmark.detect.context.describing import Describer
from lungmark.detect.context.judging import SUSPECT, Planes
from lungmark.detect.examples import Case, TooFewExamples
from lungmark.detect.labels import Label
from lungmark.detect.lung_blocks import EVIDENCE
from lungmark.progress import Progress


def adapted(
    starter: Describer, cases: Sequence[Case], planes: Sequence[Planes], seed: int, progress: Progress
) -> tuple[bytes, list[Case]]:
    """The networks' weights, and the cases with new features.

    A copy is tuned on each half of the patients, and describes the other half. The networks are their mean.
    """
    labels = [case.labels() for case in cases]
    with_nodules = {case.patient for case, own in zip(cases, labels, strict=True) if Label.POSITIVE in own}
    if len(with_nodules) < 2:
        raise TooFewExamples("Fine-tuning takes marked nodules in at least two training patients.")
    in_turn = sorted(
        {case.patient for case in cases}, key=lambda patient: (patient not in with_nodules, patient)
    )
    half_of = {patient: turn % 2 for turn, patient in enumerate(in_turn)}

    def tuned_on(half: int) -> Describer:
        own = [row for row, case in enumerate(cases) if half_of[case.patient] == half]
        seen, label = (np.concatenate([each[row] for row in own]) for each in (planes, labels))
        evidence = np.concatenate([cases[row].blocks.features[:, EVIDENCE] for row in own])
        normal = (label == Label.NEGATIVE) | ((label == Label.UNLABELLED) & (evidence < SUSPECT))
        networks = fine_tuning.fine_tuned(
            starter.networks,
            seen[label == Label.POSITIVE],
            seen[normal],
            evidence[normal],
            np.random.default_rng([seed, half]),
            lambda step: progress("Fine-tuning", half * fine_tuning.STEPS + step, 2 * fine_tuning.STEPS),
        )
        return Describer(networks)

    halves, described = [tuned_on(0), tuned_on(1)], list[Case]()
    for case, seen in zip(cases, planes, strict=True):
        progress("Describing the scans anew", 1, 1)
        described.append(replace(case, blocks=halves[1 - half_of[case.patient]].again(case.blocks, seen)))
    return Describer(fine_tuning.averaged([each.networks for each in halves])).to_bytes(), described
