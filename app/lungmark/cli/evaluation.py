"""Scoring a table of findings against known nodules."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lungmark.cli.terminal import errors, output, printable
from lungmark.problems import Invalid

if TYPE_CHECKING:
    from lungmark.detect.scoresheet import Scoresheet


def evaluate(
    findings: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="From `lungmark detect`.")],
    marks: Annotated[
        Path, typer.Option(exists=True, dir_okay=False, help="The nodules, as LUNA16's annotations.csv.")
    ],
    ignore: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Findings on these count for nothing.")
    ] = None,
    series: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="The series UIDs to score; else those with findings."),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the FROC curve: .png, .svg or .pdf.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score findings by the rules of LUNA16: FROC, CPM, and sensitivity by size and type."""
    from lungmark.detect import tables
    from lungmark.detect.scoresheet import scoresheet

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise Invalid("The name given to --plot must end in .png, .svg or .pdf.")
    found, nodules = tables.read_findings(findings), tables.read_nodules(marks)
    ignored = tables.read_nodules(ignore) if ignore else {}
    uids = tables.read_uids(series) if series else list(found)
    if not any(uid in nodules for uid in uids):
        raise Invalid(f"{marks.name} has no nodule in these {len(uids)} series, so there is no sensitivity.")
    if unknown := [uid for uid in uids if uid not in found]:
        errors.print(
            printable(f"{len(unknown)} series, such as {unknown[0]}, count as scans without findings.")
        )
    if not series and (left_out := len(nodules.keys() - found.keys())):
        errors.print(f"{left_out} series in {marks.name} have no findings, and are left out. See --series.")

    sheet = scoresheet([(found.get(uid, []), nodules.get(uid, []), ignored.get(uid, [])) for uid in uids])
    if plot:
        from lungmark.detect.froc_plot import draw_froc

        draw_froc(sheet, plot)
    if as_json:
        print(json.dumps(asdict(sheet), indent=2))
    else:
        _print(sheet)


def _print(sheet: "Scoresheet") -> None:
    from rich.table import Table

    table = Table("False findings a scan", "Nodules", *(f"{rate:g}" for rate in sheet.rates), box=None)
    for name, group in sheet.groups.items():
        table.add_row(printable(name), str(group.nodules), *(f"{value:.3f}" for value in group.sensitivities))
    output.print(table)
    low, high = sheet.cpm_interval
    output.print(
        f"{sheet.scans} scans; 95% of bootstrap samples of them give a CPM of {low:.3f} to {high:.3f}"
    )
    output.print(f"CPM {sheet.cpm:.3f}")
