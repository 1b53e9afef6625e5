"""The rows that the starter's head learns from. The labelled ones are new to the networks."""

from collections.abc import Iterator, Sequence

import numpy as np

from lungmark.detect.context.describing import Describer
from lungmark.detect.examples import Case
from lungmark.detect.labels import Opinion
from lungmark.detect.lung_blocks import LungBlocks
from lungmark.detect.pretraining.nodule_sets import CutOut
from lungmark.detect.pretraining.planting import planted
from lungmark.detect.pretraining.scans import Scan
from lungmark.detect.profiles import Profile
from lungmark.imaging.lungs import segment_lungs
from lungmark.progress import Progress

_UNREAD_SCANS = 4
_PLANTED_COPIES = 12
_NODULES_A_COPY = 40


def head_cases(
    describe: Describer,
    scans: Sequence[Scan],
    unread: Sequence[Scan],
    cut_outs: Sequence[CutOut],
    seed: int,
    progress: Progress,
) -> Iterator[Case]:
    """Each scan as it is, and then copies with nodules planted in them, of which only those count.

    Whatever is unmarked in them counts as normal, even where only the main tumour is marked: normal lung
    varies so much that the threshold needs every patient. Some `unread` scans give the unlabelled rows.
    Patients are numbered below zero, to stand apart from a site's.
    """
    for patient, scan in enumerate(unread[:_UNREAD_SCANS], len(scans) + 1):
        progress("Describing unlabelled scans", patient - len(scans) - 1, _UNREAD_SCANS)
        yield Case(
            -patient,
            scan.volume.geometry,
            Profile.CONTEXT,
            describe(scan.volume, segment_lungs(scan.volume)),
            [],
        )
    random, copies = np.random.default_rng(seed), _PLANTED_COPIES if cut_outs else 0
    for turn in range(len(scans) + copies):
        progress("Describing the validation scans", turn, len(scans) + copies)
        scan = scans[turn % len(scans)]
        patient, geometry = -1 - [each.patient for each in scans].index(scan.patient), scan.volume.geometry
        if turn < len(scans):
            volume, marks = scan.volume, scan.truth.nodules
        else:
            some = [cut_outs[row] for row in random.integers(len(cut_outs), size=_NODULES_A_COPY)]
            volume, marks = planted(scan.volume, scan.sites, some, random)
        blocks = describe(volume, segment_lungs(volume))
        wanted = scan.truth.is_clear(blocks.point_mm) & (turn < len(scans))
        for mark in marks:
            wanted |= np.linalg.norm(blocks.point_mm - mark.centre_mm, axis=1) < mark.diameter_mm / 2
        opinion = Opinion(marks=marks, cleared_z_mm=[(-np.inf, np.inf)])
        rows = LungBlocks(*(column[wanted] for column in vars(blocks).values()))
        yield Case(patient, geometry, Profile.CONTEXT, rows, [opinion])
