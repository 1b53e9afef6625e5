"""Which of a study's series to read first."""

from collections.abc import Sequence

from lungmark.studies.tables import Series

_MOST_OF_THE_LUNGS = 0.8


def preferred(candidates: Sequence[Series]) -> Series:
    """The thinnest axial series of those that show the lungs about as fully as any, or may yet."""
    fullest_ml = max(series.lung_volume_ml or 0 for series in candidates)

    def drawbacks(series: Series) -> tuple[bool, bool, float, int, int]:
        partial = (
            series.lung_volume_ml is not None and series.lung_volume_ml < _MOST_OF_THE_LUNGS * fullest_ml
        )
        return partial, series.reformatted, round(series.slice_mm, 2), -series.shape[0], series.id

    return min(candidates, key=drawbacks)


def choose_primary(candidates: Sequence[Series]) -> None:
    best = preferred(candidates)
    for series in candidates:
        series.is_primary = series is best
