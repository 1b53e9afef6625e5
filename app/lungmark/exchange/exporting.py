"""A subject as DICOM objects, for a download or a delivery."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pydicom import Dataset, dcmread

from lungmark.core.site import Site
from lungmark.core.site_key import site_key
from lungmark.exchange.gathering import Subject
from lungmark.imaging import dicom
from lungmark.imaging.deidentification import Pseudonyms, deidentified_series
from lungmark.problems import Conflict
from lungmark.reports.contents import Report
from lungmark.results.contents import Kind, Results, Scan
from lungmark.studies import service as studies


def objects_of(
    site: Site, subject: Subject, kinds: Collection[Kind], *, deidentify: bool
) -> Iterator[tuple[str, Dataset]]:
    """De-identified results refer to a de-identified CT, so that comes with them, and first."""
    # These take a second to load, which no page should wait for.
    from lungmark.reports.pdf import as_pdf
    from lungmark.results import writing

    with site.transaction() as db:
        pseudonyms = Pseudonyms(site_key(db), subject.study.patient.identity)
    with site.scratch() as scratch:
        scans = [
            _scan(site, subject, each, pseudonyms if deidentify else None, scratch)
            for each in subject.nodules
        ]
        known_as = subject.study.as_sent
        # A PACS keeps the first object with a UID, so results under another identity need other UIDs.
        audience = pseudonyms.code if deidentify else known_as.identity
        for scan in scans:
            scan.nodules[:] = [
                replace(each, key=pseudonyms.uid(f"{each.key} {deidentify}")) for each in scan.nodules
            ]
        report = subject.report and subject.report.model_copy(update={"patient": known_as.info})
        results = Results(
            report=report and _without_identifiers(report, pseudonyms) if deidentify else report,
            pdf=as_pdf(report, studies.pixels_by_id(site))
            if report and Kind.PDF in kinds and not deidentify
            else None,
            patient=known_as.info,
            scans=scans,
            remarks=subject.remarks,
            made_at=subject.made_at.astimezone(),
            seed=pseudonyms.uid(f"{subject.name} {audience}"),
            model=subject.model,
            signer=subject.signer,
            replaces=subject.amends and pseudonyms.uid(f"{subject.amends} {audience}"),
        )
        if deidentify:
            results = replace(
                results,
                patient=scans[0].series.instances[0].patient,
                made_at=results.made_at + pseudonyms.shift,
                signer=subject.signer and "a radiologist",
            )
        # All are made before any is sent, so that no receiver is kept waiting between two.
        objects = list(writing.objects_of(results, kinds))
        if deidentify:
            instances = {each.sop_uid: each for scan in scans for each in scan.series.instances}
            for number, instance in enumerate(instances.values(), 1):
                yield f"ct/{number:04}.dcm", dcmread(instance.source.path)
        yield from objects


def write_zip(site: Site, subject: Subject, path: Path, *, deidentify: bool) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, dataset in objects_of(site, subject, tuple(Kind), deidentify=deidentify):
            dataset.save_as(file := BytesIO(), enforce_file_format=True)
            archive.writestr(name, file.getbuffer())


def _without_identifiers(report: Report, pseudonyms: Pseudonyms) -> Report:
    """As far as results quote it: the impression, and each nodule's change."""
    report = report.model_copy(
        deep=True, update={"text": None, "other_finding": report.other_finding and "Removed."}
    )
    if report.assessment and report.assessment.override_reason:
        report.assessment.override_reason = report.assessment.recommendation = "Removed."
    for sighting in (each for nodule in report.nodules for each in nodule.sightings):
        sighting.date = sighting.date and sighting.date + pseudonyms.shift
    return report


def _scan(
    site: Site, subject: Subject, series: studies.Series, pseudonyms: Pseudonyms | None, scratch: Path
) -> Scan:
    files: dicom.SeriesFiles | None = studies.files_of(site, series, scratch)
    nodules = subject.nodules[series]
    if files and pseudonyms:
        files, _ = deidentified_series(files, pseudonyms, scratch)
        nodules = [replace(nodule, comment=None) for nodule in nodules]
    volumes = dicom.load(files)[0] if files else []
    if not volumes:
        raise Conflict("Its images may carry burnt-in text or show a face, so they cannot be de-identified.")
    loaded = studies.volume_of(series, volumes, [nodule.sphere.centre_mm for nodule in nodules])
    warnings = dict.fromkeys(
        map(dicom.without_file_names, [*series.warnings, *loaded.warnings, *series.limitations])
    )
    return Scan(loaded, nodules, list(warnings), subject.not_analysed)
