"""`inspect` on knapsacks: their features, each solver's profit, the winner and the optimum."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import require
from pipeline.problems.code import Objects
from pipeline.problems.functions import find_solver
from pipeline.problems.inspection import Inspection, winners
from pipeline.problems.knapsack import solutions
from pipeline.problems.knapsack.answers import answer_to, warn_of_impossible
from pipeline.problems.knapsack.formats.reader import Source, read_instances, real_features
from pipeline.problems.knapsack.heuristics import heuristic_profits
from pipeline.problems.knapsack.inspection_result import KnapsackInspection
from pipeline.problems.knapsack.instance import InstanceSet, Integers
from pipeline.problems.knapsack.multidimensional.inspection import inspect_mixed
from pipeline.problems.knapsack.multidimensional.instance import MixedSet
from pipeline.problems.knapsack.optimum.solver import EFFORTS, solve
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS
from pipeline.problems.protocol import Floats, Problem, Solver

log = logging.getLogger(__name__)

_BUILT_IN = (*HEURISTICS, "optimum")  # the techniques are left to `sweep`, which checks instances for them
_PROGRESS_ROWS = 20_000


def inspect(
    paths: Sequence[Source],
    portfolio: Sequence[str] | None,
    objects: Objects,
    problem: Callable[[], Problem],
    guarded: Callable[[Solver], Solver],
    optimum: bool,
    **reading: Any,
) -> Inspection:
    """Inspect the instances in `paths`. Everything is computed from their items, whatever a file stores.

    Args:
        paths: Files, folders of files and run folders.
        portfolio: The solvers' names, or None for the heuristics.
        objects: What those names stand for that are neither built in nor dotted.
        problem: Gives the problem that checks solvers' answers. It is not called for heuristics alone.
        guarded: Gives a user's solver a process of its own.
        optimum: Whether to run the exact solver.
        reading: The options of `read_instances`.
    """
    portfolio = tuple(portfolio or HEURISTICS)
    solvers = [guarded(_solver(name, objects, problem)) for name in portfolio]
    instances = read_instances(*paths, **reading)
    if isinstance(instances, MixedSet):
        return inspect_mixed(instances, solvers, problem, optimum)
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
    profits, returned = _profits(instances, solvers, problem)
    table[[f"profit_{name}" for name in portfolio]] = profits
    table["winner"] = winners(profits, portfolio, maximise=True)

    best, bound = (_optima(instances) if optimum else np.full((2, len(instances)), np.nan)) / scales
    table["optimum"] = np.where(best == bound, best, np.nan)
    table["best_found"], table["upper_bound"] = best, bound
    for name, claims in zip(portfolio, profits.T, strict=True):
        if name in returned:
            warn_of_impossible(name, claims, instances.names, instances.decimals, _bounds(instances, bound))

    if "target" in instances.table and instances.table["target"].notna().any():
        table["target"] = instances.table["target"]
    features, distinct = {name: name for name in FEATURES}, len(np.unique(instances.identities()))
    return KnapsackInspection(table, portfolio, features, distinct, instances, returned)


def _solver(name: str, objects: Objects, problem: Callable[[], Problem]) -> Solver:
    meant = objects.by_label.get(f"solver {name}", name)
    if isinstance(meant, str):
        require(
            meant in _BUILT_IN or "." in meant,
            f"unknown solver {meant!r}: choose from {', '.join(_BUILT_IN)}, "
            "or give a function or its dotted name",
        )
        if meant == name and name in HEURISTICS:
            return Solver(name)
    return find_solver(problem(), name, objects, None)


def _profits(
    instances: InstanceSet, solvers: Sequence[Solver], problem: Callable[[], Problem]
) -> tuple[Floats, dict[str, list[bytes | None]]]:
    """The profits[instances, solvers] in real units, and the solutions that users' solvers returned.

    Within the limits of an instance, ties stay exact.
    """
    built_in = heuristic_profits(
        instances.profits, instances.weights, instances.offsets, instances.capacities
    )
    columns, returned = [], {}
    for solver in solvers:
        if solver.function is None:
            columns.append(built_in[:, HEURISTICS.index(solver.name)])
            continue
        profits, packed = [], []
        for one in instances:
            profit, items = answer_to(solver, problem, one)
            profits.append(profit)
            packed.append(None if items is None else np.packbits(np.bincount(items)).tobytes())
        columns.append(np.array(profits, float))
        if solver.function is not solutions.optimum:
            returned[solver.name] = packed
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


def _bounds(instances: InstanceSet, known: Floats) -> Floats:
    """The `known` upper bounds, in real units. A short search supplies those that are NaN."""
    bounds = known.copy()
    for row in np.flatnonzero(np.isnan(bounds)).tolist():
        one = instances[row]
        bounds[row] = (
            solve(one.profits, one.weights, one.capacity, EFFORTS[:1]).upper_bound / 10**one.decimals
        )
    return bounds
