"""Co-labelling must not flood the labelled set with negatives and raise the misses."""

import numpy as np
import pytest

from lungmark.learn import Network, PLTriTraining
from lungmark.learn.balance import in_proportion


def rare_ball(seed):
    """About 7% of rows are positive: those inside a ball with a blurred edge."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(7000, 5))
    y = (np.linalg.norm(X[:, :3] - 0.5, axis=1) + random.normal(scale=0.15, size=7000) < 0.8).astype(int)
    partly = np.where(np.arange(4000) < 1000, y[:4000], -1)
    return X[:4000], partly, X[4000:][y[4000:] == 1]


def miss_rate(class_weight, **parameters):
    rates = []
    for seed in range(3):
        X, y, positives = rare_ball(seed)
        learner = PLTriTraining(Network(class_weight=class_weight), random_state=seed, **parameters).fit(X, y)
        rates.append(np.mean(learner.predict(positives) == 0))
    return np.mean(rates)


def test_misses_do_not_rise_with_a_balanced_network():
    assert miss_rate("balanced") <= miss_rate("balanced", max_rounds=0)


@pytest.mark.slow
def test_keeping_the_balance_stops_the_flood_for_an_unweighted_network():
    before = miss_rate(None, max_rounds=0)
    assert miss_rate(None, keep_balance=False) > before + 0.1
    assert miss_rate(None) < before + 0.03


@pytest.mark.parametrize(
    ("negatives", "positives", "expected"), [(100, 5, [15, 5]), (9, 50, [9, 3]), (100, 0, [0, 0])]
)
def test_the_class_in_surplus_is_cut_to_three_to_one(negatives, positives, expected):
    labels = np.repeat([0, 1], [negatives, positives])
    rows = in_proportion(np.arange(len(labels)), labels, like=np.array([0, 0, 0, 1]))
    assert np.bincount(labels[rows], minlength=2).tolist() == expected
