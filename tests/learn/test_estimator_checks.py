from functools import partial

from sklearn.utils.estimator_checks import parametrize_with_checks

from lungmark.learn import (
    HDPAN,
    NNPU,
    PAN,
    UPU,
    ACTriTraining,
    DistPU,
    Network,
    PLTriTraining,
    Single,
    TriTraining,
)

QUICK = Network(steps=40)


def expected_failures(estimator):
    if isinstance(estimator, Network):
        return {}
    # scikit-learn excuses its own semi-supervised estimators from this part of the check, by name.
    return {"check_classifiers_classes": "It uses -1 as a class, and here -1 means unlabelled."}


@parametrize_with_checks(
    [QUICK, *(kind(QUICK) for kind in (Single, TriTraining, ACTriTraining, PLTriTraining))]
    + [kind(max_epochs=2) for kind in (HDPAN, PAN, UPU, NNPU, DistPU)],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setattr("lungmark.learn.pu.prior.Network", partial(Network, steps=20))
    check(estimator)
