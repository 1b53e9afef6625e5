"""Choosing how a volume becomes blocks."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.paper import describe_blocks
from lungmark.imaging.volume import Volume

# Takes a volume and its lung mask.
Describe = Callable[[Volume, NDArray[np.bool_]], LungBlocks]


def describer(networks: bytes | None) -> Describe:
    """That of the `context` profile with these networks' weights, or with none that of `paper`."""
    if networks is None:
        return describe_blocks
    # PyTorch takes a second and 200 MB to import.
    from lungmark.detect.context.describing import Describer

    return Describer.from_bytes(networks)


def describe_each(
    describers: Sequence[Describe], volume: Volume, lungs: NDArray[np.bool_]
) -> Iterator[LungBlocks]:
    """The search takes most of the time, so those that search alike do it once."""
    from lungmark.detect.context.describing import Describer

    searched = None
    for each in describers:
        if not isinstance(each, Describer):
            yield each(volume, lungs)
        elif searched and each.searches_like(searched[0]):
            yield each.again(*searched[1])
        else:
            searched = each, each.with_planes(volume, lungs)
            yield searched[1][0]
