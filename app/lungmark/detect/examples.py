"""Drawing a training set of bounded size from any number of series."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from lungmark.detect.labels import Label, Opinion, label_blocks, rejected_blocks
from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.profiles import Profile
from lungmark.imaging.geometry import Geometry
from lungmark.problems import Invalid

MAX_NEGATIVES = 10_000
MAX_UNLABELLED = 20_000
# For fine-tuning, each series is loaded and searched afresh, which takes seconds.
MAX_READ_TO_TUNE, MAX_UNREAD_TO_TUNE = 100, 20


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows to learn from.

    `scan_share` is the part of a scan that a row stands for when false findings are counted. It is 0 for a
    normal block that is here only because a reader rejected it, since those are the highest scores by far.
    """

    features: NDArray[np.float32]
    labels: NDArray[np.int8]
    patients: NDArray[np.int64]
    scan_share: NDArray[np.float64]

    def count(self, label: Label) -> int:
        return int(np.sum(self.labels == label))

    def take(self, rows: NDArray[np.bool_]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def anchors(self, positives: int, seed: int) -> Self:
        """So many positives, with their share of the negatives. They stand for no part of any scan."""
        share = positives / self.count(Label.POSITIVE)
        drawn, random = np.zeros(len(self.labels), dtype=bool), np.random.default_rng(seed)
        for label in (Label.POSITIVE, Label.NEGATIVE):
            rows = np.flatnonzero(self.labels == label)
            drawn[random.permutation(rows)[: round(share * len(rows))]] = True
        return replace(self, scan_share=np.zeros(len(drawn))).take(drawn)

    def __add__(self, other: Self) -> Self:
        return type(self)(*(np.concatenate([mine, vars(other)[name]]) for name, mine in vars(self).items()))

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**safetensors.numpy.load(data))


@dataclass(frozen=True, eq=False)
class Case:
    """One series, and what its readers made of it."""

    patient: int
    geometry: Geometry
    profile: Profile
    blocks: LungBlocks
    opinions: list[Opinion]

    def labels(self) -> NDArray[np.int8]:
        return label_blocks(self.blocks, self.geometry, self.opinions, self.profile)


class TooFewExamples(Invalid):
    pass


def draw_examples(cases: Iterable[Case], seed: int) -> Examples:
    """Every positive and every rejected block, and an even sample of the other negatives and unlabelled.

    Each row draws a lot and the lowest lots stay, so only one series is in memory beside the sample.
    """
    random = np.random.default_rng(seed)
    sample, lots, rejected = None, np.empty(0), np.empty(0, dtype=bool)
    for case in cases:
        rows, labels = len(case.blocks), case.labels()
        is_complete = any(opinion.cleared_z_mm for opinion in case.opinions)
        shares = (is_complete | (labels != Label.NEGATIVE)) / max(rows, 1)
        more = Examples(case.blocks.features, labels, np.full(rows, case.patient), shares)
        sample, lots = sample + more if sample else more, np.concatenate([lots, random.random(rows)])
        rejected = np.append(
            rejected, rejected_blocks(case.geometry, case.opinions)[tuple(case.blocks.index.T)]
        )

        drawn = sample.labels == Label.POSITIVE
        for label, most in ((Label.NEGATIVE, MAX_NEGATIVES), (Label.UNLABELLED, MAX_UNLABELLED)):
            of_label = np.flatnonzero(sample.labels == label)
            drawn[of_label[np.argsort(lots[of_label])[:most]]] = True
        keep = drawn | (rejected & (sample.labels == Label.NEGATIVE))
        sample = replace(sample, scan_share=sample.scan_share * drawn).take(keep)
        lots, rejected = lots[keep], rejected[keep]
    if sample is None:
        raise TooFewExamples("None of the series to learn from shows lungs.")
    return sample


def patient_folds(
    patients: NDArray[np.int64], has_nodule: NDArray[np.bool_], most: int
) -> list[NDArray[np.bool_]]:
    """Rows, by patients dealt out in turn. Each fold has nodules, so one patient with any gives no folds."""
    with_nodules = np.unique(patients[has_nodule])
    in_turn = np.concatenate([with_nodules, np.setdiff1d(patients, with_nodules)])
    folds = min(most, len(with_nodules))
    return [np.isin(patients, in_turn[fold::folds]) for fold in range(folds) if folds > 1]
