"""A nodule's change since it was last seen."""

from functools import lru_cache

from lungmark.core.site import Site
from lungmark.guidelines.growth import growth
from lungmark.imaging.nodules.change import Seen, overlaid_ratio
from lungmark.imaging.sphere import Point
from lungmark.problems import Gone, NotFound
from lungmark.reports.contents import Course, Nodule, Sighting
from lungmark.studies.service import pixels_by_id


def days_between(then: Sighting, now: Sighting) -> int:
    return (now.date - then.date).days if now.date and then.date else 0


def compared(site: Site, nodule: Nodule, earlier: list[Sighting]) -> Nodule:
    then, now = earlier[0], nodule.now
    assert now
    outlined = [
        (each.series_id, each.point_mm, each.volume_mm3, each.slice_mm)
        for each in (then, now)
        if each.volume_mm3
    ]
    overlaid = None
    try:
        overlaid = _overlaid(site, *outlined) if len(outlined) == 2 else None
    except (Gone, NotFound):
        nodule.lacks_images = True
    found = growth(then.size, now.size, days_between(then, now), overlaid)
    nodule.earlier, nodule.course, nodule.by_overlay = earlier, Course(found.change), found.by_overlay
    nodule.volume_percent, nodule.doubling_days = found.volume_percent, found.doubling_days
    return nodule


@lru_cache(maxsize=4096)
def _overlaid(site: Site, *both: tuple[int, Point, float, float]) -> float:
    """Kept, since a draft is made again after every change to its read."""
    return overlaid_ratio(*(Seen(pixels_by_id(site)(each[0]), *each[1:]) for each in both))
