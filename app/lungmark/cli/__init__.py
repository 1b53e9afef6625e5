"""The `lungmark` command. Each command imports what it needs, so that the others start quickly."""

import gc
import sys

import typer

from lungmark.cli import (
    accounts,
    comparing,
    detection,
    evaluation,
    measuring,
    pretraining,
    research,
    serving,
    studies,
    upkeep,
)
from lungmark.cli.terminal import errors, printable
from lungmark.problems import Problem

app = typer.Typer(
    help="Computer-aided detection of lung nodules. Data lives in LUNGMARK_DATA_DIR.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serving.serve)
app.command()(serving.worker)
app.command("import")(studies.import_)
app.command()(studies.inspect)
app.command()(studies.demo)
app.command()(studies.export_marks)
app.command()(detection.detect)
app.command()(measuring.measure)
app.command()(comparing.compare)
app.command()(evaluation.evaluate)
app.command()(pretraining.pretrain)
app.command()(research.reproduce)
app.command()(research.compare_learners)
app.command()(research.export_blocks)
app.command()(upkeep.backup)
app.command()(upkeep.restore)
app.command()(upkeep.verify)
app.command()(upkeep.move)
app.add_typer(accounts.token, name="token")
app.command()(accounts.password_link)


def main() -> None:
    # Importing PyTorch makes so many objects that collecting as often as usual costs a second.
    gc.set_threshold(200_000)
    try:
        app()
    except Exception as error:
        from lungmark.core.outages import as_outage

        if not (problem := error if isinstance(error, Problem | OSError) else as_outage(error)):
            raise
        errors.print("\n".join(map(printable, str(problem).split("\n"))), style="red")
        sys.exit(1)
    finally:
        gc.freeze()
