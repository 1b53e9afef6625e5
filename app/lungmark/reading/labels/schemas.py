from typing import Self

from pydantic import Field

from lungmark.core.api import Output
from lungmark.problems import Invalid
from lungmark.studies.service import SkippedOut


class MarksImported(Output):
    marks: int
    reads: int = Field(description="One for each study and reader.")
    signed: int = Field(description="Reads signed as complete. One with a skipped row never is.")
    without_nodules: int
    removed: int = Field(description="Marks of an earlier import into the same series that this one lacks.")
    skipped: list[SkippedOut]

    @property
    def summary(self) -> str:
        return (
            f"Marks: {self.marks:,}. Reads: {self.reads:,}, of which {self.signed:,} signed as complete "
            f"and {self.without_nodules:,} without a nodule."
            + (f" Marks of an earlier import that were removed: {self.removed:,}." if self.removed else "")
        )

    def or_refusal(self) -> Self:
        if self.reads:
            return self
        first = self.skipped[0]
        raise Invalid(
            f"No mark could be imported. {first.what.capitalize()}: {first.reason}", **self.model_dump()
        )
