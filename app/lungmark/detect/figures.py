"""What is measured of a model on held-out patients."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Evaluation:
    """A rate is None where there was nothing to count. `froc` is false findings a scan, and sensitivity."""

    patients: int
    scans: int
    nodules: int
    nodules_found: int
    findings_per_scan: float
    false_findings_per_scan: float | None
    flags_per_scan: float
    false_negative_rate: float | None  # nodule blocks missed, of all nodule blocks
    false_positive_rate: float | None  # false flags, of all flags on labelled blocks
    normal_blocks_flagged: float | None
    cpm: float | None  # the mean sensitivity at the seven rates of LUNA16
    froc: list[tuple[float, float]]


@dataclass(frozen=True)
class Difference:
    """The candidate's figure less the active model's, with a 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Differences:
    """`cpm` is the mean sensitivity over the FROC curve. The others are at each model's own threshold."""

    cpm: Difference
    sensitivity: Difference
    false_findings_per_scan: Difference
