"""Dividing the slices of a series into stacks: parallel, alike in size, and one to a position."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from lungmark.imaging.dicom.slices import Slice

SAME_POSITION_MM = 0.02
SAME_COSINE = 1e-3
SAME_SPACING_MM = 1e-4
# Consecutive blocks of one acquisition may share this many positions where they meet.
SEAM = 2
# A slice this far from all its neighbours has a corrupt position, which must not stretch the grid.
OUTLIER_MM = 500

Digests: TypeAlias = Callable[[Sequence[Slice]], Mapping[Slice, bytes]]


@dataclass
class Stack:
    """Slices by level: their rank along the normal among the positions that the series holds.

    `rivals` lost their position to a slice with other pixels. `repeat` counts earlier passes over the same
    positions that have the same acquisition number.
    """

    by_level: dict[int, Slice] = field(default_factory=dict)
    rivals: list[Slice] = field(default_factory=list)
    repeat: int = 0

    @property
    def slices(self) -> list[Slice]:
        return [self.by_level[level] for level in sorted(self.by_level)]

    @property
    def is_ambiguous(self) -> bool:
        """Whether so many positions are disputed that the winners could be a mixture of two scans."""
        return len(self.rivals) > SEAM and 10 * len(self.rivals) > len(self.by_level)

    def add(self, image: Slice, level: int, digests: Mapping[Slice, bytes]) -> None:
        holder = self.by_level.setdefault(level, image)
        if holder is not image and digests[holder] != digests[image]:
            self.rivals.append(image)


def stacks_in(images: Sequence[Slice], digests_of: Digests) -> Iterator[Stack]:
    for parallel in chain.from_iterable(map(_outliers_apart, _parallel_sets(images))):
        levels = _levels(parallel)
        crowds = np.bincount(list(levels.values()))
        digests = digests_of([image for image in parallel if crowds[levels[image]] > 1])
        yield from _joined(list(_runs(parallel, levels, digests)), digests)


def _parallel_sets(images: Sequence[Slice]) -> list[list[Slice]]:
    exact = defaultdict(list)
    for image in images:
        exact[image.encoding.shape, image.kernel, image.orientation, image.spacing_mm].append(image)
    sets: list[list[Slice]] = []
    for members in exact.values():
        if near := next((found for found in sets if _alike(found[0], members[0])), None):
            near += members
        else:
            sets.append(members)
    order = {image: rank for rank, image in enumerate(images)}
    return [sorted(members, key=order.__getitem__) for members in sets]


def _alike(a: Slice, b: Slice) -> bool:
    return (
        a.encoding.shape == b.encoding.shape
        and (a.kernel == b.kernel or not a.kernel or not b.kernel)
        and all(abs(p - q) <= SAME_COSINE for p, q in zip(a.orientation, b.orientation, strict=True))
        and all(abs(p - q) <= SAME_SPACING_MM for p, q in zip(a.spacing_mm, b.spacing_mm, strict=True))
    )


def _outliers_apart(images: list[Slice]) -> list[list[Slice]]:
    ordered = [images[index] for index in np.argsort(_depths_mm(images))]
    outliers = {
        image
        for rank, image in enumerate(ordered)
        if all(
            other is image or math.dist(other.position_mm, image.position_mm) > OUTLIER_MM
            for other in ordered[max(rank - 2, 0) : rank + 3]
        )
    }
    rest = [image for image in images if image not in outliers]
    return [*([rest] if rest else []), *([image] for image in images if image in outliers)]


def _depths_mm(images: Sequence[Slice]) -> NDArray[np.float64]:
    return np.asarray(np.array([image.position_mm for image in images]) @ images[0].normal)


def _levels(images: Sequence[Slice]) -> dict[Slice, int]:
    depths_mm = _depths_mm(images)
    order = np.argsort(depths_mm)
    levels = np.cumsum(np.diff(depths_mm[order], prepend=depths_mm.min()) > SAME_POSITION_MM)
    return {images[index]: int(level) for index, level in zip(order, levels, strict=True)}


def _runs(
    images: Sequence[Slice], levels: Mapping[Slice, int], digests: Mapping[Slice, bytes]
) -> Iterator[Stack]:
    """One stack for each acquisition number, or for each pass if a number covers its positions twice."""
    acquisitions = defaultdict(list)
    for image in images:
        acquisitions[image.acquisition_number, image.frame_of_reference].append(image)
    for _, members in sorted(acquisitions.items()):
        run = Stack()
        for image in members:
            run.add(image, levels[image], digests)
        yield from (run.is_ambiguous and _passes([*run.slices, *run.rivals], levels)) or [run]


def _passes(images: Sequence[Slice], levels: Mapping[Slice, int]) -> list[Stack]:
    """The sweeps that the instance numbers spell out, or none unless each goes steadily one way."""
    if len({image.instance_number for image in images} - {None}) < len(images):
        return []
    passes = [Stack()]
    for image in sorted(images, key=lambda image: image.instance_number or 0):
        if levels[image] in passes[-1].by_level:
            passes.append(Stack(repeat=len(passes)))
        passes[-1].by_level[levels[image]] = image
    steady = all({b - a for a, b in pairwise(sweep.by_level)} in ({1}, {-1}) for sweep in passes)
    return passes if steady else []


def _joined(runs: Sequence[Stack], digests: Mapping[Slice, bytes]) -> list[Stack]:
    """Many scanners number one acquisition in blocks. Runs stay apart only if they cover the same ground."""
    stacks = [runs[0]]
    for run in runs[1:]:
        stack = stacks[-1]
        if run.is_ambiguous or stack.is_ambiguous or _overlap(stack, run, digests):
            stacks.append(run)
        else:
            stack.rivals += run.rivals
            for level, image in run.by_level.items():
                stack.add(image, level, digests)
    return stacks


def _overlap(stack: Stack, run: Stack, digests: Mapping[Slice, bytes]) -> bool:
    held, offered = stack.by_level, run.by_level
    shared = held.keys() & offered.keys()
    clashes = sum(digests[held[level]] != digests[offered[level]] for level in shared)
    if min(len(held), len(offered)) > 1:
        # Slices that lie between one another's overlap too, though they share no position.
        common = range(max(min(held), min(offered)), min(max(held), max(offered)) + 1)
        clashes += min(sum(level in common for level in side.keys() - shared) for side in (held, offered))
    return clashes > SEAM or 2 * clashes > min(len(held), len(offered))
