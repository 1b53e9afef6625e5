"""Backing up, restoring, moving and verifying a site."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from lungmark.cli.terminal import open_site, output, progress_bar
from lungmark.problems import Conflict

Existing = Annotated[Path, typer.Argument(exists=True, file_okay=False)]

_MOST_NAMED = 50


def backup(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="New, or an earlier backup.")],
) -> None:
    """Back up the site, which may be running. An earlier backup is brought up to date."""
    from lungmark.upkeep import backups

    with progress_bar() as progress:
        faults = backups.back_up(open_site(create=False), folder, progress)
    output.print(f"The backup is in {folder}.")
    _fail_on(faults)


def restore(folder: Existing) -> None:
    """Restore a backup into the empty site that the settings name, and verify it."""
    from lungmark.upkeep import backups

    with progress_bar() as progress:
        backups.restore(open_site(paired=False), folder, progress)
    verify()
    output.print("The site is ready. Start it with `lungmark serve`.")


def move(data_dir: Existing) -> None:
    """Copy a stopped SQLite site to the database and store that the settings name, and verify it."""
    from lungmark.upkeep import backups

    backups.require_stopped(data_dir)
    restore(data_dir)


def verify(
    backup: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Check this instead.")
    ] = None,
    remove_strays: Annotated[bool, typer.Option(help="Delete files that no row knows.")] = False,
) -> None:
    """Check every stored file against its row. Exits with 1 if any is missing or damaged."""
    from lungmark.upkeep import backups, verifying

    with progress_bar() as progress, TemporaryDirectory() as scratch:
        if backup:
            with backups.opened(backup, Path(scratch)) as (engine, blobs):
                verdict = verifying.verify(engine, blobs, progress)
        else:
            site = open_site(create=False)
            verdict = verifying.verify(site.engine, site.blobs, progress)
            if remove_strays:
                verifying.remove_strays(site, verdict.strays)
            if verdict.strays:
                fate = "have been removed" if remove_strays else "can be removed with --remove-strays"
                output.print(f"{len(verdict.strays):,} folders that belong to no study {fate}.")
    _fail_on(verdict.faults)
    output.print(f"All {verdict.files:,} files are sound.")


def _fail_on(faults: list[str]) -> None:
    if faults:
        raise Conflict("\n".join([*faults[:_MOST_NAMED], f"Missing or damaged: {len(faults):,} in all."]))
