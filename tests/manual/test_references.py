"""What the manual names exists, and what a user can set or run is in the manual."""

import re

import pytest
import typer.main

from lungmark import cli
from lungmark.core.settings import Settings
from tests.manual.pages import PAGES, ROOT, anchors, code_spans, make_targets, prose

TEXT = "".join(page.read_text() for page in PAGES)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def commands(command, name="lungmark"):
    """By the words that run each."""
    if not hasattr(command, "commands"):
        return {name: command}
    return {
        words: found
        for word, each in command.commands.items()
        for words, found in commands(each, f"{name} {word}").items()
    }


COMMANDS = commands(typer.main.get_command(cli.app))


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_commands_options_and_targets_in_the_prose_exist(page):
    for span in code_spans(page):
        if named := re.match(r"lungmark( [a-z][a-z-]*)+", span):
            (command,) = (each for name, each in COMMANDS.items() if f"{named[0]} ".startswith(f"{name} "))
            options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
            assert {*re.findall(r"--[\w-]+", span)} <= options | {"--help"}, span
        elif span.startswith("make "):
            assert span.split()[1] in make_targets()


def test_every_command_is_documented():
    assert [name for name in COMMANDS if not re.search(rf"{name}(?![\w-])", TEXT)] == []


def test_the_table_of_settings_has_every_setting_and_the_manual_names_no_other():
    settings = {f"LUNGMARK_{name.upper()}" for name in Settings.model_fields}
    table = prose(ROOT / "docs" / "administration.md").partition("\n## Settings\n")[2]
    for text in (table, TEXT):
        assert {*re.findall(r"LUNGMARK_\w*[A-Z0-9]\b", text)} == settings


def test_code_and_changelog_name_only_pages_that_exist():
    folders = ("app", "benchmarks", "scripts")
    for path in (ROOT / "CHANGELOG.md", *(each for name in folders for each in ROOT.glob(f"{name}/**/*.py"))):
        for name in re.findall(r"docs/[\w-]+\.md", path.read_text()):
            assert (ROOT / name).exists(), path
