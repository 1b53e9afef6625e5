"""From a DICOM folder to findings through each interface, beside MONAI's RetinaNet; and memory by length.

usage: python -m benchmarks.detection_speed SCAN [SLICES...]

Needs monai. Each of SLICES is a length to which the scan is stretched, at the same extent in the patient.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from monai.apps.detection.networks.retinanet_network import RetinaNetClassificationHead as Head
from monai.networks.blocks.feature_pyramid_network import FeaturePyramidNetwork, LastLevelMaxPool
from monai.networks.nets import resnet

from benchmarks.measuring import cost_of, seconds
from benchmarks.scans import series_in, stretched
from lungmark.core.assets import MODELS
from lungmark.detect.finder import Finder
from tests.servers import LUNGMARK, Installation, settled_studies, upload

RETINANET_SPACING_MM = (1.25, 0.703125, 0.703125)
PATCH = (128, 128, 48)


def retinanet_seconds(geometry):
    """The network of MONAI's LUNA16 bundle with random weights, timed on a patch and scaled to the scan.

    It leaves out reading, resampling, the overlap of windows, and box decoding, and so flatters RetinaNet.
    """
    options = {"n_input_channels": 1, "conv1_t_size": (7, 7, 7), "conv1_t_stride": (2, 2, 1)}
    body = resnet.resnet50(spatial_dims=3, **options).eval()
    pyramid = FeaturePyramidNetwork(3, [256, 512], 256, LastLevelMaxPool(3)).eval()
    heads = [Head(256, 3, outputs, spatial_dims=3).eval() for outputs in (1, 6)]

    @torch.inference_mode()
    def forward():
        first = body.layer1(body.maxpool(body.act(body.bn1(body.conv1(torch.zeros(1, 1, *PATCH))))))
        maps = list(pyramid({"0": first, "1": body.layer2(first)}).values())
        return [head(maps) for head in heads]

    voxels = np.prod(np.multiply(geometry.shape, geometry.spacing_mm) / RETINANET_SPACING_MM)
    return seconds(forward) * voxels / np.prod(PATCH)


def through_rest(scan, folder):
    """With a running server whose worker has already analysed a study."""
    with Installation(folder, LUNGMARK) as lungmark:
        lungmark.serve()
        client = lungmark.client()
        upload(client, sorted(stretched(scan, 60, folder / "first").iterdir()))
        settled_studies(client)
        start = time.perf_counter()
        upload(client, sorted(scan.glob("*.dcm")))
        assert settled_studies(client)[0]["status"] == "analysed"
        return time.perf_counter() - start


def main(scan, lengths):
    with TemporaryDirectory() as scratch:
        folder, finder = Path(scratch), Finder.read(MODELS)
        geometry = next(series_in(scan)).volume.geometry
        peer_s = retinanet_seconds(geometry)
        print(f"{geometry.shape[0]} slices. RetinaNet: {peer_s:.0f} s")
        command = cost_of([LUNGMARK, "detect", scan, "--csv", folder / "findings.csv"], runs=5)
        print(f"lungmark detect: {command}")
        times = {
            "Command line": command.wall_s,
            "Python": seconds(lambda: finder.find(next(series_in(scan)).volume)),
            "REST": through_rest(scan, folder),
        }
        for interface, wall_s in times.items():
            print(f"{interface}: {wall_s:.2f} s, {peer_s / wall_s:.0f} times as fast")
        for slices in lengths:
            longer = stretched(scan, slices, folder / str(slices))
            print(
                f"{slices} slices:", cost_of([LUNGMARK, "detect", longer, "--csv", folder / "findings.csv"])
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])))
