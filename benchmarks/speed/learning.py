"""The learners beside sslearn's Tri-training, on synthetic rows."""

import pandas as pd
from sklearn.neural_network import MLPClassifier

from benchmarks.measuring import cost_of_command, in_new_process
from benchmarks.speed import calls
from benchmarks.speed.rows import COMMAND, PYTHON, Row
from lungmark import learn
from tests.servers import LUNGMARK

# Chosen on other seeds, as the quickest that was about as accurate as any.
LIKE_THE_PEER = {
    "estimator": MLPClassifier(max_iter=30, learning_rate_init=0.01, alpha=0.3),
    "max_unlabelled": 4000,
}


def learners(stage):
    ours = [
        ("`TriTraining`", learn.TriTraining(), 4),
        ("`TriTraining` of MLPs", learn.TriTraining(**LIKE_THE_PEER, estimate="literal"), 4),
        ("`PLTriTraining`", learn.PLTriTraining(), 1),
        ("`PLTriTraining` of MLPs", learn.PLTriTraining(**LIKE_THE_PEER), 1),
    ]
    for given in stage.inputs("unlabelled rows", 10_000, 100_000):
        peers_s, peers_accuracy = {}, ""
        # A million rows would take it minutes.
        if given.size != "large":
            cost, accuracy = _fit(_peer(), given)
            peers_s, peers_accuracy = {"sslearn": cost.wall_s}, f" ({accuracy:.1%})"
        for feature, learner, target in ours:
            cost, accuracy = _fit(learner.set_params(random_state=0), given)
            yield Row(feature, PYTHON, given, cost, peers_s, target, f"{accuracy:.1%}{peers_accuracy}")

    for given in stage.inputs("rows", 200, 1000):
        (X, y), _ = calls.problem(given.amount // 5, given.amount - given.amount // 5)
        pd.DataFrame(X).assign(label=y).to_csv(table := stage.folder() / "table.csv", index=False)
        cost = cost_of_command([LUNGMARK, "compare-learners", table, "--folds", 2], "2 folds")
        yield Row("Comparing every learner, in two folds", COMMAND, given, cost)


def _peer():
    from sslearn.wrapper import TriTraining

    return TriTraining(MLPClassifier(random_state=0), random_state=0)


def _fit(learner, given):
    return in_new_process(calls.fit, learner, given.amount)
