"""What the commands share: the site that the environment names, and ways to write to the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

from lungmark.problems import Invalid
from lungmark.progress import Progress

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from lungmark.core.site import Site

output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def printable(text: str) -> str:
    """File names and DICOM headers could otherwise steer the terminal."""
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def open_site(*, create: bool = True, paired: bool = True) -> "Site":
    from lungmark.core.settings import Settings
    from lungmark.core.site import DATABASE_FILE, Site

    settings = Settings.from_environment()
    if not (create or settings.database_url or (settings.data_dir.expanduser() / DATABASE_FILE).exists()):
        raise Invalid(f"There is no site in {settings.data_dir}. Set LUNGMARK_DATA_DIR as the server has it.")
    return Site(settings, paired=paired)


def audit_command(db: "Session", act: str, what: str) -> None:
    import lungmark.accounts.tables  # noqa: F401  An entry refers to them.
    from lungmark.audit import service as audit

    audit.record(db, audit.COMMAND_LINE, audit.Act(act), what)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    import rich.progress

    with rich.progress.Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
