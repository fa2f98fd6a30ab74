"""`worst` under its defaults: what it reaches on ten seeds that played no part in tuning, and how soon."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from statistics import median
from typing import Any

import numba
import numpy as np

from benchmarks import known_limits, suspects
from benchmarks.diversity import SEED
from benchmarks.tools import quiet_run, run_command
from knapscape import Run
from knapscape.config.compose import configure
from knapscape.execution.executors import RayExecutor
from knapscape.problems import registry
from knapscape.problems.registry import BUILT_IN
from knapscape.search.study import Study


def _runs(ray: RayExecutor, solver: Any, seeds: int = 10, **keys: Any) -> Iterator[Run]:
    for seed in range(SEED, SEED + seeds):
        with quiet_run("worst", [solver], keys | {"seed": seed}, executor=ray) as run:
            yield run


def severities() -> dict[str, Any]:
    """The highest severity of each run, and that of as many random instances. Some get one seed only."""
    solvers = [(suspects.greedy_or_single, "knapsack")]
    solvers += [
        (name, problem)
        for problem in BUILT_IN
        for name in registry.built_in(problem).compiled_solvers
        if name not in LIMITS
    ]
    result = {}
    with closing(RayExecutor(cpus=2)) as ray:
        for solver, problem in solvers:
            seeds = 10 if solver in (suspects.greedy_or_single, "NN") else 1
            found = [run.summary for run in _runs(ray, solver, seeds, problem=problem)]
            result[found[0]["portfolio"][0]] = {
                "search": " ".join(f"{each['search_severity']:.4g}" for each in found),
                "random, at most": max(each["random"]["severity"] for each in found),
            }
    return result


def bugs() -> dict[str, Any]:
    """The items of each run's smallest counter-example, or 0 if it found none, and its conditions."""
    result = {}
    with closing(RayExecutor(cpus=2)) as ray:
        for solver in (*suspects.BUGS, suspects.correct, suspects.by_profit):
            items, shares = [], []
            for run in _runs(ray, solver):
                items.append(min((each["items"] for each in run.summary["examples"]), default=0))
                shares.append([f"{share:.3f}" for share in precisions(run, solver, 10_000)])
            result[solver.__name__] = {"items": str(items), "precisions": str(shares)}
    return result


def precisions(run: Run, solver: Callable[..., int], count: int) -> Iterator[float]:
    """For each condition, how often the solver is behind a plain table, on new instances that meet it."""
    if not (conditions := (run.summary["when"] or {}).get("conditions")):
        return
    problem = Study.of(configure("worst", ["portfolio=[MPW]"])).problem
    rng, features = np.random.default_rng(run.config["seed"]), list(run.summary["ranges"])
    cases = [problem.made("random", rng) for _ in range(count)]
    rows = [
        problem.keyed(case) | dict(zip(features, values, strict=True)) | {"items": len(case[0])}
        for case, values in zip(cases, problem.feature_table(cases, features), strict=True)
    ]
    for condition in conditions:
        limits = [(compile(name, "limit", "eval"), *ends) for name, *ends in condition["limits"]]
        met = [
            case
            for case, row in zip(cases, rows, strict=True)
            if all(
                (low is None or low <= eval(measure, row)) and (high is None or eval(measure, row) < high)
                for measure, low, high in limits
            )
        ]
        yield float(np.mean([solver(*case) < suspects.correct(*case) for case in met]))


def _bins(sizes: Any, capacity: int, packing: Any) -> int:
    """By plain sums, with none of our code."""
    loads = Counter[int]()
    for size, number in zip(sizes.tolist(), packing.tolist(), strict=True):
        loads[number] += size
    assert max(loads.values()) <= capacity
    return len(loads)


def _packing_figures(run: Run, limit: Callable[[int], int] | None) -> dict[str, Any]:
    """From the stored solutions: the optima at which the `limit` is missed, and the ratio that lasts."""
    most = Counter[int]()
    for row in run.table("instances").dropna(subset="better_solution").itertuples():
        used, fewest = (_bins(row.sizes, row.capacity, own) for own in (row.solution, row.better_solution))
        assert used / fewest == row.severity
        most[fewest] = max(most[fewest], used)
    largest = run.table("lasting").query("recipe != 'range'").groupby("recipe").tail(1)
    lasting = max(
        _bins(row.sizes, row.capacity, row.solution) / _bins(row.sizes, row.capacity, row.better_solution)
        for row in largest.itertuples()
        if len(row.sizes) >= 2000
    )
    missed = {"missed": [k for k in range(2, 21) if most[k] < limit(k)]} if limit else {}
    return missed | {"lasts": round(lasting, 4)}


def _shuffled_figures(run: Run) -> dict[str, Any]:
    """The expected ratio on the worst case, from 100,000 other orders."""
    example = run.summary["examples"][-1]
    row = example | example["instance"]
    sizes, capacity, seeds = np.array(row["sizes"]), int(row["capacity"]), range(2**31, 2**31 + 100_000)
    used = np.mean([max(known_limits.best_fit_shuffled(sizes, capacity, seed)) + 1 for seed in seeds])
    ratio = float(used) / _bins(sizes, capacity, np.array(row["better_solution"]))
    return {"reported": round(float(row["severity"]), 4), "measured again": round(ratio, 4)}


def _own_figures(run: Run, problem: Any, axis: str) -> dict[str, Any]:
    """The highest ratio of the stored solutions' scores, for each value of that `axis`."""
    ratios: dict[int, Fraction] = {}
    for row in run.table("instances").to_dict("records"):
        instance = {key: row[key] for key in problem.fields}
        own, best = (int(problem().score(instance, row[key])) for key in ("solution", "better_solution"))
        size = int(row.get(axis, best))
        ratios[size] = max(ratios.get(size, Fraction(0)), Fraction(own, best))
    return {size: str(ratios[size]) for size in range(2, 6) if size in ratios}


_PACKING = {"problem": "binpacking"}
LIMITS: dict[str, tuple[Any, dict[str, Any], Callable[[Run], dict[str, Any]]]] = {
    "FF": ("FF", _PACKING, lambda run: _packing_figures(run, lambda k: 17 * k // 10)),
    "BF": ("BF", _PACKING, lambda run: _packing_figures(run, lambda k: 17 * k // 10)),
    "FFD": ("FFD", _PACKING, lambda run: _packing_figures(run, lambda k: (11 * k + 6) // 9)),
    "NF": ("NF", _PACKING, lambda run: _packing_figures(run, lambda k: 2 * k - 1)),
    "Harmonic": ("Harmonic", _PACKING, lambda run: _packing_figures(run, None)),
    "harmonic_50": (known_limits.harmonic_50, _PACKING, lambda run: _packing_figures(run, None)),
    "MPW": ("MPW", {}, lambda run: {own["kind"]: own["trend"] for own in run.summary["lasting"]}),
    "shuffled": (known_limits.best_fit_shuffled, _PACKING, _shuffled_figures),
    "scheduling": (
        known_limits.longest_first,
        {"problem": known_limits.Scheduling},
        lambda run: _own_figures(run, known_limits.Scheduling, "machines"),
    ),
    "vectors": (
        known_limits.by_falling_sum,
        {"problem": known_limits.VectorPacking},
        lambda run: _own_figures(run, known_limits.VectorPacking, "optimum"),
    ),
}


def limits(name: str, seeds: int = 10) -> list[str]:
    """What default runs reach on one of the `LIMITS`, a line for each seed."""
    solver, keys, figures = LIMITS[name]
    with closing(RayExecutor(cpus=2)) as ray:
        return [
            f"{figures(run)} in {run.summary['seconds']:.0f} s, "
            f"at random {run.summary['random']['severity']:.4g}"
            for run in _runs(ray, solver, seeds, **keys)
        ]


def nodes() -> dict[str, Any]:
    """The families on which a branch and bound takes more nodes than on Pisinger's strongly correlated class.

    That class has weights up to 1,000, profits 100 higher, and capacities from 1/101 to 100/101 of the total
    weight. The solver is compiled, which changes no count.
    """
    solver, weights = numba.njit(suspects.nodes), np.random.default_rng(0).integers(1, 1001, (1000, 30))
    usual = median(
        solver(each + 100, each, each.sum() * (row % 100 + 1) // 101) for row, each in enumerate(weights)
    )
    families, most = [], []
    with closing(RayExecutor(cpus=2)) as ray:
        for run in _runs(ray, solver, against="none", knapsack={"items": 30}):
            table = run.table("instances")
            families.append(table["family"][table["severity"] > usual].nunique())
            most.append((run.summary["search_severity"], run.summary["random"]["severity"]))
    return {
        "median of the class": usual,
        "families": str(families),
        "most nodes, and at random": str(np.median(most, axis=0)),
    }


def seconds() -> dict[str, float]:
    """Whole commands, through Ray and MLflow."""
    commands = {
        "greedy_or_single": ["benchmarks.suspects.greedy_or_single"],
        "FF": ["FF", "problem=binpacking"],
        "NN": ["NN", "problem=tsp"],
        "nodes": ["benchmarks.suspects.nodes", "against=none", "knapsack.items=30"],
    }
    folder = f"plugin_dir={Path(__file__).parents[1]}"
    return {
        name: run_command("worst", *words, *[folder] * ("." in words[0])).seconds
        for name, words in commands.items()
    }
