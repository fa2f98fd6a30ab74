"""`inspect` on knapsacks: their features, each solver's profit, the winner and the optimum."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipeline.problems.inspection import Inspection, winners
from pipeline.problems.knapsack.formats.reader import Source, read_instances, real_features
from pipeline.problems.knapsack.heuristics import heuristic_profits
from pipeline.problems.knapsack.inspection_result import KnapsackInspection
from pipeline.problems.knapsack.instance import InstanceSet, Integers
from pipeline.problems.knapsack.multidimensional.inspection import inspect_mixed
from pipeline.problems.knapsack.multidimensional.instance import MixedSet
from pipeline.problems.knapsack.optimum.solver import solve
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS
from pipeline.problems.portfolio import Portfolio
from pipeline.problems.protocol import Floats

log = logging.getLogger(__name__)

_PROGRESS_ROWS = 20_000


def inspect(
    paths: Sequence[Source],
    portfolio: Portfolio,
    optimum: bool,
    **reading: Any,
) -> Inspection:
    """Inspect the instances in `paths`. Everything is computed from their items, whatever a file stores.

    Args:
        paths: Files, folders of files and run folders.
        portfolio: The solvers.
        optimum: Whether to run the exact solver.
        reading: The options of `read_instances`.
    """
    instances = read_instances(*paths, **reading)
    if isinstance(instances, MixedSet):
        return inspect_mixed(instances, portfolio, optimum)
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
    table[list(FEATURES)] = real_features(instances, FEATURES)
    best, bound = _optima(instances) if optimum else np.full((2, len(instances)), np.nan)
    profits, returned = _profits(instances, portfolio, bound.tolist())
    table[[f"profit_{name}" for name in portfolio.names]] = profits
    table["winner"] = winners(profits, portfolio.names, maximise=True)
    table["optimum"] = np.where(best == bound, best / scales, np.nan)
    table["best_found"], table["upper_bound"] = best / scales, bound / scales

    if "target" in instances.table and instances.table["target"].notna().any():
        table["target"] = instances.table["target"]
    features, distinct = {name: name for name in FEATURES}, len(np.unique(instances.identities()))
    return KnapsackInspection(table, portfolio.names, features, distinct, instances, returned)


def _profits(
    instances: InstanceSet, portfolio: Portfolio, bounds: Sequence[float]
) -> tuple[Floats, dict[str, list[bytes | None]]]:
    """The profits[instances, solvers] in real units, and the solutions that users' solvers returned.

    Within the limits of an instance, ties stay exact.
    """
    built_in = heuristic_profits(
        instances.profits, instances.weights, instances.offsets, instances.capacities
    )
    columns, returned = [], {}
    for name in portfolio.names:
        if name in portfolio.heuristics:
            columns.append(built_in[:, HEURISTICS.index(name)])
            continue
        arguments = [(one.profits, one.weights, one.capacity) for one in instances]
        outcomes = portfolio.outcomes(name, arguments, instances.names, instances.table, bounds)
        columns.append(np.array([outcome.score for outcome in outcomes]))
        if not portfolio.is_ours(name):
            returned[name] = [
                None if each.solution is None else np.packbits(each.solution > 0.5).tobytes()
                for each in outcomes
            ]
    return np.column_stack(columns) / 10 ** instances.decimals[:, None], returned


def _optima(instances: InstanceSet) -> Integers:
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
