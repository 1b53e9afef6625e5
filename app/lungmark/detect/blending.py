"""Building on the starter: a site's head moves its scores only as far as unseen patients bear out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from lungmark.detect.detector import Detector
from lungmark.detect.examples import Examples
from lungmark.detect.froc import RATES
from lungmark.detect.labels import Label
from lungmark.learn.inference import Weights, weighted_sum

UNTESTED_SHARE = 0.25

_SHARES = np.array([0, 0.25, 0.5, 0.75, 1])
_SOFTNESS = 0.5

Floats = NDArray[np.float64]


def on_scale_of(starter: Detector, own: Detector, features: NDArray[np.float32]) -> Detector:
    """With the mean and spread that the starter's log-odds have on these rows. Learners differ in both."""
    wanted, given = starter.log_odds(features), own.log_odds(features)
    gain = float(wanted.std() / max(given.std(), 1e-6))
    shift = float(wanted.mean() - gain * given.mean())
    return replace(own, networks=[weighted_sum([(gain, network)], shift) for network in own.networks])


def blended(starter: Detector, own: Detector, share: float) -> Detector:
    """Each of its networks is one of the starter's and one of the site's. The threshold is the starter's."""

    def blend(number: int) -> Weights:
        mine = own.networks[number % len(own.networks)]
        return weighted_sum([(1 - share, starter.networks[number]), (share, mine)])

    return replace(starter, networks=[blend(number) for number in range(len(starter.networks))])


def share_borne_out(unseen: Examples, starters: Floats, own: Floats) -> float:
    """The least share that finds the nodules about as well as the best does: to within a standard error."""
    is_nodule = unseen.labels == Label.POSITIVE
    scans = unseen.scan_share[~is_nodule].sum()
    found = np.array([_found((1 - share) * starters + share * own, is_nodule, scans) for share in _SHARES])
    behind = found[found.mean(axis=1).argmax()] - found
    as_good = behind.mean(axis=1) <= behind.std(axis=1) / np.sqrt(is_nodule.sum())
    return float(_SHARES[as_good.argmax()])


def _found(log_odds: Floats, is_nodule: NDArray[np.bool_], scans: float) -> Floats:
    """For each nodule, the share of `RATES` at which it is found; softly, since there are few."""
    normal = np.sort(log_odds[~is_nodule])[::-1]
    cuts = np.interp(np.multiply(RATES, scans), np.arange(len(normal)), normal)
    shares: Floats = expit((log_odds[is_nodule, None] - cuts) / _SOFTNESS).mean(axis=1)
    return shares
