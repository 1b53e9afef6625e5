"""Which of a site's scans a run may learn from."""

from datetime import date
from typing import Annotated, Self

from pydantic import Field, model_validator

from lungmark.core.api import Input, RowId
from lungmark.detect.scope import is_in_scope
from lungmark.studies.service import Series

_DAYS_A_YEAR = 365.25


class Selection(Input):
    """It does not narrow the held-out patients, since a model is used on every scan."""

    acquired_from: date | None = Field(None, description="The first day of exams to learn from.")
    acquired_to: date | None = Field(None, description="The last. Either leaves out exams without a date.")
    scanners: list[Annotated[str, Field(max_length=1000)]] = Field(
        [], max_length=100, description="As `/scanners` names them. Empty is all."
    )
    reader_ids: list[RowId] = Field(
        [], max_length=1000, description="Whose reads count. Empty is everyone's."
    )
    include_out_of_scope: bool = Field(False, description="Also children, and slices thicker than 3 mm.")

    @model_validator(mode="after")
    def _days_in_order(self) -> Self:
        if self.acquired_from and self.acquired_to and self.acquired_from > self.acquired_to:
            raise ValueError("acquired_from is after acquired_to")
        return self

    def admits(self, series: Series) -> bool:
        first, last, acquired_at = self.acquired_from, self.acquired_to, series.study.acquired_at
        if (first or last) and not (
            acquired_at and (first or date.min) <= acquired_at.date() <= (last or date.max)
        ):
            return False
        is_chosen = not self.scanners or series.scanner in self.scanners
        return is_chosen and (self.include_out_of_scope or in_scope(series))


def in_scope(series: Series) -> bool:
    """Synthetic chests always are: their slices are thick only to keep them small."""
    study = series.study
    born, scanned = study.patient.birth_date, study.acquired_at
    age_years = (scanned.date() - born).days / _DAYS_A_YEAR if born and scanned else None
    return study.synthetic or is_in_scope(series.slice_mm, age_years)
