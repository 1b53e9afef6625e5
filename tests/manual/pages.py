"""The manual's pages, and what they hold."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The API page goes first, since its ids are those of a new site.
PAGES = sorted(
    [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "models" / "README.md"],
    key=lambda page: (page.name != "api.md", page),
)
_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def blocks(page):
    """(language, code) pairs. A block that names no language is run as a shell's."""
    return [(language or "sh", code) for language, code in _BLOCK.findall(page.read_text())]


def examples(language):
    return [code for page in PAGES for its_language, code in blocks(page) if its_language == language]


def prose(page):
    return _BLOCK.sub("", page.read_text())


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def make_targets():
    return re.findall(r"^([\w-]+):(?!=)", (ROOT / "Makefile").read_text(), re.MULTILINE)
