"""A trained head: it scores blocks by their features, and is stored as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.special import expit

from lungmark.detect.findings import Detection, merge_flags
from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.profiles import Profile
from lungmark.learn import inference

# The two variances and the block activity span orders of magnitude.
_LOGARITHMIC = slice(1, 4)


def compressed(features: NDArray[np.float32]) -> NDArray[np.float64]:
    """The features, with the logarithm of those that need it. A `Network` standardises them itself."""
    rows = features.astype(np.float64)
    rows[:, _LOGARITHMIC] = np.log1p(rows[:, _LOGARITHMIC])
    return rows


@dataclass(frozen=True, eq=False)
class Detector:
    """A score of `threshold` or more is a flag. `calibration` is a slope and an intercept, in log-odds."""

    profile: Profile
    networks: list[inference.Weights]
    threshold: float = 0.5
    calibration: tuple[float, float] = (1, 0)

    def log_odds(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        """The middle one of the networks' outputs, so that any threshold is a majority vote."""
        middle: NDArray[np.float64] = np.median(self._outputs(features), axis=0)
        return middle

    def score(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        return self.calibrated(self.log_odds(features))

    def calibrated(self, log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
        slope, intercept = self.calibration
        return expit(slope * log_odds + intercept)

    def disagreement(self, features: NDArray[np.float32]) -> float:
        """How far apart the networks' scores are, summed over the blocks."""
        return float(np.ptp(self.calibrated(self._outputs(features)), axis=0).sum())

    def _outputs(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.array([inference.log_odds(network, compressed(features)) for network in self.networks])

    def detect(self, blocks: LungBlocks) -> Detection:
        return merge_flags(blocks, self.score(blocks.features), self.threshold, self.profile)

    def to_bytes(self) -> bytes:
        arrays = {
            "threshold": np.array([self.threshold]),
            "calibration": np.array(self.calibration, dtype=float),
        }
        for number, network in enumerate(self.networks):
            arrays |= {f"{number}/{name}": np.ascontiguousarray(w) for name, w in network.items()}
        return safetensors.numpy.save(arrays)

    @classmethod
    def from_bytes(cls, profile: Profile, data: bytes) -> Self:
        arrays = safetensors.numpy.load(data)
        weights: dict[str, dict[str, NDArray[np.generic]]] = {}
        for key in sorted(arrays):
            number, is_weight, name = key.partition("/")
            if is_weight:
                weights.setdefault(number, {})[name] = arrays[key]
        slope, intercept = arrays["calibration"].tolist()
        return cls(profile, list(weights.values()), arrays["threshold"].item(), (slope, intercept))
