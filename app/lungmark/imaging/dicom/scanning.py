"""From a heap of files to CT series, reading headers only."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydicom.uid import MediaStorageDirectoryStorage

from lungmark.imaging.dicom.archives import unpack
from lungmark.imaging.dicom.clutter import account_for
from lungmark.imaging.dicom.header import read_header
from lungmark.imaging.dicom.identity import PatientInfo, StudyInfo
from lungmark.imaging.dicom.instance import Instance, instance_of, kind_of
from lungmark.imaging.dicom.quiet import silence_pydicom
from lungmark.imaging.dicom.research import CONVERTED, converted
from lungmark.imaging.dicom.skipped import Skipped, UnusableError, condensed, counted, listed
from lungmark.imaging.dicom.sources import Source
from lungmark.progress import Progress, unwatched

SHARED_ID = "This patient ID has also come with another name or birth date. The two are kept apart."


@dataclass(frozen=True)
class SeriesFiles:
    """The CT images that share a patient, a study and a series UID, in the order in which they came."""

    patient: PatientInfo
    study: StudyInfo
    series_uid: str
    instances: list[Instance]


def scan(
    sources: Sequence[Source], scratch: Path, progress: Progress = unwatched
) -> tuple[list[SeriesFiles], list[Skipped]]:
    """The CT series among `sources`, and everything else.

    Zips and research formats are unpacked under `scratch`, which must outlive the use of the series.

    Raises:
        TooLarge: The input holds too many files or bytes.
    """
    silence_pydicom()
    files, skipped = unpack(sources, scratch, progress)
    files = converted(files, scratch, skipped, progress)
    instances: list[Instance] = []
    strays: list[Source] = []
    other_kinds: Counter[str] = Counter()
    for done, source in enumerate(files, 1):
        try:
            header = read_header(source.path)
            if header is None or header.sop_class == MediaStorageDirectoryStorage:
                strays.append(source)
            elif kind := kind_of(header):
                other_kinds[kind] += 1
                skipped.append(Skipped(source.name, f"{kind}: only cross-sectional CT images are read."))
            else:
                instances.append(instance_of(source, header))
        except UnusableError as error:
            skipped.append(Skipped(source.name, str(error)))
        except OSError as error:
            skipped.append(Skipped(source.name, f"Cannot be read: {error.strerror}. Copy it again."))
        progress("Reading headers", done, len(files))

    skipped = condensed(skipped + account_for(strays))
    if other_kinds and not instances:
        skipped.append(_no_ct(other_kinds))
    return _grouped(instances), skipped


def _no_ct(kinds: Counter[str]) -> Skipped:
    found = listed([f"{kind} ({count:,})" for kind, count in kinds.most_common()])
    return Skipped(
        counted(kinds.total(), "DICOM file"), f"No CT series found, only {found}. Send a chest CT."
    )


def _grouped(instances: Sequence[Instance]) -> list[SeriesFiles]:
    groups: dict[tuple[PatientInfo, str, str], list[Instance]] = defaultdict(list)
    for instance in instances:
        person = replace(instance.patient, sex="")
        groups[person, instance.study.study_uid, instance.series.series_uid].append(instance)

    people_by_id = Counter((person.patient_id, person.issuer) for person in {key[0] for key in groups})
    return [
        SeriesFiles(
            members[0].patient,
            members[0].study,
            series_uid,
            [replace(member, warnings=(SHARED_ID,)) for member in members]
            if people_by_id[person.patient_id, person.issuer] > 1 and members[0].series.model != CONVERTED
            else members,
        )
        for (person, _, series_uid), members in groups.items()
    ]
