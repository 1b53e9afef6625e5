"""From the files of one series to its volumes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lungmark.imaging.dicom import limits
from lungmark.imaging.dicom.assembly import assemble
from lungmark.imaging.dicom.decoding import DamagedSlicesError, digests_of
from lungmark.imaging.dicom.instance import Instance
from lungmark.imaging.dicom.layout import Layout
from lungmark.imaging.dicom.quiet import silence_pydicom
from lungmark.imaging.dicom.scanning import SeriesFiles
from lungmark.imaging.dicom.skipped import Skipped, UnusableError, condensed, counted, listed
from lungmark.imaging.dicom.slices import Slice
from lungmark.imaging.dicom.stacks import Stack, stacks_in
from lungmark.imaging.volume import Volume
from lungmark.progress import Progress, unwatched

SPLIT = "Other slices of this scan differ in matrix, pixel size, angle or kernel, and are not in this volume."


@dataclass(frozen=True)
class LoadedSeries:
    """One volume of a series.

    Attributes:
        acquisition: A key that reconstructions of one acquisition share, and other acquisitions do not.
        reformatted: Whether this is anything but an axial original.
        filled_slices: The z indices that were interpolated across a gap of missing slices.
        warnings: What the reader must know about the volume.
        instances: The files that went into the volume.
        images: The slices that did, in order along their normal.
    """

    series_uid: str
    number: int | None
    description: str
    acquisition: str
    manufacturer: str
    model: str
    kernel: str
    thickness_mm: float | None
    reformatted: bool
    volume: Volume
    filled_slices: tuple[int, ...]
    warnings: tuple[str, ...]
    instances: list[Instance]
    images: Sequence[Slice]

    @property
    def slice_mm(self) -> float:
        return round(max(self.volume.geometry.spacing_mm[0], self.thickness_mm or 0), 3)


def load(series: SeriesFiles, progress: Progress = unwatched) -> tuple[list[LoadedSeries], list[Skipped]]:
    """The volumes in a series, of which there may be none or several, and what was left out of them."""
    silence_pydicom()
    undecodable: dict[Slice, str] = {}
    # Damage shows only in decoding, and losing a slice can change the grid or let a duplicate in. Starting
    # over costs a damaged series a second pass, and lets every sound one decode straight into place.
    while True:
        try:
            return _Attempt(series, undecodable, progress).load()
        except DamagedSlicesError as error:
            undecodable |= error.reasons


class _Attempt:
    def __init__(self, series: SeriesFiles, undecodable: Mapping[Slice, str], progress: Progress) -> None:
        self._series = series
        self._progress = progress
        self._label = _label(series)
        self._voxels_left = limits.MAX_VOXELS
        self._undecodable = undecodable
        self._copies: dict[tuple[str, int | None], list[Slice]] = defaultdict(list)
        for instance in series.instances:
            for image in instance.slices:
                if image not in undecodable:
                    self._copies[image.sop_uid, image.frame].append(image)
        self._digests = digests_of(
            [image for copies in self._copies.values() if len(copies) > 1 for image in copies], progress
        )

    def load(self) -> tuple[list[LoadedSeries], list[Skipped]]:
        firsts = [copies[0] for copies in self._copies.values()]
        stacks = list(stacks_in(firsts, lambda images: digests_of(images, self._progress)))
        layouts, refusals, lone = [], [], []
        for stack in stacks:
            if len(stack.by_level) == 1:
                lone += [*stack.slices, *stack.rivals]
                continue
            try:
                layouts.append((stack, self._layout(stack)))
            except UnusableError as error:
                refusals.append(Skipped(self._label, str(error)))

        volumes = [self._volume(stack, layout, lone, _is_split(stack, stacks)) for stack, layout in layouts]
        if volumes or refusals:
            reason = "A single slice that fits no stack in its series, such as a localizer."
            return volumes, condensed([*self._faults(), *(Skipped(s.name, reason) for s in lone)]) + refusals
        return [], self._refusal(lone)

    def _faults(self) -> list[Skipped]:
        files = [Skipped(file.source.name, file.fault) for file in self._series.instances if file.fault]
        return files + [Skipped(image.name, reason) for image, reason in self._undecodable.items()]

    def _refusal(self, lone: Sequence[Slice]) -> list[Skipped]:
        entries = [
            Skipped(f"{self._label}: {fault.what}", fault.reason) for fault in condensed(self._faults())
        ]
        if lone:
            found = "It has only one slice" if len(lone) == 1 else "No two of its slices form a stack"
            entries.append(Skipped(self._label, f"{found}, so it makes no volume. Send the whole series."))
        return entries

    def _layout(self, stack: Stack) -> Layout:
        if stack.is_ambiguous:
            raise UnusableError(
                f"It has different images at the same position {counted(len(stack.rivals), 'time')}, and "
                "nothing tells the scans apart. Export each as a series of its own."
            )
        layout = Layout(stack.slices)
        shape = layout.geometry.shape
        voxels = max(math.prod(shape), len(layout.slices) * math.prod(layout.slices[0].encoding.shape))
        if max(*shape, len(layout.slices)) > limits.MAX_SLICES or voxels > self._voxels_left:
            raise UnusableError(
                f"Its {len(layout.slices):,} slices need a grid of {' × '.join(map(str, shape))}, past the "
                f"limit of {limits.MAX_SLICES:,} slices or {limits.MAX_VOXELS:,} voxels a series. Export a "
                "thicker or shorter reconstruction."
            )
        self._voxels_left -= voxels
        return layout

    def _volume(self, stack: Stack, layout: Layout, lone: Sequence[Slice], split: bool) -> LoadedSeries:
        used = set(layout.slices)
        instances = [file for file in self._series.instances if not used.isdisjoint(file.slices)]
        info, middle = instances[0].series, layout.slices[len(used) // 2]
        warnings = [
            *layout.warnings(),
            *self._losses(stack, lone),
            *([SPLIT] if split else []),
            *(warning for image in layout.slices for warning in image.warnings),
            *(warning for instance in instances for warning in instance.warnings),
        ]
        return LoadedSeries(
            series_uid=self._series.series_uid,
            number=info.number,
            description=info.description,
            acquisition=_acquisition(stack, self._series.series_uid),
            manufacturer=info.manufacturer,
            model=info.model,
            kernel=middle.kernel,
            thickness_mm=middle.thickness_mm,
            reformatted=middle.derived or not layout.is_axial,
            volume=assemble(layout, self._progress),
            filled_slices=layout.filled_slices(),
            warnings=tuple(dict.fromkeys(warnings)),
            instances=instances,
            images=layout.slices,
        )

    def _losses(self, stack: Stack, lone: Sequence[Slice]) -> Iterator[str]:
        """Warnings about the slices that might have been in this stack and are not."""
        slices = stack.slices
        sound_uids = {sop_uid for sop_uid, _ in self._copies}
        lost = [f.source.name for f in self._series.instances if f.fault and f.sop_uid not in sound_uids]
        lost += [s.name for s in self._undecodable if (s.sop_uid, s.frame) not in self._copies]
        lost += [image.name for image in lone if _face_alike(image, slices[0])]
        if lost:
            yield f"{counted(len(lost), 'damaged or unusable image')} left out: {listed(lost)}."

        differing = [
            copy.name
            for first in slices
            for copy in self._copies[first.sop_uid, first.frame][1:]
            if (self._digests[copy], copy.position_mm) != (self._digests[first], first.position_mm)
        ]
        if differing:
            others = listed(differing)
            yield f"Different images share a UID. The first was kept, and others left out: {others}."
        if stack.rivals:
            rivals = listed([image.name for image in stack.rivals])
            yield f"Different images share a position. The first was kept, and others left out: {rivals}."


def _face_alike(a: Slice, b: Slice) -> bool:
    """Whether two slices lie in much the same plane, as a localizer and an axial slice do not."""
    return math.dist(a.orientation, b.orientation) < 0.5


def _is_split(stack: Stack, stacks: Sequence[Stack]) -> bool:
    """Whether the stack is only one part of an acquisition's slices in its plane."""
    return any(
        other is not stack
        and len(other.by_level) > 1
        and _face_alike(other.slices[0], stack.slices[0])
        and _acquisition(other, "") == _acquisition(stack, "")
        for other in stacks
    )


def _label(series: SeriesFiles) -> str:
    soundest = max(series.instances, key=lambda instance: instance.fault is None, default=None)
    return soundest.series.label if soundest else f"Series {series.series_uid}"


def _acquisition(stack: Stack, series_uid: str) -> str:
    number, frame = min((image.acquisition_number, image.frame_of_reference) for image in stack.slices)
    key = f"{frame or series_uid}:{number}"
    return f"{key}:{stack.repeat}" if stack.repeat else key
