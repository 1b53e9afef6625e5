"""Building a starter model."""

from pathlib import Path
from typing import Annotated

import typer

from lungmark.cli.studies import Paths, report_skipped
from lungmark.cli.terminal import output, progress_bar

_STEPS = 5400


def pretrain(
    scans: Paths,
    marks: Annotated[
        list[Path], typer.Option(exists=True, dir_okay=False, help="Nodules, as LUNA16's annotations.csv.")
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="For the model and its checkpoint.")],
    ignore: Annotated[
        list[Path] | None, typer.Option(exists=True, dir_okay=False, help="Neither nodules nor normal.")
    ] = None,
    complete: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="UIDs of the fully marked series; else those in --marks."
        ),
    ] = None,
    nodule_sets: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A folder of cropped nodules.")
    ] = None,
    split: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="patient_id,split: train or validation. No other is used."
        ),
    ] = None,
    resnet: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="ImageNet weights of a ResNet-18, to start from."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1)] = _STEPS,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
) -> None:
    """Train a starter model, on a GPU if there is one. The same command goes on after an interruption."""
    from lungmark.detect.pretraining import recipe
    from lungmark.detect.pretraining.sources import Sources

    sources = Sources(scans, marks, ignore or [], complete, nodule_sets, split, resnet)
    with progress_bar() as progress:
        skipped = recipe.pretrain(sources, out, steps, seed, progress)
    report_skipped(skipped, usable=True)
    output.print(f"The model is in {out}. Try it with `lungmark detect --model {out}`.")
