"""`worst` under its defaults: what it reaches on ten seeds that played no part in tuning, and how soon."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

import numba
import numpy as np

from benchmarks import suspects
from benchmarks.diversity import SEED
from benchmarks.tools import quiet_run, run_command
from knapscape import Run
from knapscape.execution.executors import RayExecutor
from knapscape.problems import registry
from knapscape.problems.registry import BUILT_IN

_WITH_TARGETS = ("FF", "BF", "FFD", "NN")


def _runs(ray: RayExecutor, solver: Any, seeds: int = 10, **keys: Any) -> Iterator[Run]:
    for seed in range(SEED, SEED + seeds):
        with quiet_run("worst", [solver], keys | {"seed": seed}, executor=ray) as run:
            yield run


def severities() -> dict[str, Any]:
    """The highest severity of each run, and that of as many random instances. Some get one seed only."""
    solvers = [(suspects.greedy_or_single, "knapsack")]
    solvers += [
        (name, problem) for problem in BUILT_IN for name in registry.built_in(problem).compiled_solvers
    ]
    result = {}
    with closing(RayExecutor(cpus=2)) as ray:
        for solver, problem in solvers:
            seeds = 10 if solver in (suspects.greedy_or_single, *_WITH_TARGETS) else 1
            found, with_six_bins = [], []
            for run in _runs(ray, solver, seeds, problem=problem):
                found.append(run.summary)
                if solver == "FFD":
                    with_six_bins.append(
                        run.table("instances").query("score_optimum == 6")["score_FFD"].max()
                    )
            result[found[0]["portfolio"][0]] = {
                "search": " ".join(f"{each['search_severity']:.4g}" for each in found),
                "random, at most": max(each["random"]["severity"] for each in found),
            } | (
                {"most bins where six suffice": " ".join(map("{:g}".format, with_six_bins))}
                if with_six_bins
                else {}
            )
    return result


def bugs() -> dict[str, Any]:
    """The items of each run's smallest counter-example, or 0 if it found none."""
    with closing(RayExecutor(cpus=2)) as ray:
        return {
            solver.__name__: " ".join(
                str(min((each["items"] for each in run.summary["examples"]), default=0))
                for run in _runs(ray, solver)
            )
            for solver in (*suspects.BUGS, suspects.correct)
        }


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
