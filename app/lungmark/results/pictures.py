"""The summary page and the key images, as pictures that any PACS can show."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lungmark.imaging.volume import LUNG_LEVEL_HU, LUNG_WIDTH_HU
from lungmark.reports.wording import DISCLAIMER
from lungmark.results import wording
from lungmark.results.contents import Nodule, Results, Scan
from lungmark.results.footprints import key_image

_WIDTH, _HEIGHT, _BANNER, _MARGIN, _LINE = 1024, 768, 48, 24, 28
_SLICE, _CLOSE_UP = _HEIGHT - _BANNER, _WIDTH - _HEIGHT + _BANNER
_WHITE, _GREY, _AMBER, _GREEN = "#f0f0f0", "#a0a8b0", "#f0be5a", "#62d39a"


def ring_radius_mm(nodule: Nodule) -> float:
    """Wide enough to leave the nodule's margin in view."""
    measured = nodule.measurements
    return (measured.long_axis_mm if measured else nodule.sphere.diameter_mm) / 2 + 4


def summary_pages(results: Results) -> Iterator[Image.Image]:
    paragraphs = [(caution, _AMBER) for caution in wording.cautions(results)]
    for scan in results.scans:
        paragraphs.append((wording.outcome(results, scan), _AMBER if scan.not_analysed else _WHITE))
        for number, nodule in results.numbered(scan):
            facts = ", ".join(wording.facts(nodule))
            paragraphs.append((f"{number}. {_place(scan, nodule).capitalize()}: {facts}", _WHITE))
    paragraphs += [(text, _WHITE) for text in wording.conclusions(results)]
    lines = [(line, colour) for text, colour in paragraphs for line in _wrapped(text, _WIDTH - 2 * _MARGIN)]

    top = _BANNER + 3 * _LINE
    room = (_HEIGHT - top) // _LINE - 2
    starts = range(0, len(lines), room)
    for page_number, start in enumerate(starts, 1):
        page, pen = _blank(results)
        pen.text((_MARGIN, _BANNER + _MARGIN), wording.title(results, "summary"), _WHITE, _font(30))
        for row, (line, colour) in enumerate(lines[start : start + room]):
            pen.text((_MARGIN, top + row * _LINE), line, colour, _font())
        footer = [f"Page {page_number} of {len(starts)}.", results.model, DISCLAIMER]
        pen.text((_MARGIN, _HEIGHT - _MARGIN), " ".join(filter(None, footer)), _GREY, _font(15), anchor="ls")
        yield page


def key_picture(results: Results, scan: Scan, number: int, nodule: Nodule) -> Image.Image:
    """The axial slice in the lung window with a ring, beside a close-up that nothing is drawn over."""
    geometry = scan.series.volume.geometry
    z, row, column = geometry.to_index(nodule.sphere.centre_mm).tolist()
    hu = scan.series.volume.hu[min(max(round(z), 0), geometry.shape[0] - 1)].astype(np.float32)
    grey = Image.fromarray((255 * ((hu - LUNG_LEVEL_HU) / LUNG_WIDTH_HU + 0.5).clip(0, 1)).astype(np.uint8))
    _, row_mm, column_mm = geometry.spacing_mm

    def square(side: int, across: float, down: float, side_mm: float) -> Image.Image:
        half_across, half_down = side_mm / column_mm / 2, side_mm / row_mm / 2
        extent = across - half_across, down - half_down, across + half_across, down + half_down
        return grey.transform((side, side), Image.Transform.EXTENT, extent, Image.Resampling.BICUBIC)

    page, pen = _blank(results)
    whole_mm = max(grey.width * column_mm, grey.height * row_mm)
    page.paste(square(_SLICE, grey.width / 2, grey.height / 2, whole_mm), (0, _BANNER))
    page.paste(
        square(_CLOSE_UP, column + 0.5, row + 0.5, max(50, 3 * ring_radius_mm(nodule))), (_SLICE, _BANNER)
    )
    scale = _SLICE / whole_mm
    x = _SLICE / 2 + (column + 0.5 - grey.width / 2) * column_mm * scale
    y = _BANNER + _SLICE / 2 + (row + 0.5 - grey.height / 2) * row_mm * scale
    pen.circle((x, y), ring_radius_mm(nodule) * scale, outline=_colour(results), width=2)
    for side, across in (("R", _MARGIN), ("L", _SLICE - _MARGIN)):
        pen.text(
            (across, _BANNER + _SLICE / 2), side, _WHITE, _font(), "mm", stroke_width=2, stroke_fill="black"
        )
    lines = [
        wording.label(results, number),
        *wording.facts(nodule),
        f"{wording.series_name(scan)}, {_place(scan, nodule)}",
    ]
    for index, line in enumerate(part for text in lines for part in _wrapped(text, _CLOSE_UP - _MARGIN)):
        place = _SLICE + _MARGIN / 2, _BANNER + _CLOSE_UP + _MARGIN + index * _LINE
        pen.text(place, line, _WHITE if index else _colour(results), _font())
    return page


def _place(scan: Scan, nodule: Nodule) -> str:
    image = key_image(nodule, scan.series.images)
    if image is None or image.instance_number is None:
        return f"{'at' if image else 'on no image, at'} z = {nodule.sphere.centre_mm[2]:.1f} mm"
    return f"{'frame' if image.frame else 'image'} {image.instance_number}"


def _blank(results: Results) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    page = Image.new("RGB", (_WIDTH, _HEIGHT))
    pen = ImageDraw.Draw(page)
    pen.rectangle((0, 0, _WIDTH, _BANNER - 1), _colour(results))
    pen.text((_MARGIN, _BANNER / 2), wording.standing(results), "black", _font(22), "lm")
    return page, pen


def _colour(results: Results) -> str:
    return _AMBER if results.signer is None else _GREEN


def _wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for word in text.split():
        if lines[-1] and _font().getlength(f"{lines[-1]} {word}") > width:
            lines.append(f"    {word}")
        else:
            lines[-1] = f"{lines[-1]} {word}" if lines[-1] else word
    return lines


@cache
def _font(size: int = 19) -> ImageFont.FreeTypeFont:
    # Pillow's own font has few letters beyond ASCII, and Matplotlib ships one that has.
    return ImageFont.truetype(str(files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf"), size)
