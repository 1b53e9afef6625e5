"""The sentences that every kind of result shares."""

from lungmark.imaging import dicom
from lungmark.imaging.dicom.skipped import counted
from lungmark.imaging.nodules.lobes import LOBE_NAMES
from lungmark.reports.contents import Course
from lungmark.reports.wording import change, impression
from lungmark.results.contents import MOST_FINDINGS, Nodule, Results, Scan


def standing(results: Results) -> str:
    if results.signer is None:
        return "UNVERIFIED: no radiologist has reviewed this"
    return (
        f"{'Amended' if results.replaces else 'Signed'} by {results.signer}, {results.made_at:%Y-%m-%d %H:%M}"
    )


def title(results: Results, what: str) -> str:
    if all(scan.not_analysed for scan in results.scans):
        return "Lungmark: NOT ANALYSED"
    state = "UNVERIFIED" if results.signer is None else "amended" if results.replaces else "signed"
    return f"Lungmark {state} {what}"


def label(results: Results, number: int) -> str:
    return f"{'Unverified finding' if results.signer is None else 'Nodule'} {number}"


def series_name(scan: Scan) -> str:
    return "The series" if scan.series.number is None else f"Series {scan.series.number}"


def outcome(results: Results, scan: Scan) -> str:
    if scan.not_analysed:
        return f"{series_name(scan)}: NOT ANALYSED. {scan.not_analysed} Nodules have not been ruled out."
    noun, verb = ("finding", "flagged") if results.signer is None else ("nodule", "marked")
    return (
        f"{series_name(scan)}: {counted(len(scan.nodules), noun) if scan.nodules else f'no {noun}'} {verb}."
    )


def conclusions(results: Results) -> list[str]:
    """Of the signed report: its impression, how its nodules have changed, and the reader's own text."""
    if (report := results.report) is None:
        return []
    changes = (
        f"Nodule {each.number}: {'. '.join(change(each))}."
        for each in report.nodules
        if each.course is not Course.FIRST_SEEN
    )
    return [
        *filter(
            None, [*impression(report), *changes, report.other_finding, *(report.text or "").splitlines()]
        )
    ]


def cautions(results: Results) -> list[str]:
    of_scans = (
        f"{series_name(scan)}: {dicom.without_file_names(warning)}"
        for scan in results.scans
        for warning in scan.warnings
    )
    return [*results.remarks, *of_scans]


def size(nodule: Nodule) -> str:
    measured = nodule.measurements
    return f"{measured.mean_diameter_mm if measured else nodule.sphere.diameter_mm:.1f} mm"


def facts(nodule: Nodule) -> list[str]:
    measured = nodule.measurements
    stated = [
        size(nodule),
        measured and f"{measured.long_axis_mm:.1f} × {measured.short_axis_mm:.1f} mm",
        measured and f"{measured.volume_mm3:,.0f} mm³",
        LOBE_NAMES[nodule.lobe] if nodule.lobe else measured and measured.side and f"{measured.side} lung",
        nodule.type and nodule.type.replace("_", "-"),
        *features(nodule),
        nodule.score is not None and f"score {nodule.score:.2f}",
    ]
    return [fact for fact in stated if fact]


def features(nodule: Nodule) -> list[str]:
    calcified = [f"calcification: {nodule.calcification}"] if nodule.calcification else []
    return calcified + {True: ["spiculated"], False: ["not spiculated"], None: []}[nodule.spiculated]


def surplus(flagged: int) -> list[str]:
    if flagged <= MOST_FINDINGS:
        return []
    return [f"{flagged:,} findings were flagged, and only the best {MOST_FINDINGS} are given."]
