"""Measuring a nodule without a server."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lungmark.cli.terminal import errors, output, printable, progress_bar
from lungmark.problems import Invalid

if TYPE_CHECKING:
    from lungmark.imaging.dicom import LoadedSeries


def measure(
    path: Annotated[
        Path, typer.Argument(exists=True, help="A DICOM folder or zip, or a NIfTI or MetaImage file.")
    ],
    at: Annotated[str, typer.Option(metavar="X,Y,Z", help="A point in the nodule, in LPS millimetres.")],
    series: Annotated[str | None, typer.Option(help="A series UID, if several hold the point.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Outline the nodule at a point, and print its size and density."""
    from lungmark.imaging.nodules import measuring, tracing

    point_mm = _point(at)
    found = _series_at(path, point_mm, series)
    outline = tracing.trace(found.volume, point_mm)
    if outline is None:
        raise Invalid(f"Nothing at {at} stands out from the lung. The point is X,Y,Z in LPS millimetres.")
    measured = asdict(measuring.measure(found.volume, outline))
    if as_json:
        print(json.dumps({"series_uid": found.series_uid, **measured, "warnings": found.warnings}, indent=2))
        return
    for name, value in measured.items():
        output.print(f"{name:20}{'unsure' if value is None else value}")
    for warning in found.warnings:
        errors.print(printable(f"Warning: {warning}"), style="yellow")


def _point(text: str) -> list[float]:
    try:
        point = [float(part) for part in text.split(",")]
    except ValueError:
        point = []
    if len(point) != 3 or not all(map(math.isfinite, point)):
        raise Invalid("--at takes three numbers with decimal points, such as --at=56.2,86.3,-115.9.")
    return point


def _series_at(path: Path, point_mm: list[float], uid: str | None) -> "LoadedSeries":
    from lungmark.cli.studies import report_skipped
    from lungmark.imaging import dicom

    skipped, holding = list[dicom.Skipped](), list[dicom.LoadedSeries]()
    with progress_bar() as progress:
        for files in dicom.each_series([path], skipped, "Reading", progress):
            volumes, refused = dicom.load(files) if uid in (None, files.series_uid) else ([], [])
            holding += [each for each in volumes if each.volume.geometry.contains(point_mm)]
            skipped += refused
            if len(holding) > 1:
                names = " and ".join(each.series_uid for each in holding)
                raise Invalid(printable(f"Series {names} both hold that point. Choose with --series."))
    if not holding:
        report_skipped(skipped, usable=True)
        raise Invalid("No CT series holds that point. It is X,Y,Z in LPS millimetres, as `detect` writes it.")
    return holding[0]
