"""What instances are like: their features, each solver's profit, the winner and the optimum."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.errors import require
from pipeline.problems.knapsack.formats.reader import Source, read_instances, real_features
from pipeline.problems.knapsack.heuristics import heuristic_profits
from pipeline.problems.knapsack.instance import InstanceSet
from pipeline.problems.knapsack.optimum.solver import EFFORTS, solve
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS
from pipeline.problems.knapsack.plugins import portfolio_profits

log = logging.getLogger(__name__)

_BLOCK_ROWS = 2_000
_PROGRESS_ROWS = 20_000
_ROUNDING = 0.01  # of a profit's last digit: a solver that adds in floating point may be off by a little


class Targets(NamedTuple):
    """Whether instances are won by the solvers that their files name as targets."""

    wins: int
    """Rows in which the target alone has the highest profit."""
    checked: int
    """Rows whose target is in the portfolio."""
    unchecked: dict[str, int]
    """The number of rows of each other target."""


@dataclass(frozen=True, eq=False)
class Inspection:
    """The result of `inspect`.

    `table` has a row an instance, in the units of its file: `name`, `items`, `total_profit`, `total_weight`,
    the eight features, `profit_<solver>`, `winner` (null on a tie), `optimum` (null unless proved),
    `best_found` and `upper_bound` (null unless the optimum was sought), and `target` if any file has one.
    """

    table: pd.DataFrame
    portfolio: tuple[str, ...]
    distinct: int
    """The number of instances that differ in their items or capacity."""
    targets: Targets | None

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows as `knapscape inspect --json` prints them."""
        for start in range(0, len(self.table), _BLOCK_ROWS):
            block = self.table[start : start + _BLOCK_ROWS]
            keys = ["name", "items", "capacity", "total_profit", "total_weight"]
            columns = {key: _plain(block[key]) for key in keys}
            columns["features"] = _dictionaries({name: _plain(block[name]) for name in FEATURES})
            columns["profit"] = _dictionaries(
                {name: _plain(block[f"profit_{name}"]) for name in self.portfolio}
            )
            columns |= {key: _plain(block[key]) for key in ("winner", "optimum", "upper_bound")}
            yield from _dictionaries(columns)


def inspect(
    *paths: Source,
    columns: str | None = None,
    capacity: float | str | None = None,
    optimum: bool = True,
    portfolio: Sequence[str] = HEURISTICS,
) -> Inspection:
    """Inspect the instances in files, folders of files and run folders.

    Everything is computed from the items, whatever a file stores. `columns` and `capacity` are as for
    `read_instances`. `portfolio` holds built-in names or dotted names of functions. A function that returns
    more profit than is possible is named in a warning.
    """
    require(
        not isinstance(portfolio, str) and len(portfolio) >= 1 and len(set(portfolio)) == len(portfolio),
        f"the portfolio must be a list of different solvers, such as Def,MPW, not {portfolio!r}",
    )
    for name in portfolio:
        require(
            name in HEURISTICS or "." in name,
            f"unknown solver {name!r}: choose from {', '.join(HEURISTICS)}, or give a function's dotted name",
        )
    instances = read_instances(*paths, columns=columns, capacity=capacity)
    scales = 10**instances.decimals
    starts = instances.offsets[:-1]
    table = pd.DataFrame(
        {
            "name": instances.names,
            "items": instances.sizes,
            "total_profit": np.add.reduceat(instances.profits, starts) / scales,
            "total_weight": np.add.reduceat(instances.weights, starts) / scales,
        }
    )
    table[list(FEATURES)] = real_features(instances)
    profits = _profits(instances, portfolio)
    table[[f"profit_{name}" for name in portfolio]] = profits
    alone = (profits == profits.max(axis=1, keepdims=True)).sum(axis=1) == 1
    table["winner"] = np.where(alone, np.array(portfolio, object)[profits.argmax(axis=1)], np.array(None))

    best, bound = (_optima(instances) if optimum else np.full((2, len(instances)), np.nan)) / scales
    table["optimum"] = np.where(best == bound, best, np.nan)
    table["best_found"], table["upper_bound"] = best, bound
    for name, claims in zip(portfolio, profits.T, strict=True):
        if name not in HEURISTICS:
            _warn_of_impossible(name, claims, instances, bound)

    targets = None
    if "target" in instances.table and instances.table["target"].notna().any():
        table["target"] = target = instances.table["target"]
        checked = target.isin(portfolio)
        wins = target[checked].to_numpy(object) == table["winner"][checked].to_numpy(object)
        targets = Targets(int(wins.sum()), int(checked.sum()), target[~checked].value_counts().to_dict())
    return Inspection(table, tuple(portfolio), len(np.unique(instances.identities())), targets)


def _profits(instances: InstanceSet, portfolio: Sequence[str]) -> NDArray[np.float64]:
    """Each solver's profit in real units: [instances, solvers]. Within the limits, ties stay exact."""
    built_in = heuristic_profits(
        instances.profits, instances.weights, instances.offsets, instances.capacities
    )
    scaled = dict(zip(HEURISTICS, built_in.T, strict=True))
    if plugins := [name for name in portfolio if name not in HEURISTICS]:
        scaled |= zip(plugins, portfolio_profits(instances, plugins).T, strict=True)
    return np.column_stack([scaled[name] / 10**instances.decimals for name in portfolio])


def _optima(instances: InstanceSet) -> NDArray[np.int64]:
    """The best profit found and the upper bound, in scaled units: [2, instances]."""
    results = np.empty((len(instances), 2), np.int64)
    bounds = instances.offsets.tolist()
    for row, capacity in enumerate(instances.capacities.tolist()):
        if row and row % _PROGRESS_ROWS == 0:
            log.info("Solved %s of %s instances (--no-optimum skips this)", f"{row:,}", f"{len(instances):,}")
        items = slice(bounds[row], bounds[row + 1])
        results[row] = result = solve(instances.profits[items], instances.weights[items], capacity)
        if not result.proved:
            log.info("%r: the optimum is not proved within the solver's limit", instances.names[row])
    return results.T


def _warn_of_impossible(
    solver: str, claims: NDArray[np.float64], instances: InstanceSet, bounds: NDArray[np.float64]
) -> None:
    """Warn if a solver's claims[instances] of profit pass the upper bounds[instances], both in real units.

    Where the optimum was not sought, the bound is NaN, and the exact solver's shortest search supplies one.
    """
    scales, bounds = 10**instances.decimals, bounds.copy()
    for row in np.flatnonzero(np.isnan(bounds)).tolist():
        one = instances[row]
        bounds[row] = solve(one.profits, one.weights, one.capacity, EFFORTS[:1]).upper_bound / scales[row]
    rows = np.flatnonzero((claims - bounds) * scales > _ROUNDING)
    if len(rows):
        log.warning(
            "%s claims more profit than any solution has on %s of %s instances, so do not trust its wins: "
            "on %r it returns %.15g, where at most %.15g is possible. Does it keep to the capacity?",
            solver,
            f"{len(rows):,}",
            f"{len(claims):,}",
            instances.names[rows[0]],
            claims[rows[0]],
            bounds[rows[0]],
        )


def _plain(column: pd.Series) -> list[Any]:
    """A column as Python values: None for null, and an integer for a whole number."""
    values = column.to_numpy(object, copy=True)
    if column.dtype.kind == "f":
        numbers = column.to_numpy()
        whole = (numbers == np.rint(numbers)) & (np.abs(numbers) <= 2**53)
        values[whole] = numbers[whole].astype(np.int64)
    values[column.isna().to_numpy()] = None
    return values.tolist()


def _dictionaries(columns: dict[str, list[Any]]) -> list[Any]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
