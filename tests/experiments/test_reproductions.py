from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from lungmark.core.assets import MODELS
from lungmark.detect.pretraining.nodule_sets import read_candidate_pictures
from lungmark.detect.starter import Starter
from lungmark.experiments import block_pools, blocks, pu, uci
from lungmark.experiments.images import read_sets
from lungmark.experiments.report import BadData, margin
from lungmark.learn import Network
from lungmark.progress import unwatched
from tests.real_data import DATA, needs_real_data


def test_the_interval_is_students():
    assert margin([1, 2, 3, np.nan]) == pytest.approx(4.303 / np.sqrt(3), abs=1e-3)


@needs_real_data
@pytest.mark.slow
def test_uci_reports_the_reduction_that_its_runs_show(tmp_path, monkeypatch):
    monkeypatch.setattr(uci, "Network", partial(Network, steps=15))
    (tmp_path / "hepatitis.csv").symlink_to(DATA / "uci" / "hepatitis.csv")
    report = uci.reproduce(tmp_path, tmp_path / "out", 2, unwatched)
    runs = pd.read_csv(tmp_path / "out" / "runs.csv").query(
        "learner == 'PL-Tri-training' and recipe == 'As printed'"
    )
    error = runs.groupby(["round", "unlabelled"])["error"].mean()
    assert f" {100 * (1 - error[6] / error[0]).mean():.1f}% (" in report.text
    assert "29.3%" in report.text
    assert (tmp_path / "out" / "rounds.png").exists()


@needs_real_data
@pytest.mark.slow
def test_context_beats_texture_alone_on_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "Network", partial(Network, steps=60))
    monkeypatch.setattr(blocks, "_FOLDS", 2)
    monkeypatch.setattr(
        block_pools, "read_candidate_pictures", lambda *which: read_candidate_pictures(*which)[::4]
    )
    blocks.reproduce(DATA, tmp_path, 1, Starter.read(MODELS).networks, unwatched)
    rates = pd.read_csv(tmp_path / "runs.csv").groupby("profile")[["FN rate", "FP rate"]].mean()
    assert (rates.loc["context"] < rates.loc["paper"] / 2).all()


@pytest.mark.slow
def test_pu_runs_every_learner_and_reads_even_classes_as_positive(tmp_path, monkeypatch):
    random, arrays = np.random.default_rng(0), {}
    for part in ("train", "val", "test"):
        arrays[f"{part}_labels"] = labels = np.arange(60)[:, None] % 4
        arrays[f"{part}_images"] = (
            random.integers(99, size=(60, 8, 8)) + 150 * (labels % 2)[..., None]
        ).astype(np.uint8)
    np.savez(tmp_path / "octmnist.npz", **arrays)
    monkeypatch.setattr(pu, "RECIPES", {name: own | {"max_epochs": 1} for name, own in pu.RECIPES.items()})
    report = pu.reproduce(tmp_path, tmp_path / "out", 1, [], unwatched)
    runs = pd.read_csv(tmp_path / "out" / "runs.csv")
    assert len(runs) == 2 * 6 + 6
    assert runs["Accuracy"].median() > 0.9
    assert "0.691 / 0.730" in report.text
    assert (tmp_path / "out" / "octmnist-saliency.png").exists()


def test_a_folder_of_photographs_is_split_three_ways_without_overlap(tmp_path):
    for number in range(40):
        folder = tmp_path / "amd" / ("AMD" if number < 10 else "Non-AMD")
        folder.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (90, 70), (number, 0, 0)).save(folder / f"{number}.PNG")
    (images,) = read_sets(tmp_path, [])
    X, y = map(np.concatenate, zip(images.train, images.validation, images.test, strict=True))
    assert (images.shape, len(images.test[1])) == ((28, 28, 3), 16)
    assert sorted(X[:, 0]) == list(range(40))
    assert np.array_equal(y, X[:, 0] < 10)
    with pytest.raises(BadData, match='no set "breastmnist"'):
        list(read_sets(tmp_path, ["breastmnist"]))
