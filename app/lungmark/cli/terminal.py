"""What the commands share: the site that the environment names, and ways to write to the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

from lungmark.problems import Invalid
from lungmark.progress import Progress

if TYPE_CHECKING:
    from lungmark.core.site import Site

output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def printable(text: str) -> str:
    """File names and DICOM headers could otherwise steer the terminal."""
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def open_site() -> "Site":
    from pydantic import ValidationError

    from lungmark.core.settings import Settings
    from lungmark.core.site import Site

    try:
        return Site(Settings())
    except ValidationError as error:
        causes = (f"LUNGMARK_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
        raise Invalid("\n".join(causes)) from error


@contextmanager
def progress_bar() -> Iterator[Progress]:
    import rich.progress

    with rich.progress.Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
