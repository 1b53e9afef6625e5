"""Comparing two exams without a server."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lungmark.cli.studies import report_skipped
from lungmark.cli.terminal import errors, output, printable, progress_bar
from lungmark.core.assets import MODELS
from lungmark.problems import Invalid
from lungmark.progress import Progress

if TYPE_CHECKING:
    from lungmark.imaging.dicom import LoadedSeries

Exam = Annotated[Path, typer.Argument(exists=True, help="One exam, as `detect` takes it.")]


def compare(
    prior: Exam, current: Exam, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """Find nodules on two exams of one chest, and say what has become of each. They are unverified."""
    from lungmark.detect.finder import Finder, NoLungs
    from lungmark.detect.following import Unaligned, follow

    with progress_bar() as progress:
        exams = [_best_series(path, progress) for path in (prior, current)]
        then, now = (each.instances[0].study.acquired_at for each in exams)
        if then and now and then > now:
            raise Invalid("The prior is dated after the current exam. Give the earlier one first.")
        try:
            found = follow(
                Finder.read(MODELS), exams[0], exams[1], (now - then).days if then and now else 0, progress
            )
        except (NoLungs, Unaligned) as error:
            raise Invalid(f"Not compared. {error}") from None
    if as_json:
        print(json.dumps(asdict(found), indent=2))
        return
    for each in (*found.nodules, *found.not_compared):
        sizes = " to ".join(f"{mm:.1f} mm" for mm in (each.prior_diameter_mm, each.current_diameter_mm) if mm)
        percent = "" if each.volume_percent is None else f", {each.volume_percent:+.0f}% in volume"
        doubling = f", doubling in {each.doubling_days:.0f} days" if each.doubling_days else ""
        change, place = each.change or "outside the other scan", each.current_mm or each.prior_mm
        output.print(f"{change}: {sizes}{percent}{doubling}, at {place}")
    if not found.nodules and not found.not_compared:
        output.print("Nothing was flagged on either exam.")
    for warning in found.warnings:
        errors.print(printable(f"Warning: {warning}"), style="yellow")


def _best_series(path: Path, progress: Progress) -> "LoadedSeries":
    """Of those that are about as long as any, the thinnest that is no reformat."""
    from lungmark.imaging import dicom

    skipped, found = list[dicom.Skipped](), list[dicom.LoadedSeries]()
    for files in dicom.each_series([path], skipped, "Reading", progress):
        if found and files.study != found[0].instances[0].study:
            raise Invalid(printable(f"{path} holds more than one exam."))
        volumes, refused = dicom.load(files)
        found, skipped = found + volumes, skipped + refused
    if not found:
        report_skipped(skipped, usable=True)
        raise Invalid(printable(f"{path} has no usable CT series."))
    lengths_mm = {
        id(each): each.volume.geometry.shape[0] * each.volume.geometry.spacing_mm[0] for each in found
    }
    whole = [each for each in found if lengths_mm[id(each)] >= min(250, 0.8 * max(lengths_mm.values()))]
    return min(whole, key=lambda each: (each.reformatted, each.slice_mm))
