"""Fine-tuning on a site's scans, in a way that leaves honest features to train the head on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lungmark.detect.context import fine_tuning
from lungmark.detect.context.describing import Describer
from lungmark.detect.context.judging import SUSPECT, Planes
from lungmark.detect.examples import Case, TooFewExamples, patient_folds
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
    patients = np.array([case.patient for case in cases])
    folds = patient_folds(patients, np.array([Label.POSITIVE in own for own in labels], dtype=bool), 2)
    if not folds:
        raise TooFewExamples("Fine-tuning takes marked nodules in at least two training patients.")

    def tuned_on(half: int) -> Describer:
        own: list[int] = np.flatnonzero(folds[half]).tolist()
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
    for case, seen, is_in_first in zip(cases, planes, folds[0], strict=True):
        progress("Describing the scans anew", 1, 1)
        described.append(replace(case, blocks=halves[int(is_in_first)].again(case.blocks, seen)))
    return Describer(fine_tuning.averaged([each.networks for each in halves])).to_bytes(), described
