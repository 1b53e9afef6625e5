import csv
import json
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from lungmark.learn import ACTriTraining, Network, PLTriTraining, TriTraining
from tests.real_data import DATA, needs_real_data

FAMILY = [TriTraining, ACTriTraining, PLTriTraining]
QUICK = Network(steps=60)


def hide(y, labelled_share, seed):
    _, hidden = train_test_split(np.arange(len(y)), train_size=labelled_share, stratify=y, random_state=seed)
    partly = y.copy()
    partly[hidden] = -1
    return partly


def wdbc(seed=0, labelled_share=0.1):
    X, y = load_breast_cancer(return_X_y=True)
    return X, hide(y, labelled_share, seed)


def retrainings(learner, member=None):
    members = range(3) if member is None else [member]
    return [r.updates[m] for r in learner.history_ for m in members if r.updates[m].retrained]


class CountingTree(DecisionTreeClassifier):
    def fit(self, X, y):
        self.row_count_ = len(X)
        return super().fit(X, y)


@pytest.fixture(scope="module")
def runs():
    """Each learner on wdbc. Trees err enough to keep the loop going past its first round."""
    tree = CountingTree(max_features=1)
    return {kind: [kind(tree, random_state=seed).fit(*wdbc(seed)) for seed in range(12)] for kind in FAMILY}


@pytest.mark.slow
def test_the_critic_both_allows_and_refuses_editing_on_wdbc():
    learners = [PLTriTraining(random_state=seed).fit(*wdbc(seed)) for seed in range(6)]
    updates = [update for learner in learners for update in retrainings(learner)]
    assert {update.edited for update in updates if update.kept < update.offered} == {True, False}


def test_literal_estimates_miss_errors_that_out_of_fold_estimates_see():
    def first_errors(estimate):
        learner = PLTriTraining(KNeighborsClassifier(1), estimate=estimate, random_state=0)
        return np.mean([update.error for update in learner.fit(X, y).history_[0].updates])

    # The labels are noise, so the true error is 0.5.
    random = np.random.default_rng(0)
    X, y = random.normal(size=(700, 3)), np.concatenate([random.integers(2, size=600), np.full(100, -1)])
    assert first_errors("literal") < 0.2
    assert first_errors("out_of_fold") == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(("estimate", "error", "recall"), [("out_of_fold", 0.5 / 21, 0.5), ("literal", 0, 0)])
def test_estimates_when_none_of_20_labelled_rows_is_wrong(estimate, error, recall):
    X, y = make_blobs(200, centers=[[0, 0], [50, 50]], random_state=0)
    learner = PLTriTraining(KNeighborsClassifier(1), estimate=estimate, random_state=0).fit(
        X, hide(y, 0.1, 0)
    )
    assert {(u.error, u.recall, u.offered) for u in learner.history_[0].updates} == {(error, recall, 180)}


def test_groups_stop_a_patient_from_vouching_for_itself():
    random = np.random.default_rng(0)
    patients = np.arange(1000) // 10
    X = random.normal(size=(100, 4))[patients] + random.normal(scale=0.01, size=(1000, 4))
    y = np.where(patients % 5 == 0, -1, patients % 2)
    learner = TriTraining(KNeighborsClassifier(1), max_rounds=1, random_state=0)
    assert learner.fit(X, y).history_[0].updates[0].error < 0.01
    assert learner.fit(X, y, groups=patients).history_[0].updates[0].error > 0.3


def test_each_learner_edits_when_it_should(runs):
    assert not any(u.edited for learner in runs[TriTraining] for u in retrainings(learner))
    assert all(u.edited for learner in runs[ACTriTraining] for u in retrainings(learner))
    for u in (u for learner in runs[PLTriTraining] for u in retrainings(learner)):
        assert u.edited == (0 < u.offered - u.kept <= 2 * u.recall * u.error * u.offered)


@pytest.mark.parametrize("kind", FAMILY)
def test_every_later_update_meets_its_theorem(runs, kind):
    pairs = [pair for learner in runs[kind] for m in range(3) for pair in pairwise(retrainings(learner, m))]
    assert pairs
    for last, update in pairs:
        if kind is PLTriTraining and last.edited:
            size, mislabelled = last.kept, (1 - last.recall) * last.error * last.offered
        else:
            size, mislabelled = last.offered, last.error * last.offered
        assert update.offered > size
        assert update.error * update.offered < mislabelled


@pytest.mark.parametrize("kind", FAMILY)
def test_a_classifier_ends_trained_on_the_labelled_rows_and_its_last_set(runs, kind):
    for learner in runs[kind]:
        for member, tree in enumerate(learner.estimators_):
            last = retrainings(learner, member)[-1]
            assert tree.row_count_ == 56 + (last.kept if last.edited else last.offered)


def test_round_1_takes_the_whole_agreed_set_of_the_pool():
    learner = TriTraining(GaussianNB(), keep_balance=False, max_unlabelled=100, random_state=0).fit(*wdbc())
    assert all(80 < update.offered == update.agreed <= 100 for update in learner.history_[0].updates)


def test_unlabelled_rows_lower_the_error_of_weak_trees_on_wdbc(runs):
    X, truth = load_breast_cancer(return_X_y=True)
    initial = [
        PLTriTraining(CountingTree(max_features=1), max_rounds=0, random_state=seed).fit(*wdbc(seed))
        for seed in range(12)
    ]
    before, after = (np.mean([1 - m.score(X, truth) for m in ms]) for ms in (initial, runs[PLTriTraining]))
    assert after < before


@pytest.mark.parametrize("kind", FAMILY)
def test_with_no_unlabelled_rows_it_is_its_three_initial_networks(kind):
    X, y = wdbc()
    initial = TriTraining(QUICK, max_rounds=0, random_state=0).fit(X, y)
    learner = kind(QUICK, random_state=0).fit(X[y >= 0], y[y >= 0])
    assert (learner.history_, learner.termination_) == ([], "no_unlabelled")
    for network, expected in zip(learner.estimators_, initial.estimators_, strict=True):
        np.testing.assert_array_equal(network.predict_proba(X), expected.predict_proba(X))


def test_prediction_and_probability_follow_the_majority():
    X, y = wdbc()
    learner = TriTraining(QUICK, max_rounds=0, random_state=0).fit(X, y)
    votes = sum(network.predict(X) for network in learner.estimators_)
    assert set(votes) == {0, 1, 2, 3}
    np.testing.assert_array_equal(learner.predict(X), votes >= 2)
    np.testing.assert_array_equal(learner.predict_proba(X)[:, 1] > 0.5, votes >= 2)


@pytest.mark.parametrize("base", [QUICK, make_pipeline(StandardScaler(), ExtraTreeClassifier())])
def test_a_seed_repeats_exactly(base):
    X, y = wdbc()
    first, again, other = (PLTriTraining(base, random_state=seed).fit(X, y) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.predict_proba(X), again.predict_proba(X))
    assert first.history_ == again.history_ != other.history_


def test_rounds_are_reported_as_json_until_nothing_changes():
    seen = []
    learner = PLTriTraining(QUICK, random_state=0).fit(*wdbc(), on_round=seen.append)
    assert seen == learner.history_
    records = json.loads(json.dumps([asdict(each) for each in seen], allow_nan=False))
    assert [record["number"] for record in records] == list(range(1, len(seen) + 1))
    changed = [any(update["retrained"] for update in record["updates"]) for record in records]
    assert changed == [True] * (len(seen) - 1) + [False]
    assert learner.termination_ == "no_change"


def test_max_rounds_stops_the_loop():
    learner = PLTriTraining(QUICK, max_rounds=1, random_state=0).fit(*wdbc())
    assert (len(learner.history_), learner.termination_) == (1, "max_rounds")


def test_on_round_can_cancel():
    rounds = []

    def cancel(finished):
        rounds.append(finished.number)
        raise InterruptedError

    learner = PLTriTraining(QUICK, random_state=0)
    with pytest.raises(InterruptedError):
        learner.fit(*wdbc(), on_round=cancel)
    assert rounds == [1]


def test_one_patient_with_five_positives_is_enough():
    X = np.random.default_rng(0).normal(size=(3000, 5))
    X[:5] += 2
    X[-50:] += 2
    y = np.repeat([1, 0, -1], [5, 995, 2000])
    learner = PLTriTraining(Network(class_weight="balanced"), random_state=0).fit(X, y, groups=["a"] * 3000)
    assert retrainings(learner)
    assert learner.predict(X[-50:]).mean() > 0.8
    assert learner.predict(X[1000:-50]).mean() < 0.05


def test_named_classes_and_a_base_without_probabilities_in_a_pipeline():
    X, truth = load_breast_cancer(return_X_y=True)
    names = np.array(["malignant", "benign"], dtype=object)[truth]
    pipeline = make_pipeline(StandardScaler(), PLTriTraining(LinearSVC(), random_state=0))
    assert pipeline.fit(X, hide(names, 0.1, 0)).score(X, names) > 0.9
    assert not hasattr(pipeline, "predict_proba")


@needs_real_data
def test_categories_and_missing_values_of_hepatitis():
    with (DATA / "uci" / "hepatitis.csv").open() as file:
        _, *rows = csv.reader(file)
    codes = {"no": 0, "yes": 1, "male": 0, "female": 1, "LIVE": 0, "DIE": 1, "": np.nan}
    table = np.array([[float(codes.get(cell, cell)) for cell in row] for row in rows])
    X, truth = table[:, :-1], table[:, -1].astype(int)
    y = hide(truth, 0.3, 0)
    network = Network(class_weight="balanced")
    learner = ACTriTraining(network, categorical_features=[*range(1, 13), 18], random_state=0).fit(X, y)
    assert any(0 < update.kept < update.offered for update in retrainings(learner))
    flagged = learner.predict(X)
    assert flagged[(y == -1) & (truth == 1)].mean() > 2 * flagged[(y == -1) & (truth == 0)].mean()


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        ([1, 1, 1, -1, -1, -1], "-1 means unlabelled, which leaves one class"),
        ([0, 0, 0, -1, -1, -1], "one class only"),
        ([-1] * 6, "Every label is -1"),
        ([0, 0, 1, 1, 2, -1], "Only binary"),
        ([0, 0, 0, 1, -1, -1], "single labelled row"),
        (["a", "a", "b", "b", "-1", "-1"], "dtype=object"),
        ([0, 1], "inconsistent numbers of samples"),
    ],
)
def test_unusable_labels_are_refused_with_the_reason(y, reason):
    with pytest.raises(ValueError, match=reason):
        PLTriTraining(QUICK).fit(np.arange(6.0)[:, None], y)


def test_an_infinity_in_an_unlabelled_row_is_refused():
    with pytest.raises(ValueError, match="infinity"):
        PLTriTraining().fit([[0], [1], [2], [3], [np.inf]], [0, 0, 1, 1, -1])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("estimate", "oof"),
        ("folds", 1),
        ("max_rounds", -1),
        ("max_unlabelled", 0),
        ("categorical_features", [30]),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        PLTriTraining(**{name: value}).fit(*wdbc())
