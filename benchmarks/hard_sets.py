"""Hard sets from `worst`: beside Pisinger's classes and OR-Tools, and in a band of seconds."""

import time
from contextlib import closing
from statistics import median
from typing import Any

import numpy as np

from benchmarks import suspects
from benchmarks.near import SEED
from benchmarks.tools import quiet_run, seconds_of
from knapscape.execution.executors import RayExecutor
from knapscape.problems.knapsack.kinds import CLASSES, Kind
from knapscape.problems.knapsack.optimum.solver import solve, work_of

_ITEMS, _TOP, _FAMILIES = 60, 10**5, 20
_PEER_SECONDS = 5
_BAND = (0.02, 0.04)


def _classical(name: str) -> list[tuple]:
    """Pisinger's series at the full range. Instance h has a capacity of h / 101 of its weight."""
    rng, instances = np.random.default_rng(SEED), []
    for step in range(1, 101):
        profits, weights = Kind(name, 1, _TOP).items(_ITEMS, rng)
        instances.append((profits, weights, int(step * weights.sum() // 101)))
    return instances


def _by_or_tools(instances: list[tuple]) -> dict[str, str]:
    """Its default knapsack solver, which is a branch and bound, and CP-SAT on one core."""
    from ortools.algorithms.python import knapsack_solver
    from ortools.sat.python import cp_model

    def branch_and_bound(profits: list[int], weights: list[int], capacity: int) -> tuple[int, bool]:
        kind = knapsack_solver.SolverType.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER
        solver = knapsack_solver.KnapsackSolver(kind, "")
        solver.init(profits, [weights], [capacity])
        solver.set_time_limit(_PEER_SECONDS)
        return solver.solve(), solver.is_solution_optimal()

    def cp_sat(profits: list[int], weights: list[int], capacity: int) -> tuple[int, bool]:
        model, solver = cp_model.CpModel(), cp_model.CpSolver()
        packed = [model.new_bool_var("") for _ in profits]
        model.add(cp_model.LinearExpr.weighted_sum(packed, weights) <= capacity)
        model.maximize(cp_model.LinearExpr.weighted_sum(packed, profits))
        solver.parameters.max_time_in_seconds, solver.parameters.num_workers = _PEER_SECONDS, 1
        is_proved = solver.solve(model) == cp_model.OPTIMAL
        return round(solver.objective_value), is_proved

    result = {}
    for peer in (branch_and_bound, cp_sat):
        seconds, proved = [], 0
        for profits, weights, capacity in instances:
            began = time.perf_counter()
            profit, is_proved = peer(profits.tolist(), weights.tolist(), capacity)
            seconds.append(time.perf_counter() - began)
            proved += is_proved
            best = solve(profits, weights, capacity)
            assert profit <= best.bound and (profit >= best.score or not is_proved)
        result[peer.__name__] = f"{proved} of {len(instances)} proved, median {median(seconds):.2g} s"
    return result


def work() -> dict[str, Any]:
    """A default run on the work of `optimum`. Its twenty hardest families, and the hardest of each class."""
    hardest = {name: max(_classical(name), key=lambda own: work_of(*own)) for name in CLASSES}
    works = {name: work_of(*instance) for name, instance in hardest.items()}
    keys = {
        "against": "none",
        "seed": SEED,
        "knapsack": {"items": _ITEMS, "min_items": _ITEMS, "max_value": _TOP},
    }
    with closing(RayExecutor(cpus=2)) as ray, quiet_run("worst", ["optimum"], keys, executor=ray) as run:
        table, seconds = run.table("instances"), run.summary["seconds"]
    best = table.sort_values("severity", ascending=False).drop_duplicates("family")
    ratios = best["severity"].to_numpy() / max(works.values())
    found = [(row.profits, row.weights, int(row.capacity)) for row in best[:_FAMILIES].itertuples()]
    return {
        "seconds": seconds,
        "hardest class": f"{max(works, key=works.__getitem__)}, {max(works.values()):,}",
        "families above it": int((ratios > 1).sum()),
        "the hardest family over it": float(ratios[0]),
        "the twentieth": float(ratios[_FAMILIES - 1]),
        "median seconds of optimum on the twenty": median(seconds_of(solve, *own) for own in found),
        "OR-Tools on the twenty": _by_or_tools(found),
        "OR-Tools on the hardest of each class": _by_or_tools(list(hardest.values())),
    }


def band() -> dict[str, Any]:
    """A branch and bound in plain Python. Each find is timed again here, by the wall clock."""
    keys = {"measure": "seconds", "band": list(_BAND), "seed": SEED + 1, "knapsack": {"items": 30}}
    with (
        closing(RayExecutor(cpus=2)) as ray,
        quiet_run("worst", [suspects.branch_and_bound], keys, executor=ray) as run,
    ):
        table, summary = run.table("instances"), run.summary
    again = [
        seconds_of(suspects.branch_and_bound, row.profits, row.weights, row.capacity)
        for row in table.itertuples()
    ]
    return {
        "seconds": summary["seconds"],
        "instances": len(table),
        "families": summary["families"],
        "share in the band again": float(np.mean([_BAND[0] <= own <= _BAND[1] for own in again])),
        "random instances in the band": f"{summary['random']['harmful']} of {summary['random']['tried']}",
    }
