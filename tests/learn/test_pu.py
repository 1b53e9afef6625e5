import dataclasses
import json
import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lungmark.learn import HDPAN, NNPU, PAN, UPU, DistPU
from lungmark.learn.pu import divergence
from lungmark.learn.pu.prior import estimate_prior
from lungmark.learn.pu.risk import risk_parts

FAMILY = [HDPAN, PAN, UPU, NNPU, DistPU]
PROBABILITIES = st.floats(0.001, 0.999)


def gaussians(seed, prior=0.4, labelled=100, rows=2000, features=5, apart=3.3):
    """Rows, their true classes, and labels for some positives. At 3.3 apart the best accuracy is 0.95."""
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < prior).astype(int)
    X = random.normal(size=(rows, features))
    X[:, 0] += apart * truth
    y = np.full(rows, -1)
    y[np.flatnonzero(truth)[:labelled]] = 1
    return X, truth, y


def holder(p, q, alpha):
    return divergence.holder(*torch.tensor([p, q], dtype=torch.float64), alpha).item()


@given(PROBABILITIES, PROBABILITIES, st.floats(1.05, 4))
def test_the_divergence_is_its_formula_and_never_negative(p, q, alpha):
    norms = np.linalg.norm([p, 1 - p], alpha) * np.linalg.norm([q, 1 - q], alpha / (alpha - 1))
    assert holder(p, q, alpha) == pytest.approx(-math.log((p * q + (1 - p) * (1 - q)) / norms), abs=1e-9)
    assert holder(p, q, alpha) > -1e-9


@given(st.floats(0.05, 0.95), st.floats(1.1, 3))
def test_the_divergence_vanishes_where_holders_inequality_is_tight(p, alpha):
    q = p ** (alpha - 1) / (p ** (alpha - 1) + (1 - p) ** (alpha - 1))
    assert holder(p, q, alpha) == pytest.approx(0, abs=1e-9)


def test_the_published_objective_worked_by_hand():
    d_positive, d, c = torch.tensor([0.89]), torch.tensor([0.21, 0.79]), torch.tensor([0.9, 0.7])
    # Only the first d is below the mean of 0.5. It is also the nearer to 1 − c, so a half selects it.
    expected = math.log(0.9) + math.log(0.8 / 0.5) + 0.1 * -0.58 * math.log(0.11 / 0.91)
    assert divergence.published(d_positive, d, c, 2, 0.1, share=0.5).item() == pytest.approx(
        expected, abs=1e-5
    )


def test_equation_7_worked_by_hand():
    d_positive, d, c = torch.tensor([0.8]), torch.tensor([0.4]), torch.tensor([0.3])
    errors = -math.log(0.8 / math.hypot(0.8, 0.2)) - math.log(0.6 / math.hypot(0.4, 0.6))
    expected = 0.5 * math.log(0.46 / 0.54) - errors
    assert divergence.equation_7(d_positive, d, c, 2, 0.5).item() == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.floats(-6, 6), min_size=4, max_size=4))
def test_the_risk_from_positives_and_unlabelled_is_the_risk_with_all_labels(log_odds):
    positive, *negatives = log_odds
    estimated = sum(risk_parts(torch.tensor([positive] * 4 + log_odds), prior=0.25))
    true = torch.tensor([-positive, *negatives]).sigmoid().mean()
    assert estimated.item() == pytest.approx(true.item(), abs=1e-5)


@pytest.mark.parametrize("prior", [0.1, 0.4, 0.7])
def test_the_prior_is_estimated_without_negatives(prior):
    X, _, y = gaussians(0, prior, labelled=300, rows=6000)
    assert estimate_prior(X, y == 1, np.random.RandomState(0)) == pytest.approx(prior, abs=0.05)


@pytest.mark.parametrize("learner", [*(kind() for kind in FAMILY), HDPAN(objective="equation_7")], ids=repr)
def test_each_learns_from_positives_alone_in_a_pipeline(learner):
    (X, _, y), (test, truth, _) = gaussians(0), gaussians(1)
    assert (
        make_pipeline(StandardScaler(), learner.set_params(random_state=0)).fit(X, y).score(test, truth)
        > 0.89
    )


def test_hd_pan_with_every_row_selected_is_pan():
    X, _, y = gaussians(0)
    whole, pan = (
        each.fit(X, y).decision_function(X)
        for each in (HDPAN(share=1, max_epochs=3, random_state=0), PAN(max_epochs=3, random_state=0))
    )
    assert whole == pytest.approx(pan, abs=1e-3)


@pytest.mark.slow
def test_stopping_without_negatives_avoids_the_collapse():
    (X, _, y), (test, truth, _) = (gaussians(seed, 0.5, 40, 400, features=30, apart=12) for seed in (0, 1))
    learner, accuracies = HDPAN(network="paper", max_epochs=25, patience=None, random_state=0), []
    learner.fit(X, y, on_round=lambda _: accuracies.append(learner.score(test, truth)))
    assert learner.score(test, truth) > accuracies[-1] + 0.05


def test_dist_pu_is_not_given_up_on_in_its_warm_up_and_then_learns_by_more_terms():
    X, _, y = gaussians(0)
    losses = [
        epoch.loss for epoch in DistPU(0.4, max_epochs=8, patience=1, random_state=0).fit(X, y).history_
    ]
    assert losses[4] > losses[3] + 0.3


def test_a_member_ends_as_it_was_at_its_best_epoch():
    (X, _, y), (other, truth, _) = gaussians(0, apart=1.5), gaussians(1, apart=1.5)
    learner = NNPU(0.4, patience=3, random_state=0).fit(X, y, validation=(other, truth))
    merits = [epoch.merit for epoch in learner.history_]
    assert learner.score(other, truth) == max(merits) == merits[-4] > merits[-1]
    assert learner.termination_ == "no_gain"
    assert json.dumps([dataclasses.asdict(epoch) for epoch in learner.history_])


@pytest.mark.parametrize(("network", "shape"), [("paper", (8, 8)), ("paper", (6, 6, 3)), ("cnn", (9, 9, 3))])
def test_images_are_learnt_repeatably_and_saliency_points_at_what_matters(network, shape):
    random = np.random.default_rng(0)
    images, truth = random.normal(size=(400, *shape)), np.arange(400) % 2
    images[truth == 1, :3] += 3
    X, y = images.reshape(400, -1), np.where(np.arange(400) < 200, 2 * truth - 1, -1)
    settings = {"network": network, "image_shape": shape, "augment": True, "max_epochs": 2, "random_state": 0}
    first, again = (NNPU(0.5, **settings).fit(X, y) for _ in range(2))
    assert first.score(X, truth) > 0.9
    assert np.array_equal(first.decision_function(X), again.decision_function(X))
    by_line = first.saliency(X).reshape(400, shape[0], -1).mean(axis=(0, 2))
    assert by_line[:3].mean() > by_line[-2:].mean()


def test_members_convert_to_plain_networks_and_missing_values_read_as_the_mean():
    X, _, y = gaussians(0)
    X[::7, 1] = np.nan
    learner = HDPAN(trusted_features=[0], members=2, max_epochs=2, random_state=0).fit(X, y)
    rows = torch.tensor(np.nan_to_num(StandardScaler().fit_transform(X)), dtype=torch.float32)
    for plain, network in zip(learner.as_networks(), learner.networks_, strict=True):
        assert plain.decision_function(X) == pytest.approx(network(rows).detach().numpy(), abs=1e-4)


@pytest.mark.parametrize(
    ("learner", "y", "reason"),
    [
        (HDPAN(), [1] * 4, "one class only.*unlabelled ones -1"),
        (UPU(), [-1] * 4, "Every label is -1"),
        (PAN(), [0, 0, -1, -1], "one class only"),
        (HDPAN(alpha=1), [1, 1, -1, -1], "alpha"),
        (NNPU(1.0), [1, 1, -1, -1], "prior"),
        (PAN(image_shape=(2, 2)), [1, 1, -1, -1], "a row has 2 values"),
        (DistPU(augment=True), [1, 1, -1, -1], "Give image_shape"),
    ],
)
def test_what_cannot_be_learnt_is_refused_with_the_reason(learner, y, reason):
    with pytest.raises(ValueError, match=reason):
        learner.fit(np.eye(4, 2), y)


def test_tri_training_does_not_import_pytorch():
    check = "import sys; from lungmark.learn import PLTriTraining; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
