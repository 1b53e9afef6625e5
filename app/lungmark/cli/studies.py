"""Importing and inspecting CT."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lungmark.cli.terminal import audit_command, errors, open_site, output, printable, progress_bar
from lungmark.problems import Invalid

if TYPE_CHECKING:
    from lungmark.imaging.dicom import LoadedSeries, Skipped
    from lungmark.studies.schemas import ImportResult, SkippedOut

Paths = Annotated[
    list[Path], typer.Argument(exists=True, help="DICOM, NIfTI or MetaImage files, folders or zips.")
]


def import_(
    paths: Paths,
    marks: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Nodules, as LUNA16's CSV or LIDC's XML.")
    ] = None,
    signed: Annotated[
        bool, typer.Option("--signed", help="The marks are all the nodules that these studies have.")
    ] = False,
    deidentify: Annotated[
        bool, typer.Option("--deidentify", help="Store only pseudonyms, new UIDs and shifted dates.")
    ] = False,
) -> None:
    """Import CT, and marks made elsewhere. Exits with 1 if nothing is usable."""
    from lungmark.audit.service import COMMAND_LINE
    from lungmark.core.jobs import Priority
    from lungmark.imaging.dicom import sources_in
    from lungmark.studies.service import Intake, import_sources

    if signed and not marks:
        raise Invalid("--signed says that a file of marks is complete, so it needs --marks.")
    if deidentify and marks:
        raise Invalid("A file of marks names series by their UIDs, which --deidentify replaces.")
    site, marks_in = open_site(), None
    if marks:
        from lungmark.reading.labels import importing, mark_files

        marks_in = mark_files.read(marks)
    with progress_bar() as progress:
        result = import_sources(
            site, sources_in(paths), progress, Intake(deidentify, priority=Priority.BACKLOG, by=COMMAND_LINE)
        )
    _report(result)
    if marks_in:
        study_ids = [study.id for study in result.items]
        with progress_bar() as progress:
            outcome = importing.import_marks(
                site, marks_in, study_ids, signed=signed, by=COMMAND_LINE, progress=progress
            )
        report_skipped(outcome.skipped, usable=True)
        output.print(outcome.or_refusal().summary)


def export_marks(table: Annotated[Path, typer.Option("--csv", dir_okay=False)]) -> None:
    """Write every reader's marks, in the form that `import --marks` takes."""
    from lungmark.reading.labels.exporting import marks_as_csv

    with open_site().transaction() as db:
        table.write_bytes(marks_as_csv(db))
        audit_command(db, "exported", "Export marks")


def demo() -> None:
    """Load six synthetic chest studies, three of them marked and signed."""
    from lungmark.demo.service import load_demo

    with progress_bar() as progress:
        result = load_demo(open_site(), progress)
    _report(result)


def inspect(
    paths: Paths, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """Say what an import would load and skip, and store nothing. Exits with 1 if nothing is usable."""
    from lungmark.imaging import dicom

    described, lines = [], []
    skipped = list[dicom.Skipped]()
    with progress_bar() as progress:
        for files in dicom.each_series(paths, skipped, "Reading", progress):
            volumes, refused = dicom.load(files, progress)
            described += [_as_json(each) for each in volumes]
            lines += [line for each in volumes for line in _as_text(each)]
            skipped += refused
    if as_json:
        print(json.dumps({"series": described, "skipped": [asdict(each) for each in skipped]}, indent=2))
    else:
        for line in lines:
            output.print(printable(line))
        report_skipped(skipped, usable=bool(described))
    raise typer.Exit(0 if described else 1)


def _as_json(series: "LoadedSeries") -> dict[str, object]:
    volume = series.volume
    checks = {"hu_sha256": volume.sha256(), "warnings": series.warnings}
    return {"series_uid": series.series_uid, **asdict(volume.geometry), **checks}


def _as_text(series: "LoadedSeries") -> list[str]:
    (slices, rows, columns), (dz, dy, dx) = series.volume.geometry.shape, series.volume.geometry.spacing_mm
    size = f"{slices} slices of {columns}×{rows}, {dx:.3g} × {dy:.3g} × {dz:.3g} mm"
    return [
        f"{series.series_uid}  {size}  {series.description}",
        *(f"  Warning: {w}" for w in series.warnings),
    ]


def _report(result: "ImportResult") -> None:
    for study in result.items:
        slices = " + ".join(str(series.shape[0]) for series in study.series)
        output.print(printable(f"Study {study.id}: {study.patient.patient_id}, {slices} slices"))
        for warning in (warning for series in study.series for warning in series.warnings):
            output.print(printable(f"  Warning: {warning}"), style="yellow")
    report_skipped(result.skipped, usable=bool(result.items))
    if not result.items:
        raise typer.Exit(1)
    if result.new_series:
        output.print(f"{result.new_series} new series, queued for the worker that `lungmark serve` runs.")
    else:
        output.print("Nothing new: all of it was already stored.")


def report_skipped(skipped: "Iterable[Skipped | SkippedOut]", *, usable: bool) -> None:
    for each in skipped:
        errors.print(printable(f"Skipped {each.what}: {each.reason}"), style="yellow")
    if not usable:
        errors.print("No usable CT series was found.", style="red")
