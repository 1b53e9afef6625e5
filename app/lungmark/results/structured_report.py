"""The structured report: TID 1500, with one group of TID 1411 for each nodule."""

from collections.abc import Iterator, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

from highdicom import sr
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from lungmark.guidelines.cases import Category
from lungmark.imaging.nodules.density import NoduleType
from lungmark.imaging.nodules.lobes import Lobe
from lungmark.imaging.nodules.side import Side
from lungmark.reports.wording import DISCLAIMER
from lungmark.results import wording
from lungmark.results.contents import Kind, Nodule, Results, derived_uid
from lungmark.results.footprints import Footprint
from lungmark.results.labelling import MAKER, labels
from lungmark.results.stand_ins import StandIns

NODULE = Code("27925004", "SCT", "Nodule")
ABNORMAL_STRUCTURE = Code("49755003", "SCT", "Morphologically Abnormal Structure")
LUNG = Code("39607008", "SCT", "Lung")

_UPPER_LOBE = Code("45653009", "SCT", "Upper lobe of lung")
_LOWER_LOBE = Code("90572001", "SCT", "Lower lobe of lung")
_SITES = {
    Lobe.RIGHT_UPPER: (_UPPER_LOBE, Side.RIGHT),
    Lobe.RIGHT_MIDDLE: (Code("72481006", "SCT", "Middle lobe of right lung"), Side.RIGHT),
    Lobe.RIGHT_LOWER: (_LOWER_LOBE, Side.RIGHT),
    Lobe.LEFT_UPPER: (_UPPER_LOBE, Side.LEFT),
    Lobe.LINGULA: (_UPPER_LOBE, Side.LEFT),
    Lobe.LEFT_LOWER: (_LOWER_LOBE, Side.LEFT),
}
_SIDES = {Side.RIGHT: Code("24028007", "SCT", "Right"), Side.LEFT: Code("7771000", "SCT", "Left")}
_TYPES = {
    NoduleType.SOLID: Code("RID50151", "RADLEX", "solid pulmonary nodule"),
    NoduleType.PART_SOLID: Code("RID50152", "RADLEX", "part-solid pulmonary nodule"),
    NoduleType.NON_SOLID: Code("RID50153", "RADLEX", "non-solid pulmonary nodule"),
}
_LUNG_RADS = Code("RID50134", "RADLEX", "Lung-RADS assessment")
_MM = Code("mm", "UCUM", "millimeter")
_MEASURES = {
    "mean_diameter_mm": (Code("RID50155", "RADLEX", "Average diameter"), _MM),
    "long_axis_mm": (Code("103339001", "SCT", "Long axis"), _MM),
    "short_axis_mm": (Code("103340004", "SCT", "Short axis"), _MM),
    "volume_mm3": (Code("118565006", "SCT", "Volume"), Code("mm3", "UCUM", "cubic millimeter")),
    "mean_hu": (
        Code("112031", "DCM", "Attenuation Coefficient"),
        Code("[hnsf'U]", "UCUM", "Hounsfield unit"),
    ),
}


def report(results: Results, shapes: Mapping[Nodule, list[Footprint]], stand_ins: StandIns) -> Dataset:
    nodules = [each for scan in results.scans for each in results.numbered(scan)]
    groups = [_group(results, *each, shapes[each[1]], stand_ins) for each in nodules]
    content = sr.MeasurementReport(
        observation_context=_observer(results),
        procedure_reported=Code("25045-6", "LN", "CT unspecified body region"),
        imaging_measurements=groups
        or [sr.MeasurementsAndQualitativeEvaluations(sr.TrackingIdentifier("1", "1"))],
    )
    # The template allows a report with remarks alone, and highdicom does not.
    if not groups:
        content[0].ContentSequence.pop()
    content[0].ContentSequence.append(_remarks(results))
    is_signed = results.signer is not None
    images = [scan.series.images[0] for scan in results.scans]
    images += [each.image for found in shapes.values() for each in found]
    document = sr.ComprehensiveSR(
        evidence=[stand_ins.of(image) for image in dict.fromkeys(images)],
        content=content[0],
        is_complete=is_signed,
        is_final=is_signed,
        is_verified=is_signed,
        verifying_observer_name=results.signer and _person_name(results.signer),
        verifying_organization=MAKER,
        previous_versions=[_predecessor(results)] if results.replaces else None,
        **labels(results, Kind.SR, 1),
    )
    for observer in document.get("VerifyingObserverSequence", ()):
        observer.VerificationDateTime = f"{results.made_at:%Y%m%d%H%M%S}"
    return document


def _observer(results: Results) -> sr.ObservationContext:
    if results.signer is None:
        device = sr.DeviceObserverIdentifyingAttributes(uid=derived_uid(MAKER), name=MAKER)
        return sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device))
    person = sr.PersonObserverIdentifyingAttributes(name=_person_name(results.signer))
    return sr.ObservationContext(observer_person_context=sr.ObserverContext(codes.DCM.Person, person))


def _person_name(user_name: str) -> str:
    """A user's name is one string, in which DICOM's delimiters must not count."""
    return user_name.translate(str.maketrans("^=\\", "   "))[:63] + "^"


def _group(
    results: Results, number: int, nodule: Nodule, shape: list[Footprint], stand_ins: StandIns
) -> sr.MeasurementsAndQualitativeEvaluations:
    regions = [
        sr.ImageRegion(
            "POLYLINE", contour, sr.SourceImageForRegion.from_source_image(stand_ins.of(each.image))
        )
        for each in shape
        for contour in each.contours()
    ]
    site, side = (
        _SITES[nodule.lobe] if nodule.lobe else (LUNG, nodule.measurements and nodule.measurements.side)
    )
    algorithm = sr.AlgorithmIdentification(MAKER, version("lungmark"), parameters=[results.model])
    template: Any = sr.MeasurementsAndQualitativeEvaluations
    if regions:
        template = partial(sr.VolumetricROIMeasurementsAndQualitativeEvaluations, referenced_regions=regions)
    group: sr.MeasurementsAndQualitativeEvaluations = template(
        tracking_identifier=sr.TrackingIdentifier(
            results.tracking_uid(nodule), wording.label(results, number)
        ),
        finding_category=ABNORMAL_STRUCTURE,
        finding_type=NODULE,
        finding_sites=[sr.FindingSite(site, _SIDES[side] if side else None)],
        algorithm_id=algorithm if results.signer is None else None,
        measurements=list(_measurements(nodule)),
        qualitative_evaluations=[sr.QualitativeEvaluation(codes.DCM.Finding, _TYPES[nodule.type])]
        if nodule.type
        else None,
    )
    unplaced = (
        ""
        if regions
        else "It lies on none of the images, at ({:.1f}, {:.1f}, {:.1f}) mm.".format(*nodule.sphere.centre_mm)
    )
    for text in filter(None, [unplaced, *wording.features(nodule), (nodule.comment or "").strip()]):
        group[0].ContentSequence.append(_comment(text))
    return group


def _measurements(nodule: Nodule) -> Iterator[sr.Measurement]:
    values = (
        vars(nodule.measurements)
        if nodule.measurements
        else {"mean_diameter_mm": round(nodule.sphere.diameter_mm, 1)}
    )
    for field, (name, unit) in _MEASURES.items():
        if field in values:
            yield sr.Measurement(name, values[field], unit)
    if nodule.score is not None:
        yield sr.Measurement(
            codes.DCM.CertaintyOfFinding, round(100 * nodule.score, 1), Code("%", "UCUM", "percent")
        )


def _remarks(results: Results) -> sr.ContainerContentItem:
    outcomes = [wording.outcome(results, scan) for scan in results.scans]
    section = sr.ContainerContentItem(
        Code("C0034375", "UMLS", "Qualitative Evaluations"), relationship_type="CONTAINS"
    )
    texts = [
        wording.standing(results),
        *outcomes,
        *wording.conclusions(results),
        *wording.cautions(results),
        DISCLAIMER,
    ]
    section.ContentSequence = sr.ContentSequence([_comment(text) for text in texts])
    if results.report and (found := results.report.assessment) and found.category:
        values = [
            Code(
                f"RID{50135 + list(Category).index(found.category)}", "RADLEX", f"Lung-RADS {found.category}"
            )
        ]
        values += [Code("RID50710", "RADLEX", "Lung-RADS S")] if results.report.other_finding else []
        for value in values:
            section.ContentSequence.append(sr.CodeContentItem(_LUNG_RADS, value, "CONTAINS"))
    return section


def _comment(text: str) -> sr.TextContentItem:
    plain = "".join(character if character.isprintable() else " " for character in text)
    return sr.TextContentItem(codes.DCM.Comment, plain, "CONTAINS")


def _predecessor(results: Results) -> Dataset:
    earlier = Dataset()
    earlier.StudyInstanceUID = results.scans[0].series.instances[0].study.study_uid
    earlier.SeriesInstanceUID = derived_uid(results.replaces, Kind.SR)
    earlier.SOPClassUID = uid.ComprehensiveSRStorage
    earlier.SOPInstanceUID = derived_uid(results.replaces, Kind.SR, 1)
    return earlier
