"""A report in words, once, for the page, the PDF, the text and the structured report."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from lungmark.guidelines import brock
from lungmark.guidelines.cases import Form, Guideline
from lungmark.guidelines.growth import differ_in_thickness
from lungmark.guidelines.lung_rads import MEANING
from lungmark.imaging.nodules.density import NoduleType
from lungmark.imaging.nodules.lobes import LOBE_NAMES
from lungmark.reports.contents import Course, Nodule, Report, Sighting

DISCLAIMER = "Lungmark is not a certified medical device."
COLUMNS = ("No.", "Site", "Series, image", "Type", "Size", "Change", "Assessment")

FORMS = {
    Form.ORDINARY: "none of these",
    Form.BENIGN: "fat or benign calcium",
    Form.PROVEN_BENIGN: "proven benign",
    Form.JUXTAPLEURAL: "typical juxtapleural",
    Form.SUBSEGMENTAL_AIRWAY: "in a subsegmental airway",
    Form.SEGMENTAL_AIRWAY: "in a segmental or larger airway",
    Form.SECRETIONS: "airway secretions",
    Form.THICK_WALLED_CYST: "thick-walled cyst",
    Form.MULTILOCULAR_CYST: "multilocular cyst",
    Form.SIMPLE_CYST: "thin-walled or fluid cyst",
}
_COURSES = {
    Course.NEW: "New",
    Course.GROWING: "Growing",
    Course.STABLE: "Stable",
    Course.SMALLER: "Smaller",
    Course.GONE: "Gone",
    Course.FIRST_SEEN: "Not compared",
    Course.NOT_SHOWN: "Not assessed on this exam",
    Course.UNCONFIRMED: "NOT CONFIRMED",
}
_GUIDELINES = {Guideline.LUNG_RADS: "Lung-RADS v2022", Guideline.FLEISCHNER: "Fleischner 2017"}


@dataclass(frozen=True)
class Wording:
    """In the order of the page. `rows` are under `columns`, one for each nodule."""

    patient: str
    exam: str
    standing: str
    before: dict[str, list[str]]
    columns: tuple[str, ...]
    rows: list[list[str]]
    after: dict[str, list[str]]


def worded(report: Report) -> Wording:
    who, exam = report.patient, report.exam
    compared = [_joined(day(each.date), each.description) for each in report.compared_with]
    before = {
        "Technique": report.technique,
        "Comparison": compared or ["None."],
        "Remarks": report.remarks,
        "Nodules": [] if report.nodules else ["No nodule is marked."],
    }
    after = {
        "Comments": [f"Nodule {each.number}: {each.comment}" for each in report.nodules if each.comment],
        "Other findings": [report.other_finding or "", *(report.text or "").splitlines()],
        "Impression": impression(report),
    }
    return Wording(
        _joined(
            person(who.name),
            who.patient_id and f"ID {who.patient_id}",
            who.birth_date and f"born {day(who.birth_date)}",
            who.sex,
        ),
        _joined(
            exam.description or "CT", day(exam.date), report.accession and f"accession {report.accession}"
        ),
        standing(report),
        {heading: lines for heading, lines in before.items() if lines or heading == "Nodules"},
        COLUMNS,
        [_row(report, nodule) for nodule in report.nodules],
        {heading: [*filter(None, lines)] for heading, lines in after.items() if any(lines)},
    )


def as_text(report: Report) -> str:
    """To paste into dictation."""
    wording = worded(report)
    nodules = [
        f"Nodule {number}: "
        + ". ".join(filter(None, [site, where and f"Series, image: {where}", *rest]))
        + "."
        for number, site, where, *rest in ([cell.replace("\n", "; ") for cell in row] for row in wording.rows)
    ]
    sections = wording.before | {"Nodules": wording.before["Nodules"] + nodules} | wording.after
    blocks = ["\n".join([f"{heading.upper()}:", *lines]) for heading, lines in sections.items()]
    return "\n\n".join([f"{wording.patient}\n{wording.exam}", *blocks, wording.standing]) + "\n"


def category(report: Report) -> str | None:
    if report.assessment is None or report.assessment.category is None:
        return None
    return report.assessment.category + ("S" if report.other_finding else "")


def impression(report: Report) -> list[str]:
    found = report.assessment
    if found is None:
        is_open = report.guideline in _GUIDELINES
        verdict = (
            "Facts are missing, so there is no category yet." if is_open else "No guideline was applied."
        )
        return [*filter(None, [report.summary, verdict])]
    growing = [str(each.number) for each in report.nodules if each.course is Course.GROWING]
    name = _GUIDELINES.get(report.guideline or Guideline.NONE)
    return [
        *filter(
            None,
            [
                f"{name} category {category(report)}: {MEANING[found.category]}."
                if found.category
                else name and f"{name}.",
                report.summary,
                f"Set by the reader: {found.override_reason}" if found.override_reason else None,
                found.rule and f"{'The guideline gave' if found.override_reason else 'Rule'}: {found.rule}.",
                f"Growing: nodule {', '.join(growing)}." if growing else None,
                f"Recommendation: {found.recommendation}",
            ],
        )
    ]


def summary(nodules: list[Nodule]) -> str | None:
    seen = [(each.now.diameter_mm, each) for each in nodules if each.now]
    if not seen:
        return None
    diameter_mm, largest = max(seen, key=lambda pair: pair[0])
    which = "One nodule" if len(seen) == 1 else f"{len(seen)} nodules. The largest is nodule {largest.number}"
    return f"{which}: {_joined(f'{diameter_mm:.1f} mm', site(largest).lower())}."


def standing(report: Report) -> str:
    if report.signed_at is None:
        return "DRAFT: not signed."
    signed = f"Signed by {report.signed_by}, {day(report.signed_at)} {report.signed_at:%H:%M %Z}."
    return (
        f"{signed} Version {report.version}, amended: {report.amendment_reason}"
        if report.version > 1
        else signed
    )


def change(nodule: Nodule) -> Iterator[str]:
    percent = "" if nodule.volume_percent is None else f", {nodule.volume_percent:+z.0f}% in volume"
    yield _COURSES[nodule.course] + percent
    if nodule.by_overlay:
        yield "By the overlaid images, since the outlines disagree with them"
    if nodule.lacks_images:
        yield "Less certain: by the outlines alone, since the images are no longer stored"
    if nodule.doubling_days:
        yield f"Doubling time {nodule.doubling_days:,.0f} days"
    for last in nodule.earlier[:1]:
        yield f"Was {last.diameter_mm:.1f} mm on {day(last.date)}"
        if nodule.now and differ_in_thickness(nodule.now.slice_mm, last.slice_mm):
            yield f"Less certain: slices of {nodule.now.slice_mm:g} mm against {last.slice_mm:g} mm"


def site(nodule: Nodule) -> str:
    return (
        LOBE_NAMES[nodule.lobe] if nodule.lobe else f"{nodule.side} lung" if nodule.side else ""
    ).capitalize()


def person(name: str) -> str:
    """ "Wang^XiaoDong=王^小東" as "Wang, XiaoDong (王, 小東)"."""
    parts = (spelling.partition("^") for spelling in name.split("="))
    first, *others = [
        *filter(None, (_joined(family, rest.replace("^", " ").strip()) for family, _, rest in parts))
    ] or [""]
    return f"{first} ({'; '.join(others)})" if others else first


def day(when: date | None) -> str:
    return f"{when.day} {when:%b %Y}" if when else "no date"


def _row(report: Report, nodule: Nodule) -> list[str]:
    now = nodule.now
    kind = _joined(
        now and now.type and now.type.replace("_", "-"),
        nodule.form not in (None, Form.ORDINARY) and FORMS[nodule.form or Form.ORDINARY],
        nodule.spiculated and "spiculated",
    )
    verdict = [nodule.rule and f"{now.category}: {nodule.rule}" if now and now.category else nodule.rule]
    if nodule.brock_percent is not None:
        caveat = "" if report.facts.age_years in brock.AGES else ", outside its ages of 50 to 75"
        verdict.append(f"Brock risk {nodule.brock_percent:.1f}%{caveat}")
    return [
        str(nodule.number),
        site(nodule),
        ", ".join("–" if each is None else str(each) for each in (nodule.series_number, nodule.image_number))
        if now
        else "",
        kind.capitalize(),
        "\n".join(_sizes(now)) if now else "",
        "\n".join(change(nodule)),
        "\n".join(filter(None, verdict)),
    ]


def _sizes(now: Sighting) -> Iterator[str]:
    yield f"{now.diameter_mm:.1f} mm"
    if now.long_axis_mm and now.volume_mm3:
        yield f"{now.long_axis_mm:.1f} × {now.short_axis_mm:.1f} mm"
        yield f"{now.volume_mm3:,.0f} mm³"
    if now.type is NoduleType.PART_SOLID and now.solid_mm is not None:
        yield f"Solid part {now.solid_mm:.1f} mm"


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)
