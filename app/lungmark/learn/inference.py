"""A fitted `Network`'s answers from its weights alone, which spares importing scikit-learn."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lungmark.learn.arrays import Floats

Weights = Mapping[str, NDArray[Any]]


def standardised(weights: Weights, table: Floats) -> Floats:
    standard: Floats = table - weights["mean"]
    standard /= weights["scale"]
    standard[np.isnan(standard)] = 0
    return standard


def log_odds(weights: Weights, table: Floats) -> Floats:
    inputs = standardised(weights, table)
    hidden = np.tanh(inputs @ weights["hidden_weight"] + weights["hidden_bias"])
    decision: Floats = hidden @ weights["output_weight"] + inputs @ weights["direct_weight"]
    decision += weights["output_bias"]
    return decision


def weighted_sum(terms: Sequence[tuple[float, Weights]], constant: float = 0) -> Weights:
    """One network, with the hidden units of all, whose log-odds are the weighted sum of theirs."""
    plain = [(factor, _unstandardised(weights)) for factor, weights in terms]
    features = len(plain[0][1]["direct_weight"])
    return {
        "mean": np.zeros(features),
        "scale": np.ones(features),
        "hidden_weight": np.hstack([each["hidden_weight"] for _, each in plain]),
        "hidden_bias": np.hstack([each["hidden_bias"] for _, each in plain]),
        "output_weight": np.hstack([factor * each["output_weight"] for factor, each in plain]),
        "direct_weight": np.sum([factor * each["direct_weight"] for factor, each in plain], axis=0),
        "output_bias": np.sum([factor * each["output_bias"] for factor, each in plain], axis=0) + constant,
    }


def _unstandardised(weights: Weights) -> Weights:
    """The same function of a table that has no missing values."""
    hidden, direct = (
        weights["hidden_weight"] / weights["scale"][:, None],
        weights["direct_weight"] / weights["scale"],
    )
    return {
        "hidden_weight": hidden,
        "hidden_bias": weights["hidden_bias"] - weights["mean"] @ hidden,
        "output_weight": weights["output_weight"],
        "direct_weight": direct,
        "output_bias": weights["output_bias"] - weights["mean"] @ direct,
    }
