"""An experiment's numbers, and their means and intervals over the repeats."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from semilatent.experiments.cells import Panel

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Row:
    panel: Panel
    condition: str
    method: str
    values: list[float | None]  # of each repeat that is done; None where it is undefined


def interval(values: list[float | None]) -> tuple[float, float, int]:
    """The mean, the half-width of Student's interval about it, and the values behind them."""
    known = np.array([value for value in values if value is not None])
    if len(known) < 2:
        return (float(known[0]) if len(known) else np.nan), np.nan, len(known)
    error = known.std(ddof=1) / np.sqrt(len(known))
    return (
        float(known.mean()),
        float(stdtrit(len(known) - 1, (1 + CONFIDENCE) / 2) * error),
        len(known),
    )


@dataclass(frozen=True)
class Grid:
    """A panel's conditions by its methods, in the unit that people read. NaN where none is."""

    panel: Panel
    means: pd.DataFrame
    margins: pd.DataFrame

    @classmethod
    def of(cls, panel: Panel, rows: list[Row]) -> "Grid":
        conditions = list(dict.fromkeys(row.condition for row in rows))
        methods = list(dict.fromkeys(row.method for row in rows))
        values = np.full((2, len(conditions), len(methods)), np.nan)
        for row in rows:
            place = conditions.index(row.condition), methods.index(row.method)
            values[:, *place] = interval(row.values)[:2]
        values *= 100 if panel.unit in ("%", "points") else 1
        return cls(panel, *(pd.DataFrame(table, conditions, methods) for table in values))

    @property
    def heading(self) -> str:
        panel = self.panel
        unit = f" ({panel.unit})" if panel.unit else ""
        return panel.measure + unit + ", lower is better" * panel.lower_is_better

    def words(self, condition: str, method: str) -> tuple[str, str]:
        """The mean and its margin as text, each "" where there is none."""
        digits = 1 if self.panel.unit or self.means.max(axis=None) >= 10 else 3
        values = (table.at[condition, method] for table in (self.means, self.margins))
        mean, margin = ("" if np.isnan(value) else f"{value:z.{digits}f}" for value in values)
        return mean, margin

    def text(self, condition: str, method: str) -> str:
        return " ± ".join(filter(None, self.words(condition, method))) or "–"

    def is_best(self, condition: str, method: str) -> bool:
        own = self.means.loc[condition]
        return bool(own[method] == (own.min() if self.panel.lower_is_better else own.max()))


def grids(rows: list[Row]) -> list[Grid]:
    """Those of the panels that have any number yet."""
    panels = dict.fromkeys(row.panel for row in rows)
    found = (Grid.of(panel, [row for row in rows if row.panel == panel]) for panel in panels)
    return [grid for grid in found if grid.means.notna().any(axis=None)]


def long_table(rows: list[Row]) -> pd.DataFrame:
    """A line for each cell, with every repeat's value. Accuracies are shares."""
    lines = []
    for row in rows:
        mean, margin, count = interval(row.values)
        names = {"panel": row.panel.title, "measure": row.panel.measure}
        names |= {"condition": row.condition, "method": row.method}
        summary = {"mean": mean, "low": mean - margin, "high": mean + margin, "repeats": count}
        each = {f"repeat {number}": value for number, value in enumerate(row.values, 1)}
        lines.append(names | summary | each)
    return pd.DataFrame(lines)
