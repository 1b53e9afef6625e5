"""Make the exams that the retraining benchmark plays on, going on from those that are there.

usage: python -m benchmarks.retraining.simulating DATA TABLES SCANS EXAMS

TABLES is what scripts/starter_tables.py wrote. Each patient's scan is in SCANS/*/PATIENT.
"""

import gzip
import pickle
import sys
import zlib
from pathlib import Path

import numpy as np

from benchmarks.retraining.exams import EXAMS_A_CHEST, PATIENTS, Chest
from benchmarks.retraining.scanners import SCANNERS
from benchmarks.scans import series_in
from lungmark.core.assets import MODELS
from lungmark.detect.context.describing import Describer
from lungmark.detect.pretraining.nodule_sets import read_cut_outs
from lungmark.detect.pretraining.sources import Split
from lungmark.detect.starter import Starter
from lungmark.detect.tables import read_nodules


def simulate(data, tables, folder, cut_outs, out, sites=SCANNERS, exams=EXAMS_A_CHEST):
    if not (missing := [site for site in sites if not (out / site / folder.name).exists()]):
        return
    series, describer = next(series_in(folder)), Describer.from_bytes(Starter.read(MODELS).networks)
    marked = [*(data / "luna16_tables").glob("annotations*.csv"), tables / "tumours.csv"]
    known = [each for table in marked for each in read_nodules(table).get(series.series_uid, [])]
    chest = Chest(series.volume, known, cut_outs)
    for site in missing:
        random = np.random.default_rng(zlib.crc32(f"{site} {folder.name}".encode()))
        made = [chest.exam(SCANNERS[site], describer, random) for _ in range(exams)]
        (out / site).mkdir(parents=True, exist_ok=True)
        (out / site / folder.name).write_bytes(gzip.compress(pickle.dumps(made), 3))
        print(site, folder.name, flush=True)


def dealt_out(data, split, part, hands):
    """The nodules of one part of the split. All of a patient's go to one hand."""
    cut_outs = read_cut_outs(data, lambda patient: split(patient) == part)
    donors = sorted({each.patient for each in cut_outs})
    return [[each for each in cut_outs if each.patient in donors[hand::hands]] for hand in range(hands)]


def main(data, tables, scans, out):
    splits = {"validation": Split(tables / "split.csv"), "test": Split(data / "split.csv")}
    for part, patients in PATIENTS.items():
        for patient, cut_outs in zip(
            patients, dealt_out(data, splits[part], part, len(patients)), strict=True
        ):
            simulate(data, tables, next(scans.glob(f"*/{patient}")), cut_outs, out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
