"""Writing what `detect` found as DICOM."""

import re
from datetime import datetime
from itertools import count
from pathlib import Path

from pydicom.uid import generate_uid

from lungmark.detect.finder import Result
from lungmark.detect.findings import Merged
from lungmark.detect.scope import NO_LUNGS
from lungmark.imaging import dicom
from lungmark.imaging.dicom.research import CONVERTED, NO_IMAGES
from lungmark.imaging.nodules.measuring import measure
from lungmark.imaging.nodules.tracing import trace
from lungmark.imaging.volume import Volume
from lungmark.results.contents import MOST_FINDINGS, Nodule, Results, Scan
from lungmark.results.wording import surplus
from lungmark.results.writing import objects_of


def folder_for(series_uid: str, root: Path, taken: set[Path]) -> Path:
    name = re.sub(r"[^\w.-]|^\.", "_", series_uid)[:100]
    candidates = (root / (f"{name}-{number}" if number > 1 else name) for number in count(1))
    taken.add(folder := next(each for each in candidates if each not in taken))
    return folder


def write_findings(
    folder: Path, found: list[tuple[dicom.LoadedSeries, Result | None]], threshold: float, model: str | None
) -> list[dicom.Skipped]:
    """In place of what an earlier run wrote there, even if the series now makes no volume."""
    for earlier in folder.glob("lungmark-*.dcm"):
        earlier.unlink()
    if not found:
        return []
    first = found[0][0]
    if first.model == CONVERTED:
        return [dicom.Skipped(f"--dicom for {first.series_uid}", NO_IMAGES)]
    results = Results(
        patient=first.instances[0].patient,
        scans=[_scan(*each, threshold) for each in found],
        remarks=[],
        made_at=datetime.now().astimezone(),
        seed=generate_uid(),
        model=f"Model {Path(model).name}." if model else "Starter model.",
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, dataset in objects_of(results):
        dataset.save_as(folder / f"lungmark-{name}", enforce_file_format=True)
    return []


def _scan(series: dicom.LoadedSeries, result: Result | None, threshold: float) -> Scan:
    if result is None:
        return Scan(series, [], list(series.warnings), NO_LUNGS)
    flagged = [finding for finding in result.findings if finding.score >= threshold]
    nodules = [_nodule(series.volume, finding) for finding in flagged[:MOST_FINDINGS]]
    return Scan(series, nodules, [*series.warnings, *result.limitations, *surplus(len(flagged))])


def _nodule(volume: Volume, finding: Merged) -> Nodule:
    outline = trace(volume, finding.sphere.centre_mm)
    return Nodule(
        generate_uid(),
        finding.sphere,
        outline,
        measure(volume, outline) if outline else None,
        finding.score,
    )
