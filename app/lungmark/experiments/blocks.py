"""The PL-Tri-training paper's experiment on 32×32 blocks of CT, with its counts."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from lungmark.detect.spreadsheets import read_rows
from lungmark.experiments.block_pools import Pool, candidate_blocks, slice_blocks
from lungmark.experiments.report import Report, with_interval
from lungmark.experiments.rounds import FAMILY, ROUNDS, draw_rounds, predictions_by_round
from lungmark.learn import Network
from lungmark.learn.labels import UNLABELLED
from lungmark.progress import Progress

RUNS = 3

_POSITIVES, _NEGATIVES, _UNLABELLED = 54, 112, 1493
_FOLDS = 5
_RATES = ["FN rate", "FP rate"]
_PUBLISHED = {
    "Initial": (0.402, 0.254),
    **dict(zip(FAMILY, ((0.338, 0.224), (0.311, 0.204), (0.254, 0.197)), strict=True)),
}


def reproduce(data: Path, out: Path, runs: int, networks: bytes, progress: Progress) -> Report:
    """`networks` must not have seen the patients that DATA/split.csv calls `test`."""
    unseen = {
        row["patient_id"]
        for row in read_rows(data / "split.csv", "patient_id", "split")
        if row["split"] == "test"
    }
    pools = {"paper": slice_blocks(data), "context": candidate_blocks(data, unseen.__contains__, networks)}
    cases, rows = list(product(pools, range(runs))), list[dict[str, object]]()
    for done, (profile, seed) in enumerate(cases):
        progress(f"The {profile} profile", done, len(cases))
        rows += [{"profile": profile, **row} for row in _cross_validate(pools[profile], seed)]
    rates = pd.DataFrame(rows)

    report = Report(out, "PL-Tri-training on blocks of CT")
    report.runs(rates)
    report.say(
        f"{runs} × {_FOLDS}-fold cross-validation by patient, with {_POSITIVES} positive, {_NEGATIVES} "
        f"negative and up to {_UNLABELLED:,} unlabelled blocks. The FP rate is false flags over all flags, "
        "at the same mix of positives and negatives. Intervals are 95%, over folds."
    )
    for profile, pool in pools.items():
        counts = f"{len(pool.X):,} blocks of {len(set(pool.patients))} patients"
        report.say(f"`{profile}`: {counts}, {pool.labels.sum()} of them positive.")
    initial = rates[(rates["round"] == 0) & (rates["learner"] == next(iter(FAMILY)))].assign(
        learner="Initial"
    )
    shown = pd.concat([initial, rates[rates["round"] == ROUNDS]]).groupby(["profile", "learner"], sort=False)
    cells = shown[_RATES].agg(with_interval).loc[list(pools)]
    for column, name in enumerate(_RATES):
        published = {learner: f"{values[column]:.3f}" for learner, values in _PUBLISHED.items()}
        cells[f"Paper's {name}"] = cells.index.get_level_values("learner").map(published)
    report.table(cells)
    with report.figure("rounds", 10, 7) as figure:
        for axes, (profile, name) in zip(figure.subplots(2, 2).flat, product(pools, _RATES), strict=True):
            draw_rounds(axes, rates[rates["profile"] == profile], name, {"title": profile, "ylabel": name})
    return report


def _cross_validate(pool: Pool, seed: int) -> Iterator[dict[str, object]]:
    """Each fold trains on the paper's counts less a fifth, and is tested on all its patients' blocks."""
    random, kept = np.random.default_rng(seed), 1 - 1 / _FOLDS
    folds = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=seed).split(
        pool.X, pool.labels, pool.patients
    )
    for fold, (training, test) in enumerate(folds):
        order = random.permutation(training)
        positives, negatives = (
            order[pool.labels[order] == label][: round(kept * count)]
            for label, count in ((1, _POSITIVES), (0, _NEGATIVES))
        )
        labelled = np.concatenate([positives, negatives])
        rows = np.concatenate([labelled, order[~np.isin(order, labelled)][:_UNLABELLED]])
        y = np.where(np.isin(rows, labelled), pool.labels[rows], UNLABELLED)
        followed = predictions_by_round(Network(), pool.X[rows], y, pool.X[test], pool.patients[rows], seed)
        for learner, number, predicted in followed:
            false, true = (predicted[pool.labels[test] == label].mean() for label in (0, 1))
            flags = _NEGATIVES * false + _POSITIVES * true
            measures = dict(
                zip(_RATES, (1 - true, _NEGATIVES * false / flags if flags else np.nan), strict=True)
            )
            yield {"run": seed * _FOLDS + fold, "learner": learner, "round": number, **measures}
