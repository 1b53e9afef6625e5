"""Simulated patients: an exam with only a few of its nodules, and what a reader made of them."""

from dataclasses import dataclass

import numpy as np

from lungmark.detect.examples import Case
from lungmark.detect.labels import Opinion
from lungmark.detect.lung_blocks import EVIDENCE, LungBlocks
from lungmark.detect.profiles import Profile
from lungmark.imaging.sphere import Sphere

_MISTAKEN_AMONG = 5


@dataclass(frozen=True, eq=False)
class Patient:
    """`rows` are the exam's objects that are normal, or are one of this patient's nodules."""

    exam: object
    rows: np.ndarray
    marks: list[Sphere]

    @classmethod
    def of(cls, exam, nodules, random, wrong=0):
        """A wrong mark errs twice: its nodule goes unmarked, and it lies on a likely normal object."""
        own, blocks = (
            [exam.nodules[row] for row in random.permutation(len(exam.nodules))[:nodules]],
            exam.blocks,
        )
        rows, marks = exam.is_normal.copy(), []
        likeliest = np.argsort(np.where(exam.is_normal, -blocks.features[:, EVIDENCE], np.inf))[
            :_MISTAKEN_AMONG
        ]
        for nodule in own:
            rows |= np.linalg.norm(blocks.point_mm - nodule.centre_mm, axis=1) < nodule.diameter_mm / 2
            other = random.choice(likeliest)
            mistake = Sphere(tuple(blocks.point_mm[other].tolist()), float(blocks.diameter_mm[other]))
            marks.append(mistake if random.random() < wrong else nodule)
        return cls(exam, rows, marks)

    def blocks(self):
        return LungBlocks(*(column[self.rows] for column in vars(self.exam.blocks).values()))

    def planes(self):
        return self.exam.planes()[self.rows]

    def case(self, number, *, marked=True, signed=True, describer=None):
        blocks = describer.again(self.blocks(), self.planes()) if describer else self.blocks()
        opinions = [Opinion(self.marks, cleared_z_mm=[(-np.inf, np.inf)] * signed)] * marked
        return Case(number, self.exam.geometry, Profile.CONTEXT, blocks, opinions)
