from dataclasses import replace

import numpy as np
import pytest

from lungmark.core.assets import MODELS
from lungmark.detect import adapting
from lungmark.detect.context import fine_tuning
from lungmark.detect.context.describing import Describer
from lungmark.detect.context.judging import judge_planes
from lungmark.detect.examples import Case, Examples
from lungmark.detect.fitting import Start, fit_detector
from lungmark.detect.labels import Label, Opinion
from lungmark.detect.learners import Learner
from lungmark.detect.lung_blocks import FEATURES, LungBlocks
from lungmark.detect.profiles import Profile
from lungmark.detect.starter import Starter
from lungmark.imaging.geometry import Geometry
from lungmark.imaging.sphere import Sphere
from lungmark.progress import unwatched

STARTER = Starter.read(MODELS)
START = Start.from_bytes(STARTER.head, STARTER.examples)
NAMES = FEATURES[Profile.CONTEXT]


def discs(count, radius, random):
    inside = np.hypot(*(np.indices((32, 32)) - 16)) < radius
    return (np.where(inside, 0, -850) + random.normal(0, 30, (count, 3, 32, 32))).astype(np.float16)


def site_rows(seed, *, noisy_planes=False):
    """20 patients, drawn from the rows that the starter's head learnt from."""
    random, known = np.random.default_rng(seed), START.examples
    rows = [random.choice(np.flatnonzero(known.labels == label), n) for label, n in ((1, 40), (0, 1000))]
    features, labels = known.features[np.concatenate(rows)], known.labels[np.concatenate(rows)]
    if noisy_planes:
        noise = random.normal(0, 10, len(labels))
        for name, share in (("evidence", 0.55), ("axial", 1), ("coronal", 1), ("sagittal", 1)):
            features[:, NAMES.index(name)] += share * noise
    return Examples(features, labels, np.arange(len(labels)) % 20, np.full(len(labels), 1 / 50))


def misordered(detector, rows):
    scores = detector.score(rows.features)
    return np.mean(scores[rows.labels == Label.POSITIVE, None] < scores[rows.labels == Label.NEGATIVE])


def test_a_site_whose_scanner_troubles_one_network_learns_to_do_without_it():
    fit = fit_detector(
        site_rows(0, noisy_planes=True), Profile.CONTEXT, 0, learner=Learner.SINGLE, start=START
    )
    unseen = site_rows(1, noisy_planes=True)
    assert misordered(fit.detector, unseen) < 0.6 * misordered(START.detector, unseen)


def test_fine_tuning_moves_the_plane_network_towards_the_marks(monkeypatch):
    monkeypatch.setattr(fine_tuning, "STEPS", 4)
    random, networks = np.random.default_rng(0), Describer.from_bytes(STARTER.networks).networks
    small, large = discs(4, 3, random), discs(4, 7, random)
    tuned = fine_tuning.fine_tuned(networks, small, large, np.zeros(4), random, lambda _: None)
    before, after = (
        np.mean(judge_planes(each, small) - judge_planes(each, large)) for each in (networks, tuned)
    )
    assert after > before + 0.5


def test_no_patient_is_described_by_a_network_that_learnt_from_them(monkeypatch):
    """Each patient's planes hold their number, and a stand-in for tuning remembers which it was shown."""
    blocks = LungBlocks.of(np.zeros((2, 3)), np.zeros((2, len(NAMES))), [(5, 5, 1), (25, 25, 1)], [6, 6])
    case = Case(0, Geometry((2, 64, 64), (1, 1, 1), (0, 0, 0)), Profile.CONTEXT, blocks, [])
    read = replace(case, opinions=[Opinion([Sphere((5, 5, 1), 6)])])
    patients, pairs = [1, 2, 3, 1, 4], []

    def remembering(networks, nodules, *_):
        copy = Describer.from_bytes(STARTER.networks).networks
        copy.shown = set(nodules.ravel())
        return copy

    monkeypatch.setattr(fine_tuning, "fine_tuned", remembering)
    monkeypatch.setattr(
        Describer, "again", lambda self, _, planes: pairs.append((planes.max(), self.networks.shown))
    )
    cases, planes = [replace(read, patient=n) for n in patients], [np.full((2, 1), n) for n in patients]
    adapting.adapted(Describer.from_bytes(STARTER.networks), cases, planes, 0, unwatched)
    assert [patient for patient, shown in pairs if len(shown) == 2 and patient not in shown] == patients
    with pytest.raises(adapting.TooFewExamples):
        adapting.adapted(None, [read, replace(case, patient=1)], planes[:2], 0, unwatched)
