"""Tri-training, AC-Tri-training and PL-Tri-training: one loop, and three ways to decide on an update."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, check_scalar, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from lungmark.learn.arrays import Floats, Labels, Rows
from lungmark.learn.co_training import CoTraining, Editing
from lungmark.learn.committee import Committee
from lungmark.learn.editing import RemoveOnly
from lungmark.learn.estimates import Estimates, LiteralEstimates, OutOfFoldEstimates
from lungmark.learn.folds import held_out_folds
from lungmark.learn.history import Round
from lungmark.learn.hvdm import HVDM
from lungmark.learn.labels import UNLABELLED, encode_partly_labelled
from lungmark.learn.network import Network


class TriTraining(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Zhou and Li's Tri-training: each of three classifiers learns from the rows on which the others agree.

    Parameters
    ----------
    estimator : any scikit-learn classifier; a `Network` by default. Its seeds are drawn from `random_state`.
    max_rounds : the most rounds of co-labelling. 0 leaves the three initial classifiers.
    estimate : "out_of_fold" measures ê and r on held-out rows and smooths them. "literal" measures them on
        the training rows, as the paper does.
    folds : the most folds for the out-of-fold estimates.
    keep_balance : whether a co-labelled set is cut to the class shares of the labelled rows.
    max_unlabelled : the size of the random sample of unlabelled rows that is used, or None for all.
    categorical_features : the columns whose numbers are codes for categories, for the distance in editing.
    random_state : seeds every random choice.

    Attributes
    ----------
    estimators_ : the three classifiers. They predict 0 or 1, an index into `classes_`.
    stages_ : the three as they were at first, and after each round.
    history_ : a `Round` for each round.
    termination_ : "no_change", "max_rounds" or "no_unlabelled".
    """

    _editing: ClassVar[Editing] = "never"

    def __init__(
        self,
        estimator: Any = None,
        *,
        max_rounds: int = 10,
        estimate: Literal["out_of_fold", "literal"] = "out_of_fold",
        folds: int = 3,
        keep_balance: bool = True,
        max_unlabelled: int | None = 20_000,
        categorical_features: Sequence[int] = (),
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.max_rounds = max_rounds
        self.estimate = estimate
        self.folds = folds
        self.keep_balance = keep_balance
        self.max_unlabelled = max_unlabelled
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        on_round: Callable[[Round], object] | None = None,
    ) -> Self:
        """Learns from X, where `y == -1` marks an unlabelled row.

        `groups` names the patient of each row, so that the estimates hold out whole patients. `on_round` is
        called after each round, and may predict, or raise to cancel the fit.
        """
        table, targets = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_consistent_length(table, groups)
        self._check_parameters()
        self.classes_, labels = encode_partly_labelled(targets)
        random = check_random_state(self.random_state)

        labelled = np.flatnonzero(labels != UNLABELLED)
        labelled_groups = None if groups is None else np.asarray(groups)[labelled]
        used = np.concatenate([labelled, self._draw_pool(labels, random)])
        table, labels = table[used], labels[used]
        committee = Committee(self._base(), table, labels, np.arange(len(labelled)), random)

        self.estimators_ = committee.members
        self.stages_ = [list(committee.members)]
        self.history_: list[Round] = []
        self.termination_ = "max_rounds" if UNLABELLED in labels else "no_unlabelled"
        if UNLABELLED in labels and self.max_rounds > 0:
            estimates = self._estimates(committee, table, labels, labelled_groups, random)
            editor = RemoveOnly(HVDM(table, labels, self.categorical_features), len(table))
            training = CoTraining(
                committee, labels, estimates, editor, self._editing, self.keep_balance, random
            )
            self.termination_ = self._run_rounds(training, on_round)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The majority vote of the three classifiers."""
        table = self._checked(X)
        votes = np.sum([member.predict(table) for member in self.estimators_], axis=0)
        winners: Labels = (2 * votes > len(self.estimators_)).astype(np.intp)
        return self.classes_[winners]

    @available_if(lambda self: hasattr(self._base(), "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Floats:
        """The median of the three classifiers' probabilities, which passes 0.5 just where the vote turns."""
        table = self._checked(X)
        median: Floats = np.median([member.predict_proba(table) for member in self.estimators_], axis=0)
        return median

    def _draw_pool(self, labels: Labels, random: np.random.RandomState) -> Rows:
        # A stream of its own, so that the initial classifiers do not depend on the unlabelled rows.
        own_stream = np.random.default_rng(random.randint(2**31 - 1))
        return own_stream.permutation(np.flatnonzero(labels == UNLABELLED))[: self.max_unlabelled]

    def _estimates(
        self,
        committee: Committee,
        X: Floats,
        labels: Labels,
        groups: NDArray[Any] | None,
        random: np.random.RandomState,
    ) -> Estimates:
        if self.estimate == "literal":
            return LiteralEstimates(committee, labels)
        labelled = np.flatnonzero(labels != UNLABELLED)
        folds = [labelled[fold] for fold in held_out_folds(labels[labelled], groups, self.folds, random)]
        return OutOfFoldEstimates(self._base(), X, labels, folds, random)

    def _run_rounds(self, training: CoTraining, on_round: Callable[[Round], object] | None) -> str:
        for number in range(1, self.max_rounds + 1):
            latest = Round(number, training.run_round())
            self.history_.append(latest)
            self.stages_.append(list(self.estimators_))
            if on_round is not None:
                on_round(latest)
            if not any(update.retrained for update in latest.updates):
                return "no_change"
        return "max_rounds"

    def _base(self) -> Any:
        return Network() if self.estimator is None else self.estimator

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "estimators_")
        table: Floats = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        return table

    def _check_parameters(self) -> None:
        check_scalar(self.max_rounds, "max_rounds", Integral, min_val=0)
        check_scalar(self.folds, "folds", Integral, min_val=2)
        if self.max_unlabelled is not None:
            check_scalar(self.max_unlabelled, "max_unlabelled", Integral, min_val=1)
        for column in self.categorical_features:
            check_scalar(column, "categorical_features", Integral, min_val=0, max_val=self.n_features_in_ - 1)
        if self.estimate not in ("out_of_fold", "literal"):
            raise ValueError(f"estimate is {self.estimate!r}. Use 'out_of_fold' or 'literal'.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = get_tags(self._base()).input_tags.allow_nan
        return tags


class ACTriTraining(TriTraining):
    """Tri-training with the acceptance unit alone: RemoveOnly edits every co-labelled set."""

    _editing = "always"


class PLTriTraining(TriTraining):
    """Tri-training with participatory learning: RemoveOnly edits a set when the critic finds that it pays."""

    _editing = "if_it_pays"
