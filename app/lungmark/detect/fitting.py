"""Training a detector's head, by any of the learners."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from lungmark import learn
from lungmark.detect.blending import UNTESTED_SHARE, Floats, blended, on_scale_of, share_borne_out
from lungmark.detect.code_version import code_version
from lungmark.detect.detector import Detector, compressed
from lungmark.detect.examples import Examples, TooFewExamples, patient_folds
from lungmark.detect.labels import Label
from lungmark.detect.learners import Learner
from lungmark.detect.lung_blocks import FEATURES
from lungmark.detect.operating_point import tuned
from lungmark.detect.profiles import Profile
from lungmark.learn import Epoch, Network, Round
from lungmark.progress import Progress, unwatched

MIN_BLOCKS_OF_A_CLASS = 5

_FOLDS = 3
# The starter's nodules that a site's head learns from too. They carry a first few marks, and then fade.
_ANCHORS = 10
# Trusted features, and the penalty on the rest. Weighing all alike from a few patients does far worse.
_AFRESH = {Profile.CONTEXT: (("evidence",), 20), Profile.PAPER: ((), 1)}
_AT_A_SITE = (("evidence", "cube"), 10)
_ESTIMATORS = {
    Learner.PL_TRI_TRAINING: "PLTriTraining",
    Learner.AC_TRI_TRAINING: "ACTriTraining",
    Learner.TRI_TRAINING: "TriTraining",
    Learner.SINGLE: "Single",
    Learner.HD_PAN: "HDPAN",
    Learner.PAN: "PAN",
    Learner.UPU: "UPU",
    Learner.NNPU: "NNPU",
    Learner.DIST_PU: "DistPU",
}


@dataclass(frozen=True, eq=False)
class Start:
    """What a site's head builds on: the starter's, and the rows that it learnt from.

    After fine-tuning, `as_it_sees` are the site's rows with the features that they had before.
    """

    detector: Detector
    examples: Examples
    as_it_sees: Examples | None = None

    @classmethod
    def from_bytes(cls, head: bytes, examples: bytes) -> Self:
        return cls(Detector.from_bytes(Profile.CONTEXT, head), Examples.from_bytes(examples))


@dataclass(frozen=True, eq=False)
class Fit:
    """`rounds` are the detector as it was before co-training, and after each round of it.

    `threshold_patients` is how many patients set the threshold, and `share`, the site's part in the score.
    """

    detector: Detector
    rounds: list[Detector]
    history: list[Round] | list[Epoch]
    termination: str
    threshold_patients: int = 0
    share: float = 1

    def summary(self, examples: Examples) -> dict[str, object]:
        """What a model's record says of its training."""
        return {
            **code_version(),
            "positive_blocks": examples.count(Label.POSITIVE),
            "negative_blocks": examples.count(Label.NEGATIVE),
            "unlabelled_blocks": examples.count(Label.UNLABELLED),
            "threshold_patients": self.threshold_patients,
            "share": self.share,
            "history": [asdict(each) for each in self.history],
            "termination": self.termination,
        }

    def changed(self, change: Callable[[Detector], Detector]) -> Self:
        return replace(self, detector=change(self.detector), rounds=[*map(change, self.rounds)])


def fit_detector(
    examples: Examples,
    profile: Profile,
    seed: int,
    progress: Progress = unwatched,
    learner: Learner = Learner.PL_TRI_TRAINING,
    start: Start | None = None,
) -> Fit:
    """Train on all examples; set the rest on scores from fits that did not see the patient scored."""
    if start and not examples.count(Label.POSITIVE):
        raise TooFewExamples("The marks give 0 nodule blocks: none lies on a candidate in the lungs.")

    def anchored(rows: Examples) -> Examples:
        return rows + start.examples.anchors(_ANCHORS, seed) if start else rows

    _require_enough(anchored(examples), learner)
    dealt = patient_folds(examples.patients, examples.labels == Label.POSITIVE, _FOLDS)
    folds = [fold for fold in dealt if _can_learn(anchored(examples.take(~fold)), learner)]
    fit_on = partial(_fit, profile, learner, seed, start)
    steps, log_odds = len(folds) + 1, np.full(len(examples.labels), np.nan)
    for step, fold in enumerate(folds):
        stage = _Stage(f"Cross-validating, fold {step + 1} of {len(folds)}", step, steps, progress)
        detector = fit_on(anchored(examples.take(~fold)), stage).detector
        log_odds[fold] = detector.log_odds(examples.features[fold])
    fit = fit_on(anchored(examples), _Stage("Training", len(folds), steps, progress))
    return _settled(fit, start, examples, log_odds)


def _settled(fit: Fit, start: Start | None, examples: Examples, log_odds: Floats) -> Fit:
    """With its share and its threshold, as far as the rows that have cross-validated log-odds can tell."""
    # Without signed reads the unlabelled blocks stand in for normal ones, which nearly all of them are.
    even = examples.scan_share > 0
    normal = Label.NEGATIVE if _has_enough(examples.take(even), Label.NEGATIVE) else Label.UNLABELLED
    scored = even & ~np.isnan(log_odds) & np.isin(examples.labels, (Label.POSITIVE, normal))
    unseen, log_odds, flags = examples.take(scored), log_odds[scored], None
    can_tell = _has_enough(unseen, Label.POSITIVE, normal)
    if start:
        starters = start.detector.log_odds(unseen.features)
        share = share_borne_out(unseen, starters, log_odds) if can_tell else UNTESTED_SHARE
        fit = replace(fit.changed(lambda own: blended(start.detector, own, share)), share=share)
        log_odds = (1 - share) * starters + share * log_odds
        flags = (
            start.detector.score((start.as_it_sees or examples).features[scored]) >= start.detector.threshold
        )
    if not can_tell:
        return fit
    point = tuned(fit.detector, unseen, log_odds, flags)
    fit = fit.changed(lambda detector: replace(point, networks=detector.networks))
    return replace(fit, threshold_patients=len(np.unique(unseen.patients)))


@dataclass(frozen=True)
class _Stage:
    name: str
    step: int
    steps: int
    progress: Progress

    def __call__(self, finished: Round | Epoch | None = None) -> None:
        self.progress(f"{self.name}: round {finished.number + 1 if finished else 1}", self.step, self.steps)


def _fit(
    profile: Profile, learner: Learner, seed: int, start: Start | None, examples: Examples, stage: _Stage
) -> Fit:
    stage()
    kind, X = getattr(learn, _ESTIMATORS[learner]), compressed(examples.features)
    names, alpha = _AT_A_SITE if start else _AFRESH[profile]
    trusted = [FEATURES[profile].index(name) for name in names]
    if learner.needs_negatives:
        base = Network(class_weight="balanced", alpha=alpha, trusted_features=trusted)
        fitted = kind(base, random_state=seed).fit(X, examples.labels, examples.patients, stage)
        networks, rounds = fitted.estimators_, fitted.stages_
    else:
        y = np.where(examples.labels == Label.POSITIVE, Label.POSITIVE, Label.UNLABELLED)
        fitted = kind(trusted_features=trusted, members=3, random_state=seed).fit(
            X, y, examples.patients, stage
        )
        networks, rounds = fitted.as_networks(), []
    last, *earlier = (
        Detector(profile, [network.weights() for network in each]) for each in (networks, *rounds)
    )
    fit = Fit(last, earlier, fitted.history_, fitted.termination_)
    return fit.changed(lambda own: on_scale_of(start.detector, own, examples.features)) if start else fit


def _has_enough(examples: Examples, *labels: Label) -> bool:
    return min(map(examples.count, labels)) >= MIN_BLOCKS_OF_A_CLASS


def _can_learn(examples: Examples, learner: Learner) -> bool:
    others = [Label.NEGATIVE] if learner.needs_negatives else [Label.NEGATIVE, Label.UNLABELLED]
    return any(_has_enough(examples, Label.POSITIVE, other) for other in others)


def _require_enough(examples: Examples, learner: Learner) -> None:
    if not _can_learn(examples, learner):
        raise TooFewExamples(
            f"The marks give {examples.count(Label.POSITIVE)} nodule blocks and the reads "
            f"{examples.count(Label.NEGATIVE)} normal blocks in the lungs; {learner} needs at least "
            f"{MIN_BLOCKS_OF_A_CLASS} of {'each' if learner.needs_negatives else 'the first'}. "
            "Mark more nodules, or larger ones, and sign the reads."
        )
