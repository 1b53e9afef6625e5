"""From scans and nodule collections to a starter model."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory

import safetensors.torch
import torch

from lungmark.detect.context.describing import Describer
from lungmark.detect.context.resnet import PlaneResNet
from lungmark.detect.examples import TooFewExamples, draw_examples
from lungmark.detect.fitting import MIN_BLOCKS_OF_A_CLASS, fit_detector
from lungmark.detect.pretraining.head import head_cases
from lungmark.detect.pretraining.network_training import train_networks
from lungmark.detect.pretraining.nodule_sets import CutOut, read_cut_outs, read_pictures
from lungmark.detect.pretraining.scans import Scan
from lungmark.detect.pretraining.sources import TRAIN, VALIDATION, Sources, Split, read_scans
from lungmark.detect.profiles import Profile
from lungmark.detect.spreadsheets import BadTable
from lungmark.detect.starter import Starter
from lungmark.imaging.dicom import Skipped
from lungmark.progress import Progress


def pretrain(sources: Sources, folder: Path, steps: int, seed: int, progress: Progress) -> list[Skipped]:
    """Write a starter model into `folder`, going on from the checkpoint of the same run if there is one.

    The networks learn from the training patients, and the head from what they make of the validation ones.
    """
    folder.mkdir(parents=True, exist_ok=True)
    split, skipped, sets = Split(sources.split), list[Skipped](), sources.nodule_sets
    pictures = read_pictures(sets, lambda patient: split(patient) == TRAIN) if sets else []
    nodules = read_cut_outs(sets, lambda patient: split(patient) in (TRAIN, VALIDATION)) if sets else []
    cut_outs = {
        part: [each for each in nodules if split(each.patient) == part] for part in (TRAIN, VALIDATION)
    }
    resnet_18 = _read_resnet(sources.resnet) if sources.resnet else None
    with TemporaryDirectory(dir=folder) as scratch:
        every_scan = list(read_scans(sources, split, Path(scratch), skipped, progress))
        scans = {part: [scan for scan in every_scan if split(scan.patient) == part] for part in cut_outs}
        _require_enough(scans, cut_outs)

        data = (
            [(scan.volume.sha256(), scan.truth) for scan in scans[TRAIN]],
            len(cut_outs[TRAIN]),
            len(pictures),
        )
        run = hashlib.sha256(repr((data, bool(resnet_18), steps, seed)).encode()).hexdigest()[:12]
        checkpoint = folder / f"checkpoint-{run}.pt"
        networks = train_networks(
            scans[TRAIN],
            cut_outs[TRAIN],
            pictures,
            resnet_18=resnet_18,
            steps=steps,
            seed=seed,
            checkpoint=checkpoint,
            progress=progress,
        )
        weights = Describer(networks).to_bytes()
        describe = Describer.from_bytes(weights)
        examples = draw_examples(
            head_cases(describe, scans[VALIDATION], scans[TRAIN], cut_outs[VALIDATION], seed, progress), seed
        )

    fit = fit_detector(examples, Profile.CONTEXT, seed, progress)
    training = {
        "seed": seed,
        "steps": steps,
        "scans": {part: len(scans[part]) for part in scans},
        "cut_outs": {part: len(cut_outs[part]) for part in cut_outs},
        "pictures": len(pictures),
        **fit.summary(examples),
    }
    record = {"threshold": fit.detector.threshold, "training": training}
    Starter(weights, fit.detector.to_bytes(), examples.to_bytes(), record).write(folder)
    return skipped


def _read_resnet(path: Path) -> dict[str, torch.Tensor]:
    try:
        weights = safetensors.torch.load_file(path)
        PlaneResNet().start_from(weights)
    except (safetensors.SafetensorError, KeyError, RuntimeError) as error:
        raise BadTable(f"{path.name} is not a ResNet-18 in the safetensors format.") from error
    return weights


def _require_enough(scans: dict[str, list[Scan]], cut_outs: dict[str, list[CutOut]]) -> None:
    """Before hours of training, and not after."""
    for part in scans:
        if not any(scan.truth.complete for scan in scans[part]):
            raise TooFewExamples(
                f"No {part} patient has a completely marked scan. Add scans, or change --split."
            )
        marked, least = (
            sum(len(scan.truth.nodules) for scan in scans[part]),
            1 if part == TRAIN else MIN_BLOCKS_OF_A_CLASS,
        )
        if not cut_outs[part] and marked < least:
            raise TooFewExamples(
                f"The {part} scans have {marked} marked nodules, and need {least}. See --marks and --split."
            )
