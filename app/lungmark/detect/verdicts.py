"""How a model stands against the one in use, and the terms on which that is judged."""

from enum import StrEnum

MIN_NODULES = 20
MIN_PATIENTS = 10
SENSITIVITY_MARGIN = 0.05
# Beyond the active model's rate, or beyond the one a scan that thresholds aim at if that is more.
FALSE_FINDINGS_MARGIN = 0.5


class Verdict(StrEnum):
    BETTER = "better"
    NO_WORSE = "no_worse"
    WORSE = "worse"
    TOO_LITTLE_EVIDENCE = "too_little_evidence"

    @property
    def passes(self) -> bool:
        return self in (Verdict.BETTER, Verdict.NO_WORSE)

    @property
    def in_words(self) -> str:
        return self.replace("_", " ")
