"""One figure for each nodule: how it looks now and on earlier exams, and its growth."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from lungmark.imaging.volume import LUNG_LEVEL_HU, LUNG_WIDTH_HU, Pixels
from lungmark.problems import Gone, NotFound
from lungmark.reports.contents import Nodule, Sighting
from lungmark.reports.wording import day

SIZE_INCHES = 7.5, 1.65

_MOST_EXAMS = 3
_INK = "#1f6fb2"
# Without `y`, Matplotlib lays out every tick to place a title, even where the axes are hidden.
_TITLE: dict[str, Any] = {"size": 7, "pad": 3, "y": 1}


def figure_of(nodule: Nodule, pixels_of: Callable[[int], Pixels]) -> bytes:
    """A PNG. `pixels_of` takes a series' id."""
    figure, shown = Figure(SIZE_INCHES, dpi=170), nodule.sightings[:_MOST_EXAMS]
    field_mm = max(50, *(2.2 * each.diameter_mm for each in shown))
    for column, (sighting, width_mm) in enumerate([(shown[0], None), *((each, field_mm) for each in shown)]):
        axes = figure.add_axes((0.178 * column, 0.01, 0.174, 0.84))
        axes.set_axis_off()
        try:
            _draw_section(axes, pixels_of(sighting.series_id), sighting, width_mm)
        except (Gone, NotFound):
            axes.text(0.5, 0.5, "Image no longer\nstored", size=7, ha="center", va="center")
        title = f"{day(sighting.date)}: {sighting.diameter_mm:.1f} mm"
        axes.set_title(title if width_mm else f"Nodule {nodule.number}", **_TITLE)
    if len(dated := [each for each in nodule.sightings if each.date]) > 1:
        _draw_growth(figure.add_axes((0.785, 0.2, 0.2, 0.65)), dated)
    figure.savefig(png := BytesIO(), format="png", pil_kwargs={"compress_level": 3})
    return png.getvalue()


def _draw_section(axes: Axes, pixels: Pixels, sighting: Sighting, width_mm: float | None) -> None:
    """The whole slice with a ring, or a close-up with nothing drawn on it."""
    z = int(np.clip(round(pixels.geometry.to_index(sighting.point_mm)[0]), 0, pixels.geometry.shape[0] - 1))
    section, (x, y, _) = pixels.crop(np.s_[z : z + 1, :, :]), sighting.point_mm
    (left, top, _), (right, bottom, _) = section.geometry.to_patient(
        np.outer((0, 1), section.geometry.shape) - 0.5
    )
    greys = LUNG_LEVEL_HU - LUNG_WIDTH_HU / 2, LUNG_LEVEL_HU + LUNG_WIDTH_HU / 2
    axes.imshow(
        section.hu[0],
        "gray",
        vmin=greys[0],
        vmax=greys[1],
        extent=(left, right, bottom, top),
        interpolation="bilinear",
    )
    if width_mm:
        axes.set(xlim=(x - width_mm / 2, x + width_mm / 2), ylim=(y + width_mm / 2, y - width_mm / 2))
    else:
        axes.add_patch(
            Circle((x, y), sighting.diameter_mm / 2 + 8, fill=False, color="#ffb000", linewidth=0.8)
        )
        axes.text(0.02, 0.5, "R", color="#ffb000", size=7, transform=axes.transAxes)


def _draw_growth(axes: Any, sightings: list[Sighting]) -> None:
    has_volumes = all(each.volume_mm3 for each in sightings)
    sizes = [each.volume_mm3 or 0 if has_volumes else each.diameter_mm for each in sightings]
    axes.plot([each.date for each in sightings], sizes, "o-", color=_INK, markersize=3, linewidth=1)
    axes.set_title("Volume, mm³" if has_volumes else "Mean diameter, mm", **_TITLE)
    axes.set_ylim(0, 1.2 * max(sizes))
    ends = sightings[-1].date, sightings[0].date
    axes.set_xticks(ends, [f"{each:%b %Y}" for each in ends])
    axes.margins(x=0.2)
    axes.tick_params(labelsize=6)
    axes.spines[["top", "right"]].set_visible(False)
