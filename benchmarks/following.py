"""Matching nodules and judging growth, on real scans under known deformations.

usage: python -m benchmarks.following DATA PART SCAN...

Real nodules of the patients in PART of DATA/split.csv are planted in each scan, and again in a copy with
another breath, table position, field of view, noise and, every second time, slice thickness. There, every
second nodule has half as much volume again.
"""

import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from benchmarks.measuring import seconds
from benchmarks.scans import series_in
from lungmark.core.assets import MODELS
from lungmark.detect.context.field import fields_of
from lungmark.detect.finder import Finder
from lungmark.detect.pretraining.nodule_sets import read_cut_outs
from lungmark.detect.pretraining.planting import Seedling, Sites, _plant
from lungmark.guidelines.growth import Size, growth
from lungmark.imaging.lungs import segment_lungs
from lungmark.imaging.nodules.change import Seen, overlaid_ratio
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.registration import match, register
from lungmark.imaging.sphere import Sphere
from lungmark.imaging.volume import Volume
from tests.breathing import Breath

NODULES, PAIRS, NOISE_HU = 20, 2, 20


def sized(volume, point_mm):
    outline = trace(volume, point_mm)
    return outline and measure(volume, outline)


def judged(volumes, both):
    seen = [
        Seen(v, m.centre_mm, m.volume_mm3, v.geometry.spacing_mm[0])
        for v, m in zip(volumes, both, strict=True)
    ]
    return growth(
        *(Size(each.mean_diameter_mm, each.volume_mm3) for each in both), 365, overlaid_ratio(*seen)
    )


def noisy(hu, geometry, random):
    noise = ndimage.gaussian_filter(random.standard_normal(hu.shape, np.float32), (0, 0.6, 0.6))
    return Volume((hu + noise * (NOISE_HU / noise.std())).astype(np.int16), geometry)


def pair(scan, cut_outs, random, thicker):
    lungs = segment_lungs(scan)
    sites, breath = Sites.of(fields_of(scan, lungs)[1], random), Breath.random(scan.geometry, lungs, random)
    later = breath.rescan(scan, slices_as_one=2 if thicker else 1)
    before, after, nodules = scan.hu.copy(), later.hu, []
    while len(nodules) < NODULES:
        seedling = Seedling.of(cut_outs[random.integers(len(cut_outs))], random)
        then_mm = sites.pick(seedling.diameter_mm / 2, random)
        now_mm, scale = breath.to_current(then_mm), 1.5 ** (1 / 3) if len(nodules) % 2 else 1
        grown = replace(seedling, turn=seedling.turn / scale, diameter_mm=seedling.diameter_mm * scale)
        has_room = all(np.linalg.norm(then_mm - each["then_mm"]) > 25 for each in nodules)
        is_scanned = all(later.geometry.contains(now_mm + way * grown.diameter_mm) for way in (-1, 1))
        if (
            has_room
            and is_scanned
            and _plant(before, scan.geometry, seedling, Sphere(then_mm, seedling.diameter_mm))
        ):
            _plant(after, later.geometry, grown, Sphere(now_mm, grown.diameter_mm))
            nodules.append(
                {
                    "then_mm": then_mm,
                    "now_mm": now_mm,
                    "mm": seedling.diameter_mm,
                    "grew": scale > 1,
                    "solid": seedling.cut_out.solid and seedling.density > 0.8,
                }
            )
    return noisy(before, scan.geometry, random), noisy(after, later.geometry, random), nodules


def followed(prior, current, nodules):
    started = time.perf_counter()
    alignment = register(prior, current)
    took_s = time.perf_counter() - started
    sizes = [(sized(prior, each["then_mm"]), sized(current, each["now_mm"])) for each in nodules]
    expected = [
        Sphere(
            alignment.to_current(then.centre_mm if then else each["then_mm"]),
            then.mean_diameter_mm if then else 6,
        )
        for each, (then, _) in zip(nodules, sizes, strict=True)
    ]
    marks = [
        Sphere(now.centre_mm, now.mean_diameter_mm) if now else Sphere(each["now_mm"], 6)
        for each, (_, now) in zip(nodules, sizes, strict=True)
    ]
    matched = match(expected, marks)
    for number, (each, both) in enumerate(zip(nodules, sizes, strict=True)):
        change = judged((prior, current), both) if all(both) else None
        yield {name: each[name] for name in ("mm", "grew", "solid")} | {
            "error_mm": np.linalg.norm(alignment.to_current(each["then_mm"]) - each["now_mm"]),
            "matched": matched.get(number) == number,
            "change": change.change if change else "not outlined",
            "percent": change and change.volume_percent,
            "seconds": took_s,
            "agreement": alignment.agreement,
        }


if __name__ == "__main__":
    data, part, *scans = sys.argv[1:]
    patients = set(pd.read_csv(Path(data, "split.csv")).query("split == @part")["patient_id"])
    cut_outs = [each for each in read_cut_outs(Path(data), patients.__contains__) if each.diameter_mm < 22]
    rows, finder = [], Finder.read(MODELS)
    for seed, folder in enumerate(map(Path, scans)):
        scan = next(series_in(folder)).volume
        analysis_s = seconds(partial(finder.find, scan), runs=1)
        for number in range(PAIRS):
            made = pair(scan, cut_outs, np.random.default_rng([seed, number]), thicker=number % 2)
            thickest_mm = made[1].geometry.spacing_mm[0]
            rows += [
                row
                | {
                    "scan": folder.name,
                    "thicker": number % 2,
                    "slice_mm": thickest_mm,
                    "analysis_s": analysis_s,
                }
                for row in followed(*made)
            ]
    table = pd.DataFrame(rows)
    print(
        table.groupby(["scan", "slice_mm"])
        .agg(
            {
                "error_mm": ["median", "max"],
                "matched": "mean",
                "seconds": "mean",
                "analysis_s": "mean",
                "agreement": "mean",
            }
        )
        .round(2)
    )
    print(f"Matched {table.matched.sum()} of {len(table)}")
    print("Median, 95th percentile and greatest error:", *table.error_mm.quantile([0.5, 0.95, 1]).round(2))
    print(pd.crosstab([table.grew, table.thicker, table.slice_mm > 3], table.change))
    print(table[table.grew != (table.change == "growing")].round(1).to_string())
