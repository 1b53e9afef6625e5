"""What a set of results says."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from pydicom.uid import UID, generate_uid

from lungmark.imaging import dicom
from lungmark.imaging.nodules.density import NoduleType
from lungmark.imaging.nodules.lobes import Lobe
from lungmark.imaging.nodules.measuring import Measurements
from lungmark.imaging.nodules.outline import Outline
from lungmark.imaging.sphere import Sphere
from lungmark.reports.contents import Report

# Of a model's findings, so many are written. The summary counts the rest.
MOST_FINDINGS = 20


class Kind(StrEnum):
    SR = "sr"
    SEG = "seg"
    GSPS = "gsps"
    KEY_IMAGES = "key_images"
    PDF = "pdf"


@dataclass(frozen=True, eq=False)
class Nodule:
    """A mark, or with a `score` a finding. `key` and `number` stay the same on later exams."""

    key: str
    sphere: Sphere
    outline: Outline | None = None
    measurements: Measurements | None = None
    score: float | None = None
    type: NoduleType | None = None
    lobe: Lobe | None = None
    calcification: str | None = None
    spiculated: bool | None = None
    comment: str | None = None
    number: int | None = None


@dataclass(frozen=True, eq=False)
class Scan:
    """`not_analysed` is the reason, if no model could look at it."""

    series: dicom.LoadedSeries
    nodules: list[Nodule]
    warnings: list[str]
    not_analysed: str | None = None


@dataclass(frozen=True, eq=False)
class Results:
    """A signed read if it has a `signer`, and otherwise a model's unverified findings.

    Attributes:
        seed: Decides every UID, so that the same results sent twice are stored once.
        replaces: The seed of the results that these amend.
        made_at: Local time, as the scanner's is.
    """

    patient: dicom.PatientInfo
    scans: list[Scan]
    remarks: list[str]
    made_at: datetime
    seed: str
    model: str
    signer: str | None = None
    replaces: str | None = None
    report: Report | None = None
    pdf: bytes | None = None

    def numbered(self, scan: Scan) -> list[tuple[int, Nodule]]:
        earlier = self.scans[: self.scans.index(scan)]
        counted = enumerate(scan.nodules, 1 + sum(len(each.nodules) for each in earlier))
        return [(nodule.number or number, nodule) for number, nodule in counted]

    def uid(self, *role: object) -> UID:
        return derived_uid(self.seed, *role)

    def tracking_uid(self, nodule: Nodule) -> UID:
        return derived_uid(nodule.key)


def derived_uid(*parts: object) -> UID:
    return generate_uid(entropy_srcs=[repr(parts)])
