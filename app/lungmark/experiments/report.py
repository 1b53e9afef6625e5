"""A folder with an experiment's tables, its figures, and every run behind them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import stats

from lungmark.problems import Invalid


class BadData(Invalid):
    pass


class Report:
    def __init__(self, folder: Path, title: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.text = folder, ""
        self.say(f"# {title}")

    def say(self, paragraph: str) -> None:
        self.text += f"{paragraph}\n\n"
        (self.folder / "report.md").write_text(self.text, encoding="utf-8")

    def table(self, cells: pd.DataFrame) -> None:
        self.say(cells.fillna("").reset_index().to_markdown(index=False, disable_numparse=True))

    def runs(self, runs: pd.DataFrame) -> None:
        runs.to_csv(self.folder / "runs.csv", index=False)

    @contextmanager
    def figure(self, name: str, width: float, height: float) -> Iterator[Figure]:
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        figure.savefig(self.folder / f"{name}.png", dpi=130)
        self.say(f"![{name}]({name}.png)")


def margin(values: ArrayLike) -> float:
    """Half of the 95% t interval of the mean."""
    known = pd.Series(np.asarray(values, dtype=float)).dropna()
    if len(known) < 2:
        return np.nan
    return float(stats.t.ppf(0.975, len(known) - 1) * known.std() / len(known) ** 0.5)


def with_interval(values: "pd.Series[float]") -> str:
    spread = margin(values)
    return f"{values.mean():.3f}" + ("" if np.isnan(spread) else f" ± {spread:.3f}")
