"""Finding nodules without a server."""

import csv
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lungmark.cli.studies import Paths, report_skipped
from lungmark.cli.terminal import open_site, output, printable, progress_bar
from lungmark.core.assets import MODELS
from lungmark.problems import Invalid

if TYPE_CHECKING:
    from lungmark.detect.finder import Finder, Result
    from lungmark.imaging.dicom import LoadedSeries, Skipped

_FURTHER_COLUMNS = ("probability", "diameter_mm", "flagged", "limitations")


def detect(
    paths: Paths,
    table: Annotated[
        Path | None, typer.Option("--csv", dir_okay=False, help="Where to write the findings.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="A stored model's id, or a folder from `lungmark pretrain`; else the starter."),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--dicom", file_okay=False, help="Where to write the flagged ones as unverified DICOM."),
    ] = None,
) -> None:
    """Write each series' best 100 findings, flagged or not. Exits with 1 if no series could be analysed."""
    from lungmark.detect.tables import POINT_COLUMNS
    from lungmark.imaging import dicom

    if not table and not folder:
        raise Invalid("Say where the findings go, with --csv FILE, --dicom DIR or both.")
    finder, skipped, analysed = _finder(model), list[dicom.Skipped](), False
    taken = set[Path]()
    with (
        table.open("w", newline="", encoding="utf-8", buffering=1) if table else StringIO() as file,
        progress_bar() as progress,
    ):
        writer = csv.writer(file)
        writer.writerow((*POINT_COLUMNS, *_FURTHER_COLUMNS))
        for files in dicom.each_series(paths, skipped, "Finding nodules", progress):
            volumes, refused = dicom.load(files)
            skipped += refused
            results = [(series, _find(finder, series)) for series in volumes]
            rows = _rows(files.series_uid, finder.detector.threshold, results, refused)
            analysed |= rows is not None
            writer.writerows(rows or [])
            if folder:
                from lungmark.cli.dicom_results import folder_for, write_findings

                skipped += write_findings(
                    folder_for(files.series_uid, folder, taken), results, finder.detector.threshold, model
                )
    report_skipped(skipped, usable=analysed)
    if not analysed:
        # A table without rows would read as "no nodules".
        if table and table.is_file() and not table.is_symlink():
            table.unlink()
        raise typer.Exit(1)


def _finder(model: str | None) -> "Finder":
    from lungmark.detect.finder import Finder

    if model is not None and model.isdecimal():
        from lungmark.analysis.jobs import finder_of

        return finder_of(open_site(), int(model), for_real_scans=True)
    folder = Path(model or MODELS)
    if not (folder / "starter.json").exists():
        raise Invalid(
            f"--model takes a stored model's id, or a folder from `lungmark pretrain`: not {model}."
        )
    return Finder.read(folder)


def _find(finder: "Finder", series: "LoadedSeries") -> "Result | None":
    from lungmark.detect.finder import NoLungs

    try:
        return finder.find(series.volume, series.thickness_mm)
    except NoLungs:
        return None


def _rows(
    uid: str, threshold: float, found: list[tuple["LoadedSeries", "Result | None"]], refused: list["Skipped"]
) -> list[tuple[object, ...]] | None:
    """A series' rows, or None if it could not be analysed. Either way it gets a line of its own."""
    from lungmark.detect.findings import LISTED
    from lungmark.detect.scope import NO_LUNGS
    from lungmark.detect.spreadsheets import as_text

    results = [result for _, result in found if result]
    if not results:
        output.print(
            printable(f"{uid}: Not analysed. {NO_LUNGS if found else refused[-1].reason}"), style="yellow"
        )
        return None

    remarks = (each for series, result in found if result for each in (*result.limitations, *series.warnings))
    remark = " ".join(dict.fromkeys(remarks))
    findings = sorted((each for result in results for each in result.findings), key=lambda each: -each.score)
    flags = sum(finding.score >= threshold for finding in findings)
    output.print(printable(f"{uid}: {flags} flagged, from a score of {threshold:.2f}. {remark}".strip()))
    return [
        (
            as_text(uid),
            *(round(mm, 2) for mm in finding.sphere.centre_mm),
            finding.score,
            round(finding.sphere.diameter_mm, 1),
            int(finding.score >= threshold),
            as_text(remark),
        )
        for finding in findings[:LISTED]
    ]
