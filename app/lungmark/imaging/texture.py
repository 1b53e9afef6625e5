"""The five texture features of a block."""

from functools import cache

import numpy as np
import scipy
from numpy.typing import NDArray

from lungmark.imaging.blocks import BLOCK_PX

FEATURE_NAMES = (
    "average_density",
    "density_variance",
    "energy_variance",
    "block_activity",
    "spectral_entropy",
)


@cache
def _dct() -> NDArray[np.float64]:
    """At this size two matrix products are several times quicker than a fast transform."""
    return np.asarray(scipy.fft.dct(np.eye(BLOCK_PX), norm="ortho", axis=0))


def texture_features(blocks_hu: NDArray[np.int16]) -> NDArray[np.float64]:
    """Blocks (n, 32, 32) of HU to features (n, 5), in the order of `FEATURE_NAMES`."""
    x = np.clip(blocks_hu + 1024.0, 0, 4095).reshape(-1, BLOCK_PX**2)
    mean = x.mean(axis=1)
    # Without its mean a block has no DC term, and a flat block has no rounding noise to pass for texture.
    deviation = x - mean[:, None]
    ac = np.abs(_dct() @ deviation.reshape(-1, BLOCK_PX, BLOCK_PX) @ _dct().T).reshape(x.shape)[:, 1:]
    activity = ac.sum(axis=1)
    share = np.divide(ac, activity[:, None], out=np.zeros_like(ac), where=ac > 0)
    entropy = -np.vecdot(share, np.log2(share, out=np.zeros_like(share), where=share > 0))
    variance = np.vecdot(deviation, deviation) / BLOCK_PX**2
    return np.column_stack([mean, variance, np.square(x).var(axis=1), activity, entropy])
