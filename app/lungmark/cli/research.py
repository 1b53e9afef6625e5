"""The papers' experiments, and the learners on a researcher's own table."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lungmark.cli.terminal import audit_command, open_site, output, printable, progress_bar
from lungmark.core.assets import MODELS
from lungmark.detect.profiles import Profile


class Experiment(StrEnum):
    UCI = "uci"
    BLOCKS = "blocks"
    PU = "pu"


def reproduce(
    experiment: Experiment,
    data: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder of public data.")],
    out: Annotated[
        Path | None, typer.Option(file_okay=False, help="reproduction/EXPERIMENT, unless given.")
    ] = None,
    runs: Annotated[int | None, typer.Option(min=1, help="Fewer are quicker, and less sure.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="For pu: an image set, such as retinamnist.")] = None,
) -> None:
    """Run a paper's experiment, and write its tables and figures beside the published numbers."""
    out = out or Path("reproduction", experiment)
    with progress_bar() as progress:
        if experiment is Experiment.UCI:
            from lungmark.experiments import uci

            report = uci.reproduce(data, out, runs or uci.RUNS, progress)
        elif experiment is Experiment.BLOCKS:
            from lungmark.detect.starter import Starter
            from lungmark.experiments import blocks

            report = blocks.reproduce(data, out, runs or blocks.RUNS, Starter.read(MODELS).networks, progress)
        else:
            from lungmark.experiments import pu

            report = pu.reproduce(data, out, runs or pu.RUNS, only or [], progress)
    output.print(f"{report.text}This report, its figures and every run are in {out}.")


def compare_learners(
    table: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV, with a row of names.")],
    label: Annotated[
        str, typer.Option(help="The column of two classes. Empty or -1 is unlabelled.")
    ] = "label",
    positive: Annotated[str | None, typer.Option(help="The positive class; else the later in order.")] = None,
    group: Annotated[str | None, typer.Option(help="The column that names each row's patient.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column that is no feature.")] = None,
    hide: Annotated[float, typer.Option(min=0, max=1, help="The share of labels to take away.")] = 0,
    folds: Annotated[int, typer.Option(min=2)] = 5,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
) -> None:
    """Cross-validate every learner on a table. A column such as patient_id is the --group."""
    from lungmark.experiments.comparison import compare
    from lungmark.experiments.table import read_table

    with progress_bar() as progress:
        read = read_table(table, label, positive=positive, group=group, ignore=ignore or [])
        figures = compare(read, folds, hide, seed, progress)
    grouping = f'grouped by "{read.group}"' if read.group else "by row, since no --group names a patient"
    output.print(
        printable(
            f'Features: {", ".join(read.names)}. "{read.positive}" is positive. {folds} folds, {grouping}.'
        )
    )
    output.print(figures.reset_index().to_markdown(index=False, disable_numparse=True))


def export_blocks(
    table: Annotated[Path, typer.Option("--csv", dir_okay=False)], profile: Profile = Profile.CONTEXT
) -> None:
    """Write the site's block features with their labels: 1 nodule, 0 normal, -1 unlabelled."""
    from lungmark.analysis.starter import install_starter
    from lungmark.training import export

    install_starter(site := open_site())
    with progress_bar() as progress:
        rows = export.export_blocks(site, table, profile, progress)
    with site.transaction() as db:
        audit_command(db, "exported", "Export blocks")
    output.print(f"Wrote {rows:,} blocks.")
