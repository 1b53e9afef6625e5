import shutil

import numpy as np
import pytest
import torch

from lungmark.core.assets import MODELS
from lungmark.detect.context.describing import Describer
from lungmark.detect.examples import TooFewExamples
from lungmark.detect.finder import Finder
from lungmark.detect.pretraining import network_training
from lungmark.detect.pretraining.nodule_sets import CutOut, read_cut_outs
from lungmark.detect.pretraining.planting import Seedling, overlaid
from lungmark.detect.pretraining.recipe import pretrain
from lungmark.detect.pretraining.sources import Sources
from lungmark.detect.starter import Starter
from lungmark.imaging.dicom import each_series, limits
from lungmark.progress import unwatched
from tests.real_data import DATA, needs_real_data

PARTS = {1: "train", 2: "validation", 3: "validation", 4: "test"}


class Interrupted(Exception):
    pass


@pytest.fixture
def sources(chest, tmp_path):
    chests = {seed: chest(seed, PatientID=f"P{seed}", SeriesInstanceUID=f"2.25.{seed}") for seed in PARTS}
    marks = [f"2.25.{seed},{x},{y},{z},{size}" for seed in PARTS for (x, y, z), size in chests[seed].nodules]
    (tmp_path / "marks.csv").write_text("\n".join(["seriesuid,coordX,coordY,coordZ,diameter_mm", *marks]))
    (tmp_path / "split.csv").write_text(
        "patient_id,split\n" + "".join(f"P{n},{p}\n" for n, p in PARTS.items())
    )
    return Sources(
        [each.folder for each in chests.values()], [tmp_path / "marks.csv"], split=tmp_path / "split.csv"
    )


@pytest.mark.usefixtures("shortcuts")
@pytest.mark.slow
def test_an_interrupted_run_ends_with_the_model_of_a_whole_one(sources, chest, tmp_path, monkeypatch):
    monkeypatch.setattr(network_training, "STEPS_A_ROUND", 1)
    monkeypatch.setattr("lungmark.detect.pretraining.head._UNREAD_SCANS", 0)
    monkeypatch.setattr("lungmark.detect.pretraining.batches.OTHERS", 4)
    monkeypatch.setattr(network_training, "OTHERS", 4)
    # From scratch, so few steps would find no nodule for the head to learn from.
    shipped = Starter.read(MODELS).networks
    monkeypatch.setattr(network_training, "ContextNetworks", lambda: Describer.from_bytes(shipped).networks)
    steps = []

    def interrupt_once(stage, done, _):
        if stage == "Training the networks":
            steps.append(done)
            if len(steps) == 2:
                raise Interrupted

    skipped = pretrain(sources, tmp_path / "whole", 2, 0, unwatched)
    with pytest.raises(Interrupted):
        pretrain(sources, tmp_path / "resumed", 2, 0, interrupt_once)
    pretrain(sources, tmp_path / "resumed", 2, 0, interrupt_once)

    assert steps == [0, 1, 1]
    assert [each.what for each in skipped] == ["Series 2.25.4"]
    for name in ("networks.safetensors", "head.safetensors"):
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "resumed" / name).read_bytes()
    assert Finder.read(tmp_path / "whole").find(chest(1).phantom.volume).findings


def test_a_collection_past_the_limits_of_an_import_is_read_folder_by_folder(chest, tmp_path, monkeypatch):
    for seed in (1, 2, 3):
        shutil.copytree(chest(seed).folder, tmp_path / "all" / "scans" / str(seed))
    monkeypatch.setattr(limits, "MAX_FILES", 50)
    assert [len(files.instances) for files in each_series([tmp_path / "all"], [], "", unwatched)] == [40] * 3


def test_a_split_without_validation_patients_is_refused_before_training(sources, tmp_path):
    sources.split.write_text("patient_id,split\nP1,train\n")
    with pytest.raises(TooFewExamples, match="No validation patient"):
        pretrain(sources, tmp_path / "model", 10**6, 0, unwatched)


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_nodule_has_the_size_and_place_that_its_label_says(seed):
    spacing_mm, centre = np.array([2, 0.7, 0.7]), np.array([6, 14, 14])
    offsets_mm = (np.moveaxis(np.indices((13, 29, 29)), 0, -1) - centre) * spacing_mm
    ball = np.clip(5.5 - np.linalg.norm(offsets_mm, axis=-1), 0, 1).astype(np.float32)
    seedling = Seedling.of(CutOut("P", ball, spacing_mm, centre, 10, 2, True), np.random.default_rng(seed))
    opacity = seedling.opacity((32,) * 3, np.ones(3), np.array([14, 18, 16.5])).numpy() / seedling.density
    assert (6 * opacity.sum() / np.pi) ** (1 / 3) == pytest.approx(seedling.diameter_mm, rel=0.1)
    middle = np.average(np.indices(opacity.shape).reshape(3, -1), axis=1, weights=opacity.ravel())
    assert middle == pytest.approx([14, 18, 16.5], abs=0.1)


def test_planting_leaves_solid_tissue_as_it_is():
    assert overlaid(torch.tensor([-860.0, 60, 300]), torch.full((3,), 0.5)).tolist() == [-410, 60, 300]


@needs_real_data
def test_only_the_patients_allowed_are_read_from_a_collection():
    assert {each.patient for each in read_cut_outs(DATA, "LIDC-IDRI-0003".__eq__)} == {"LIDC-IDRI-0003"}
