"""Python's rows, and the peers that are libraries. Each gets a new process, with only its own imports."""

import warnings
from functools import partial

import numpy as np

from benchmarks.measuring import cost_of, median_of
from benchmarks.scans import files_of, series_in

LABELLED, TEST, FEATURES = 1000, 20_000, 20
RETINANET_SPACING_MM, PATCH = (1.25, 0.703125, 0.703125), (128, 128, 48)


def read(scan):
    def work():
        assert len(_volume(scan).hu) == len(files_of(scan))

    return _repeated(work, enough_s=2)


def read_with_simpleitk(scan):
    import SimpleITK

    def work():
        reader = SimpleITK.ImageSeriesReader()
        reader.SetFileNames(reader.GetGDCMSeriesFileNames(str(scan)))
        assert reader.Execute().GetDepth() == len(files_of(scan))

    return _repeated(work, enough_s=2)


def detect(scan, first_scan):
    from lungmark.core.assets import MODELS
    from lungmark.detect.finder import Finder

    def work(folder):
        assert finder.find(_volume(folder)).findings

    finder = Finder.read(MODELS)
    work(first_scan)
    return _repeated(partial(work, scan))


def retinanet_s_a_voxel():
    """The network of MONAI's LUNA16 bundle, with random weights, on one patch."""
    import torch
    from monai.apps.detection.networks.retinanet_network import RetinaNetClassificationHead as Head
    from monai.networks.blocks.feature_pyramid_network import FeaturePyramidNetwork, LastLevelMaxPool
    from monai.networks.nets import resnet

    options = {"n_input_channels": 1, "conv1_t_size": (7, 7, 7), "conv1_t_stride": (2, 2, 1)}
    body = resnet.resnet50(spatial_dims=3, **options).eval()
    pyramid = FeaturePyramidNetwork(3, [256, 512], 256, LastLevelMaxPool(3)).eval()
    heads = [Head(256, 3, outputs, spatial_dims=3).eval() for outputs in (1, 6)]

    @torch.inference_mode()
    def forward():
        first = body.layer1(body.maxpool(body.act(body.bn1(body.conv1(torch.zeros(1, 1, *PATCH))))))
        maps = list(pyramid({"0": first, "1": body.layer2(first)}).values())
        return [head(maps) for head in heads]

    forward()
    return _repeated(forward).wall_s / np.prod(PATCH)


def outline(scan, point_mm):
    from lungmark.imaging.nodules.measuring import measure
    from lungmark.imaging.nodules.tracing import trace

    def work():
        assert measure(volume, trace(volume, point_mm)).volume_mm3

    volume = _volume(scan)
    return _repeated(work)


def register(prior, current):
    import scipy.signal  # noqa: F401  It would be loaded during the first call.

    from lungmark.imaging import registration

    def work():
        assert registration.register(_volume(prior), _volume(current)).is_trustworthy

    return _repeated(work)


def problem(labelled, unlabelled):
    """Rows to learn from, and rows to test on, each with their labels."""
    from sklearn.datasets import make_classification

    X, y = make_classification(labelled + unlabelled + TEST, FEATURES, n_informative=10, random_state=0)
    y[labelled:-TEST] = -1
    return (X[:-TEST], y[:-TEST]), (X[-TEST:], y[-TEST:])


def fit(learner, unlabelled):
    """Also returns its accuracy."""
    warnings.simplefilter("ignore")
    training, (X, y) = problem(LABELLED, unlabelled)
    cost = cost_of(lambda: learner.fit(*training))
    accuracy = np.mean(learner.predict(X) == y)
    assert accuracy > 0.6, "it has learnt nothing"
    return cost, accuracy


def _volume(scan):
    return next(series_in(scan)).volume


def _repeated(work, **options):
    return median_of(lambda: cost_of(work), **options)
