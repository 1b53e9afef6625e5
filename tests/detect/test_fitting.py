import numpy as np
import pytest

from lungmark.detect import examples as sampling
from lungmark.detect.detector import Detector
from lungmark.detect.evaluation import Tally, evaluate
from lungmark.detect.examples import Case, TooFewExamples, draw_examples
from lungmark.detect.fitting import fit_detector
from lungmark.detect.labels import Label, Opinion
from lungmark.detect.learners import Learner
from lungmark.detect.lung_blocks import FEATURES, LungBlocks
from lungmark.detect.profiles import Profile
from lungmark.imaging.blocks import centres_mm
from lungmark.imaging.geometry import Geometry
from lungmark.imaging.sphere import Sphere

GEOMETRY = Geometry((4, 512, 512), (40, 1, 1), (0, 0, 0))
INDEX = np.argwhere(np.ones((4, 16, 16))).astype(np.int32)
CENTRES = centres_mm(INDEX, GEOMETRY)
NODULES = np.arange(8) * 100


def case(patient, *, marked=NODULES, signed=True, rejected=()):
    """A series in which the blocks `NODULES` are plainly denser than the rest."""
    features = np.random.default_rng(patient).uniform(100, 200, (len(INDEX), 5)).astype(np.float32)
    features[NODULES, 0] += 400
    blocks = LungBlocks(INDEX, features, CENTRES.astype(np.float32), np.full(len(INDEX), 10, np.float32))
    opinion = Opinion(
        marks=[Sphere(tuple(CENTRES[row]), 10) for row in marked],
        rejected=[tuple(CENTRES[row]) for row in rejected],
        cleared_z_mm=[(-20, 140)] if signed else [],
    )
    return Case(patient, GEOMETRY, Profile.PAPER, blocks, [opinion])


@pytest.fixture(scope="module")
def fit():
    return fit_detector(
        draw_examples([case(1), case(2), case(3, marked=[], signed=False)], 0), Profile.PAPER, 0
    )


def test_a_detector_finds_plain_nodules_in_an_unseen_patient(fit):
    figures = evaluate([Tally.of(fit.detector, case(9))])
    assert (figures.nodules, figures.nodules_found, figures.false_findings_per_scan) == (8, 8, 0)
    assert fit.threshold_patients == 2
    assert fit.history


def test_figures_count_misses_and_false_findings(fit):
    # Two of the eight dense blocks are left unmarked, and one ordinary block is marked.
    figures = evaluate([Tally.of(fit.detector, case(9, marked=[*NODULES[:6], 5]))])
    assert (figures.nodules, figures.nodules_found, figures.false_findings_per_scan) == (7, 6, 2)
    assert (figures.false_negative_rate, figures.false_positive_rate) == (1 / 7, 2 / 8)


def test_a_stored_detector_scores_as_it_did(fit):
    restored, features = Detector.from_bytes(Profile.PAPER, fit.detector.to_bytes()), case(9).blocks.features
    assert np.array_equal(restored.score(features), fit.detector.score(features))
    assert restored.threshold == fit.detector.threshold


@pytest.mark.parametrize("drafts", [0, 60])
def test_the_threshold_allows_one_false_finding_a_scan_however_many_were_rejected(drafts):
    def scan(patient, signed):
        """98 normal objects with exponential scores, the worst five rejected, and two nodules."""
        random = np.random.default_rng(patient)
        features = np.ones((100, len(FEATURES[Profile.CONTEXT])), np.float32)
        features[:, 5] = np.append(random.normal(7, 2, 2), random.exponential(size=98))
        opinion = Opinion(
            marks=[Sphere(tuple(point), 10) for point in CENTRES[:2]],
            rejected=[tuple(point) for point in CENTRES[2 + np.argsort(features[2:, 5])[-5:]]],
            cleared_z_mm=[(-20, 140)] * signed,
        )
        blocks = LungBlocks.of(INDEX[:100], features, CENTRES[:100], np.full(100, 10))
        return Case(patient, GEOMETRY, Profile.CONTEXT, blocks, [opinion])

    examples = draw_examples([scan(patient, patient < 12) for patient in range(12 + drafts)], 0)
    detector = fit_detector(examples, Profile.CONTEXT, 0, learner=Learner.SINGLE).detector
    figures = evaluate([Tally.of(detector, scan(patient, True)) for patient in range(100, 200)])
    assert 0.6 < figures.false_findings_per_scan < 1.6


def test_one_patient_is_enough_but_sets_no_threshold():
    fit = fit_detector(draw_examples([case(1)], 0), Profile.PAPER, 0)
    assert (fit.threshold_patients, fit.detector.threshold) == (0, 0.5)


def test_too_few_positives_are_refused_with_the_counts():
    with pytest.raises(TooFewExamples, match="2 nodule blocks"):
        fit_detector(draw_examples([case(1, marked=NODULES[:2])], 0), Profile.PAPER, 0)


def test_the_sample_is_bounded_but_keeps_every_positive_and_rejection(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_NEGATIVES", 50)
    monkeypatch.setattr(sampling, "MAX_UNLABELLED", 200)
    cases = [case(1, rejected=[1, 2, 3]), *(case(n, marked=[], signed=False) for n in range(2, 6))]
    examples = draw_examples(cases, 0)
    counts = [examples.count(label) for label in (Label.POSITIVE, Label.NEGATIVE, Label.UNLABELLED)]
    assert counts == [8, 50 + np.sum(examples.scan_share == 0), 200]
    assert set(examples.patients[examples.labels == Label.UNLABELLED]) == {2, 3, 4, 5}
    assert all((examples.features == row).all(axis=1).any() for row in cases[0].blocks.features[1:4])
