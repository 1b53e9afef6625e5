"""Calibrating a detector and setting its review threshold, from the log-odds of patients it has not seen."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from lungmark.detect.detector import Detector
from lungmark.detect.examples import Examples
from lungmark.detect.labels import Label
from lungmark.detect.profiles import Profile

# LUNA16 has 1,186 in 888 scans.
_NODULES_A_SCAN = 1.3
_TAIL_A_SCAN = 8


def tuned(
    detector: Detector,
    unseen: Examples,
    log_odds: NDArray[np.float64],
    flagged_before: NDArray[np.bool_] | None,
) -> Detector:
    """`unseen` has positives, and an even sample of normal blocks; the starter flags `flagged_before`."""
    is_nodule = unseen.labels == Label.POSITIVE
    scans = unseen.scan_share[~is_nodule].sum()
    weights = np.where(is_nodule, _NODULES_A_SCAN * scans / is_nodule.sum(), 1)
    platt = LogisticRegression(C=100).fit(log_odds[:, None], is_nodule, sample_weight=weights)
    # Marks that teach nothing could give a falling slope, which would turn the ranking on its head.
    slope, intercept = max(platt.coef_.item(), 1e-3), platt.intercept_.item()
    if detector.profile is Profile.PAPER:
        cut = _fewest_errors(is_nodule, log_odds)
    else:
        cut = _one_false_finding(log_odds[~is_nodule], scans)
    if flagged_before is not None:
        # Readers give up no nodules for the sake of fewer false findings.
        as_many = [_passed_by(flagged_before[rows].sum(), log_odds[rows]) for rows in (is_nodule, ~is_nodule)]
        cut = min(cut, max(as_many))
    return replace(detector, calibration=(slope, intercept), threshold=float(expit(slope * cut + intercept)))


def _passed_by(count: int, log_odds: NDArray[np.float64]) -> float:
    """Halfway between the last of the highest `count` and the next."""
    falling = np.sort(log_odds)[::-1]
    return float(np.interp(count - 0.5, np.arange(len(falling)), falling)) if count else np.inf


def _one_false_finding(normal: NDArray[np.float64], scans: float) -> float:
    """The log-odds that one normal block a scan exceeds.

    With a few scans the very highest scores are mostly chance, so it is read off an exponential fitted to
    the highest eight a scan.
    """
    count = int(np.clip(round(_TAIL_A_SCAN * scans), 1, len(normal) - 1))
    start, *tail = np.sort(normal)[-count - 1 :]
    return float(start + (np.mean(tail) - start) * np.log(count / scans))


def _fewest_errors(is_nodule: NDArray[np.bool_], log_odds: NDArray[np.float64]) -> float:
    """Where the shares of positives missed and of negatives flagged add up to least.

    Texture alone finds next to nothing at one false finding a scan.
    """
    flagged, found, cuts = roc_curve(is_nodule, log_odds, drop_intermediate=False)
    # The curve's first point flags nothing, at an infinite threshold.
    best = 1 + np.argmax((found - flagged)[1:])
    return float(cuts[best : best + 2].mean())
