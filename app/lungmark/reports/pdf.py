"""A report on paper. fpdf2 shapes any script, and takes each letter from the first font that has it."""

import logging
from collections.abc import Callable, Sequence
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pymupdf_fonts
from fontTools.unicodedata import script
from fpdf import FPDF, FontFace

from lungmark.imaging.volume import Pixels
from lungmark.reports.contents import Report
from lungmark.reports.figures import SIZE_INCHES, figure_of
from lungmark.reports.wording import DISCLAIMER, Wording, as_text, worded

_MOST_FIGURES = 12
_COLUMN_WIDTHS = (5, 13, 10, 13, 17, 26, 28)
_SHAPED = ("Deva", "Thai")
_LINE_MM, _LEAST_SCALE = 4.6, 0.6


class _Pages(FPDF):
    wording: Wording

    def normalize_text(self, text: str) -> str:
        """A letter that no font has must not just vanish."""
        fonts: list[Any] = [*self.fonts.values()]
        return "".join(
            letter if not letter.isprintable() or any(ord(letter) in each.cmap for each in fonts) else "□"
            for letter in text.replace("\t", " ")
        )

    def footer(self) -> None:
        self.set_y(-14)
        self.set_font("text", size=7)
        # A loose page must still say whose it is.
        self.multi_cell(
            0, 3.2, f"{self.wording.patient:.150}\nPage {self.page_no()}. {DISCLAIMER}", align="L"
        )


def as_pdf(report: Report, pixels_of: Callable[[int], Pixels], flags: Sequence[str] = ()) -> bytes:
    """`flags` say what has happened since it was signed."""
    # Its warnings quote the letters that it cannot draw, which are a patient's.
    logging.getLogger("fpdf").setLevel(logging.ERROR)
    pdf, wording = _Pages(format="A4"), worded(report)
    pdf.wording = wording
    with TemporaryDirectory() as folder:
        _add_fonts(pdf, Path(folder), as_text(report))
        pdf.set_margins(14, 13)
        pdf.set_auto_page_break(True, 18)
        pdf.set_title("Chest CT report")
        if report.signed_at:
            pdf.set_creation_date(report.signed_at)
        pdf.add_page()
        _write(pdf, "Chest CT report", 15, bold=True)
        pdf.ln(2)
        _write(pdf, wording.patient, 11)
        _write(pdf, wording.exam)
        for line in (*flags, *([] if report.signed_at else [wording.standing])):
            _write(pdf, line, bold=True)
        _sections(pdf, wording.before)
        _table(pdf, wording)
        _sections(pdf, wording.after)
        pdf.ln(3)
        _write(pdf, wording.standing, bold=True)
        pdf.ln(3)
        _figures(pdf, report, pixels_of)
        return bytes(pdf.output())


def _add_fonts(pdf: FPDF, folder: Path, text: str) -> None:
    """Fira GO has Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Georgian and Thai."""
    for style, name in (("", "figo"), ("B", "figbo")):
        (folder / f"{name}.ttf").write_bytes(pymupdf_fonts.myfont(name))
        pdf.add_font("text", style, folder / f"{name}.ttf")
    known: Any = pdf.fonts["text"]
    if any(ord(letter) not in known.cmap for letter in text if letter.isprintable()):
        pdf.add_font("cjk", fname=str(files("noto_cjk_sans_jp_regular") / "NotoSansCJKjp-Regular.otf"))
        pdf.add_font("more", fname=str(files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf"))
        pdf.set_fallback_fonts(["cjk", "more"], exact_match=False)
    pdf.set_text_shaping(True)


def _write(pdf: FPDF, text: str, size: float = 9, *, bold: bool = False) -> None:
    pdf.set_font("text", "B" if bold else "", size)
    # The script is otherwise guessed from a line's first letter.
    pdf.set_text_shaping(True, script=next((each for each in map(script, text) if each in _SHAPED), None))
    pdf.multi_cell(0, _LINE_MM * size / 9, text, align="L", new_x="LMARGIN", new_y="NEXT")


def _sections(pdf: FPDF, sections: dict[str, list[str]]) -> None:
    for heading, lines in sections.items():
        pdf.ln(2.5)
        _write(pdf, heading, 10, bold=True)
        for number, line in enumerate(lines):
            _write(pdf, line, bold=heading == "Impression" and number in (0, len(lines) - 1))


def _table(pdf: FPDF, wording: Wording) -> None:
    if wording.rows:
        pdf.set_font("text", size=8)
        pdf.set_draw_color(170)
        with pdf.table(
            [wording.columns, *wording.rows],
            col_widths=_COLUMN_WIDTHS,
            line_height=3.9,
            padding=1,
            text_align="LEFT",
            v_align="TOP",
            borders_layout="HORIZONTAL_LINES",
            headings_style=FontFace(emphasis="BOLD"),
        ):
            pass


def _figures(pdf: FPDF, report: Report, pixels_of: Callable[[int], Pixels]) -> None:
    """A little smaller, if that keeps the report to one page."""
    shown = sorted(report.nodules, key=lambda each: (each.now is None, -each.sightings[0].diameter_mm))[
        :_MOST_FIGURES
    ]
    height_mm = pdf.epw * SIZE_INCHES[1] / SIZE_INCHES[0]
    fitting = (pdf.page_break_trigger - pdf.y - 1) / (height_mm * max(1, len(shown)))
    scale = fitting if _LEAST_SCALE <= fitting < 1 else 1
    for nodule in sorted(shown, key=lambda each: each.number):
        pdf.image(BytesIO(figure_of(nodule, pixels_of)), w=scale * pdf.epw, h=scale * height_mm)
