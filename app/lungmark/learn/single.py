"""The baseline that tri-training has to beat: one classifier, which never sees the unlabelled rows."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import validate_data

from lungmark.learn.committee import seeded_copy
from lungmark.learn.history import Round
from lungmark.learn.labels import UNLABELLED, encode_partly_labelled
from lungmark.learn.tri_training import TriTraining


class Single(TriTraining):
    """`estimator`, trained on all the labelled rows, behind the interface of `TriTraining`."""

    def __init__(
        self, estimator: Any = None, *, random_state: int | np.random.RandomState | None = None
    ) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        on_round: Callable[[Round], object] | None = None,
    ) -> Self:
        table, targets = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_consistent_length(table, groups)
        self.classes_, labels = encode_partly_labelled(targets)
        member, labelled = (
            seeded_copy(self._base(), check_random_state(self.random_state)),
            labels != UNLABELLED,
        )
        self.estimators_ = [member.fit(table[labelled], labels[labelled])]
        self.stages_, self.history_, self.termination_ = [self.estimators_], [], "no_rounds"
        return self
