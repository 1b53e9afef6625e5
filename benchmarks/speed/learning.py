"""The learners beside sslearn's Tri-training, on synthetic rows."""

import pandas as pd
from sklearn.neural_network import MLPClassifier
from sslearn.wrapper import TriTraining

from benchmarks.measuring import cost_of_command, in_new_process
from benchmarks.speed import calls
from benchmarks.speed.rows import COMMAND, PYTHON, Input, Row
from lungmark import learn
from tests.servers import LUNGMARK

# Chosen on other seeds, as the quickest that was about as accurate as any.
LIKE_THE_PEER = {
    "estimator": MLPClassifier(max_iter=30, learning_rate_init=0.01, alpha=0.3),
    "max_unlabelled": 4000,
}


def learners(stage):
    for given in stage.inputs("unlabelled rows", 10_000, 100_000):
        ours = [("`TriTraining`", learn.TriTraining(), 4), ("`PLTriTraining`", learn.PLTriTraining(), 1)]
        peers_s, peers_accuracy = {}, ""
        # Any fit of MLPs takes many seconds, so they are compared at one size.
        if given.size == "usual":
            cost, accuracy = _fit(TriTraining(MLPClassifier(random_state=0)), given)
            peers_s, peers_accuracy = {"sslearn": cost.wall_s}, f" ({accuracy:.1%})"
            ours += [
                ("`TriTraining` of MLPs", learn.TriTraining(**LIKE_THE_PEER, estimate="literal"), 4),
                ("`PLTriTraining` of MLPs", learn.PLTriTraining(**LIKE_THE_PEER), 1),
            ]
        for feature, learner, target in ours:
            cost, accuracy = _fit(learner, given)
            yield Row(feature, PYTHON, given, cost, peers_s, target, f"{accuracy:.1%}{peers_accuracy}")
    if "small" in stage.sizes:
        yield _every_learner(stage.folder() / "table.csv")


def _fit(learner, given):
    return in_new_process(calls.fit, learner.set_params(random_state=0), given.amount)


def _every_learner(table):
    (X, y), _ = calls.problem(40, 160)
    pd.DataFrame(X).assign(label=y).to_csv(table, index=False)
    cost = cost_of_command([LUNGMARK, "compare-learners", table, "--folds", 2], "2 folds")
    return Row("Comparing every learner, in two folds", COMMAND, Input("small", len(y), "rows"), cost)
