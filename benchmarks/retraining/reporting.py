"""The retraining benchmark's results, as tables and as a picture."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure
from tabulate import tabulate

from benchmarks.retraining.scanners import SCANNERS
from lungmark.detect.verdicts import Verdict

COUNTS = (5, 10, 20, 50)
METHODS = {
    "single": "Supervised",
    "tri-training": "Tri-training",
    "pl-tri-training": "PL-Tri-training",
    "hd-pan": "HD-PAN",
}
FINE_TUNED = "fine-tuned"


def those(played, **wanted):
    return [each for each in played if ({"variant": "plain"} | wanted).items() <= each.items()]


def false_ratio(plays, rates=slice(None)):
    """Of the false findings at equal sensitivity to the starter's, over all seeds."""
    new, starter = (np.sum([each[model]["false"][rates] for each in plays]) for model in ("new", "starter"))
    return new / starter


def gains(plays):
    """In points of CPM."""
    return 100 * np.array([each["new"]["cpm"] - each["starter"]["cpm"] for each in plays])


def tables(played):
    def row(name, cell, **wanted):
        by_site = (those(played, site=site, **wanted) for site in SCANNERS)
        return [name, *(cell(plays) if plays else "" for plays in by_site)]

    def gain(plays):
        return f"{gains(plays).mean():+.1f} ± {gains(plays).std(ddof=1) / np.sqrt(len(plays)):.1f}"

    def starter(plays):
        return f"{np.mean([each['starter']['cpm'] for each in plays]):.2f}"

    def ratio(plays):
        return f"{false_ratio(plays):.2f} ({false_ratio(plays, 0):.2f})"

    ratios = [
        row(name, ratio, method=key, marked=20)
        for key, name in (METHODS | {FINE_TUNED: "Fine-tuned"}).items()
    ]
    yield _markdown("False findings, of the starter's", ratios)

    rows = [row("The starter's CPM", starter, method="single", marked=5)]
    for few, twice in ((5, 10), (10, 20), (20, 40)):
        rows.append(row(f"PL-Tri-training, {few}", gain, method="pl-tri-training", marked=few))
        rows.append(
            row(
                f"The same, marking the next {few}",
                gain,
                method="pl-tri-training",
                marked=few,
                variant="next",
            )
        )
        rows.append(row(f"Supervised, {twice}", gain, method="single", marked=twice))
    rows.append(row("Fine-tuned, 20", gain, method=FINE_TUNED, marked=20))
    yield _markdown("Gain in CPM", rows)

    yield _harm(played)


def _harm(played):
    """The last three columns are the worst change from the starter, the last two of them at the threshold."""
    rows = []
    for is_wrong, verdict in product((False, True), Verdict):
        if plays := [e for e in played if e["verdict"] == verdict and (e["variant"] == "wrong") == is_wrong]:
            found, false = (
                np.array([each["new"][name] - each["starter"][name] for each in plays])
                for name in ("found", "shown_false")
            )
            worst = f"{gains(plays).min():+.1f}", f"{100 * found.min():+.1f}", f"{false.max():+.1f}"
            counts = len(plays), np.count_nonzero(gains(plays)), sum(gains(plays) < 0)
            rows.append(["A tenth" if is_wrong else "None", verdict.in_words, *counts, *worst])
    names = ["Wrong marks", "Verdict", "Models", "Other CPM", "Lower CPM", "CPM", "Found", "False"]
    return tabulate(rows, names, "github", disable_numparse=True)


def plot(played, path):
    figure = Figure(figsize=(13, 6.5), layout="constrained")
    panels = figure.subplots(2, len(SCANNERS), sharex=True, sharey="row")
    for (upper, lower), site in zip(panels.T, SCANNERS, strict=True):
        upper.set_title(site)
        for axes, level in ((upper, 1), (lower, 0)):
            axes.axhline(level, color="black", linewidth=1, label="Starter")
            axes.grid(alpha=0.3)
        for number, (method, name) in enumerate((METHODS | {FINE_TUNED: "Fine-tuned"}).items()):
            by_count = {
                n: plays for n in COUNTS if (plays := those(played, site=site, method=method, marked=n))
            }
            at, style = (
                np.multiply(list(by_count), 1.03 ** (number - 2)),
                {"marker": "o", "color": f"C{number}"},
            )
            upper.plot(at, [*map(false_ratio, by_count.values())], label=name, **style)
            each = [*map(gains, by_count.values())]
            lower.plot(at, [*map(np.mean, each)], **style)
            lower.vlines(at, [*map(min, each)], [*map(max, each)], color=style["color"], alpha=0.4)
        lower.set(xscale="log", xlabel="Marked patients")
        lower.set_xticks(COUNTS, COUNTS)
        lower.minorticks_off()
    panels[0, 0].set(
        ylabel="False findings at equal sensitivity,\nas a share of the starter's", ylim=(0, None)
    )
    panels[1, 0].set_ylabel("Gain in CPM, in points:\nmean and range of five seeds")
    panels[0, 0].legend(loc="lower left")
    figure.suptitle("Simulated sites: real lungs, planted real nodules")
    figure.savefig(path, dpi=90)


def _markdown(title, rows):
    return tabulate(rows, [title, *SCANNERS], "github", disable_numparse=True)
