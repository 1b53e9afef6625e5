"""What has become of the nodules that a model finds on two exams."""

from dataclasses import dataclass, replace

from lungmark.detect.finder import Finder
from lungmark.guidelines.growth import Change, Size, differ_in_thickness, growth
from lungmark.imaging.dicom import LoadedSeries
from lungmark.imaging.nodules.change import Seen, overlaid_ratio
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.registration import match, register
from lungmark.imaging.sphere import Point, Sphere
from lungmark.imaging.volume import Volume
from lungmark.progress import Progress

# A nodule that is flagged on one exam is taken to be on the other from this share of the threshold.
_SECOND_LOOK = 0.1


class Unaligned(ValueError):
    pass


@dataclass(frozen=True)
class Followed:
    prior_mm: Point | None = None
    current_mm: Point | None = None
    change: Change | None = None
    prior_diameter_mm: float | None = None
    current_diameter_mm: float | None = None
    volume_percent: float | None = None
    doubling_days: float | None = None


@dataclass(frozen=True)
class Comparison:
    """`not_compared` lie where the other scan does not reach, and so are neither new nor gone."""

    nodules: list[Followed]
    not_compared: list[Followed]
    warnings: list[str]


def follow(
    finder: Finder, prior: LoadedSeries, current: LoadedSeries, days: int, progress: Progress
) -> Comparison:
    threshold, warnings, findings = finder.detector.threshold, list[str](), []
    for done, (name, series) in enumerate((("prior", prior), ("current exam", current))):
        progress(f"Searching the {name}", done, 3)
        result = finder.find(series.volume, series.thickness_mm)
        findings.append([each for each in result.findings if each.score >= _SECOND_LOOK * threshold])
        warnings += [f"The {name}: {text}" for text in (*series.warnings, *result.limitations)]
    progress("Aligning", 2, 3)
    alignment, (then, now) = register(prior.volume, current.volume), findings
    if not alignment.is_trustworthy:
        raise Unaligned("The lungs on the two exams do not match. Are they one patient's?")
    if differ_in_thickness(prior.slice_mm, current.slice_mm):
        warnings.append(
            f"Slices of {prior.slice_mm:g} mm against {current.slice_mm:g} mm make sizes less certain."
        )

    expected = [
        replace(each.sphere, centre_mm=tuple(alignment.to_current(each.sphere.centre_mm))) for each in then
    ]
    pairs, comparison = match([each.sphere for each in now], expected), Comparison([], [], warnings)
    for index, finding in enumerate(now):
        partner = then[pairs[index]] if index in pairs else None
        if partner and max(finding.score, partner.score) >= threshold:
            comparison.nodules.append(_changed(prior, partner.sphere, current, finding.sphere, days))
        elif finding.score >= threshold:
            point_mm, size = _sized(current.volume, finding.sphere)
            is_shown = prior.volume.geometry.contains(alignment.to_prior(point_mm))
            _add(
                comparison,
                Followed(current_mm=point_mm, current_diameter_mm=size.diameter_mm),
                Change.NEW,
                is_shown,
            )
    for index, finding in enumerate(then):
        if finding.score >= threshold and index not in pairs.values():
            point_mm, size = _sized(prior.volume, finding.sphere)
            is_shown = current.volume.geometry.contains(expected[index].centre_mm)
            _add(
                comparison,
                Followed(prior_mm=point_mm, prior_diameter_mm=size.diameter_mm),
                Change.GONE,
                is_shown,
            )
    return comparison


def _sized(volume: Volume, found: Sphere) -> tuple[Point, Size]:
    if (outline := trace(volume, found.centre_mm)) is None:
        x, y, z = (round(mm, 2) for mm in found.centre_mm)
        return (x, y, z), Size(round(found.diameter_mm, 1))
    measured = measure(volume, outline)
    return measured.centre_mm, Size(measured.mean_diameter_mm, measured.volume_mm3)


def _changed(prior: LoadedSeries, then: Sphere, current: LoadedSeries, now: Sphere, days: int) -> Followed:
    (then_mm, before), (now_mm, after), overlaid = (
        _sized(prior.volume, then),
        _sized(current.volume, now),
        None,
    )
    if before.volume_mm3 and after.volume_mm3:
        overlaid = overlaid_ratio(
            Seen(prior.volume, then_mm, before.volume_mm3, prior.slice_mm),
            Seen(current.volume, now_mm, after.volume_mm3, current.slice_mm),
        )
    found, sizes_mm = growth(before, after, days, overlaid), (before.diameter_mm, after.diameter_mm)
    return Followed(then_mm, now_mm, found.change, *sizes_mm, found.volume_percent, found.doubling_days)


def _add(comparison: Comparison, nodule: Followed, change: Change, is_shown: bool) -> None:
    if is_shown:
        comparison.nodules.append(replace(nodule, change=change))
    else:
        comparison.not_compared.append(nodule)
