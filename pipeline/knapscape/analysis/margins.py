"""By how much the winners win."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from knapscape.reporting.tables import Formatted


def relative_lead(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The size of the difference between two scores, as a share of the larger one. It is 0 for a tie."""
    larger = np.maximum(np.abs(own), np.abs(other))
    return np.abs(own - other) / np.where(larger > 0, larger, 1)


def leads(table: pd.DataFrame, prefix: str, maximise: bool) -> pd.DataFrame:
    """`target`, `gap` and `relative` for the rows of `table` that state their gap and their target's score.

    The gap is the target's lead over the best other solver, and `relative` is that as a `relative_lead`.
    """
    labels = table.reindex(columns=["target", "gap"])
    (codes, targets), own = pd.factorize(labels["target"]), np.full(len(table), np.nan)
    for code, target in enumerate(targets):
        if f"{prefix}_{target}" in table:
            np.copyto(own, _numbers(table[f"{prefix}_{target}"]), where=codes == code)
    gaps = _numbers(labels["gap"])
    with np.errstate(invalid="ignore"):  # a win because all the others failed has no margin
        relative = relative_lead(own, own - gaps if maximise else own + gaps)
    columns = {"target": pd.Categorical.from_codes(codes, targets), "gap": gaps, "relative": relative}
    found = pd.DataFrame(columns, table.index, copy=False)
    return found[np.isfinite(relative)] if np.isnan(relative).any() else found


def _numbers(column: pd.Series) -> np.ndarray:
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)


def clearest_wins(table: pd.DataFrame, prefix: str, maximise: bool) -> pd.Series:
    """For each target, the row that it wins by the largest share. The arguments are those of `leads`."""
    relative = leads(table, prefix, maximise)["relative"].reindex(table.index)
    return relative.fillna(-1).groupby(table["target"], observed=True).idxmax().sort_values()


def margins(table: pd.DataFrame, targets: Sequence[str]) -> dict[str, dict[str, float]]:
    """From `leads`, the figures of a summary for each of `targets` that has a win."""
    return {
        target: {
            "median": float(wins["gap"].median()),
            "largest": float(wins["gap"].max()),
            "median_relative": float(wins["relative"].median()),
            "largest_relative": float(wins["relative"].max()),
        }
        for target in targets
        if len(wins := table[table["target"] == target])
    }


def percent(share: float) -> str:
    """A share to two significant digits, as in "0.034%" or "12%"."""
    return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"


def percent_cell(share: float) -> Formatted:
    """A share, for a table's column of percentages."""
    return Formatted(100 * share, percent(share).removesuffix("%"))


def margin_cells(figures: Mapping[str, float]) -> list[Formatted]:
    """One solver's `margins` for a table: the median, that as a percentage, and the same for the largest."""
    cells = []
    for key in ("median", "largest"):
        gap = figures[key]
        text = f"{gap:,.0f}" if 1e5 <= gap < 1e15 else f"{gap:,.6g}"
        cells += [Formatted(gap, text), percent_cell(figures[f"{key}_relative"])]
    return cells


def margin_rows(figures: Mapping[str, Mapping[str, float]]) -> list[list[str]]:
    """What `margins` gives as text: a header, and a row for each solver."""
    rows = [["solver", "median margin", "largest margin"]]
    for solver, own in figures.items():
        median, median_share, largest, largest_share = margin_cells(own)
        rows.append([solver, f"{median} ({median_share}%)", f"{largest} ({largest_share}%)"])
    return rows
