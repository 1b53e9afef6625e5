"""A subject as DICOM objects, for a download or a delivery."""

from collections.abc import Collection, Iterator
from dataclasses import fields, replace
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
from lungmark.results.contents import Kind, Results, Scan
from lungmark.studies import service as studies


def objects_of(
    site: Site, subject: Subject, kinds: Collection[Kind], *, deidentify: bool
) -> Iterator[tuple[str, Dataset]]:
    """De-identified results refer to a de-identified CT, so that comes with them, and first."""
    # highdicom takes a second to load, which no page should wait for.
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
        results = Results(
            patient=dicom.PatientInfo(*(getattr(known_as, each.name) for each in fields(dicom.PatientInfo))),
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


def _scan(
    site: Site, subject: Subject, series: studies.Series, pseudonyms: Pseudonyms | None, scratch: Path
) -> Scan:
    files: dicom.SeriesFiles | None = studies.original_files(site, subject.study, series.series_uid, scratch)
    nodules = subject.nodules[series]
    if files and pseudonyms:
        files, _ = deidentified_series(files, pseudonyms, scratch)
        nodules = [replace(nodule, comment=None) for nodule in nodules]
    volumes = dicom.load(files)[0] if files else []
    if not volumes:
        raise Conflict("Its images may carry burnt-in text or show a face, so they cannot be de-identified.")
    # A series that has since grown, or lost images to de-identification, no longer has the same pixels.
    loaded = max(
        volumes,
        key=lambda each: (
            len(volumes) > 1 and each.volume.sha256() == series.hu_sha256,
            each.acquisition.partition(":")[2] == series.acquisition.partition(":")[2],
            sum(each.volume.geometry.contains(nodule.sphere.centre_mm) for nodule in nodules),
            len(each.images),
        ),
    )
    warnings = dict.fromkeys(
        map(dicom.without_file_names, [*series.warnings, *loaded.warnings, *series.limitations])
    )
    return Scan(loaded, nodules, list(warnings), subject.not_analysed)
