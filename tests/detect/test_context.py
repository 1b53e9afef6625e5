import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lungmark.core.assets import MODELS
from lungmark.detect.context.candidates import find_candidates, points_mm
from lungmark.detect.context.field import fields_of
from lungmark.detect.finder import Finder, NoLungs
from lungmark.detect.saliency import saliency
from lungmark.imaging.geometry import Geometry
from lungmark.imaging.sphere import Sphere
from lungmark.imaging.volume import Volume
from tests.real_data import DATA, known_nodules, needs_real_data, real_volume

SPACINGS = st.tuples(st.floats(0.6, 3), st.floats(0.5, 1.2))
CENTRE = np.array([12.0, -40.0, 310.0])


def ball(diameter_mm, spacings, hu=30, wall=False):
    """A ball at `CENTRE` in 90 mm of lung, which may end at a wall that cuts off a quarter of its width."""
    spacing_mm = (spacings[0], spacings[1], spacings[1])
    geometry = Geometry(tuple(round(90 / step) for step in spacing_mm), spacing_mm, tuple(CENTRE - 44.3))
    offsets = geometry.to_patient(np.moveaxis(np.indices(geometry.shape), 0, -1)) - CENTRE
    share = np.clip((diameter_mm / 2 - np.linalg.norm(offsets, axis=-1)) / spacings[0] + 0.5, 0, 1)
    lungs = offsets[..., 0] < diameter_mm / 4 if wall else np.ones(geometry.shape, dtype=bool)
    return Volume(np.where(lungs, -850 + share * (hu + 850), 40).astype(np.int16), geometry), lungs


@pytest.fixture(scope="module")
def finder():
    return Finder.read(MODELS)


@settings(max_examples=10)
@given(SPACINGS)
def test_resampling_leaves_a_ball_where_it_was(spacings):
    for field in fields_of(*ball(20, spacings)):
        weights = (field.hu + 850).ravel()
        middle = np.average(np.indices(field.hu.shape).reshape(3, -1), axis=1, weights=weights)
        assert math.dist(field.geometry.to_patient(middle), CENTRE) < 0.15


@settings(max_examples=20)
@given(SPACINGS, st.floats(5, 50), st.sampled_from([30, -600]), st.booleans())
def test_a_ball_of_any_size_gets_a_candidate_free_or_on_the_wall(spacings, diameter_mm, hu, wall):
    fields = fields_of(*ball(diameter_mm, spacings, 30 if wall else hu, wall))
    away_mm = np.linalg.norm(points_mm(fields, find_candidates(fields)) - CENTRE, axis=1)
    assert away_mm.min() < diameter_mm / 2


@pytest.mark.parametrize("diameter_mm", [6, 12, 26])
def test_the_starter_places_and_sizes_a_ball(finder, diameter_mm):
    best = finder.detector.detect(finder.describe(*ball(diameter_mm, (1.25, 0.7)))).findings[0]
    assert best.score > finder.detector.threshold
    assert math.dist(best.sphere.centre_mm, CENTRE) < diameter_mm / 4
    assert best.sphere.diameter_mm == pytest.approx(diameter_mm, rel=0.25)


def test_featureless_lung_has_no_findings(finder):
    assert finder.detector.detect(finder.describe(*ball(10, (2, 1), hu=-850))).findings == []


def test_no_lungs_is_never_an_empty_list(finder):
    volume, _ = ball(10, (2, 1))
    with pytest.raises(NoLungs):
        finder.find(Volume(np.zeros_like(volume.hu), volume.geometry))


@needs_real_data
def test_the_starter_flags_the_nodules_of_an_unseen_patient_and_little_else(finder):
    rows = (DATA / "luna16_tables" / "series_to_patient.csv").read_text().splitlines()
    nodules = known_nodules(next(row.split(",")[0] for row in rows if "LIDC-IDRI-0003" in row))
    result = finder.find(real_volume("LIDC-IDRI-0003"))
    flagged = [each.sphere.centre_mm for each in result.findings if each.score >= finder.detector.threshold]
    assert [any(math.dist(point, at) < size / 2 for point in flagged) for at, size in nodules] == [True] * 3
    assert len(flagged) < 10
    assert result.limitations == []


@needs_real_data
@pytest.mark.slow
def test_a_nodules_score_rests_on_the_nodule_and_not_on_the_lung_around_it():
    nodule = Sphere((71.9, 76.5, -191.1), 21.5)
    falls = np.array(saliency(Finder.read(MODELS), real_volume("LIDC-IDRI-0003"), nodule).falls)
    assert falls[3:-3, 3:-3].max() > 3 * np.abs(falls[[0, -1]]).max()
