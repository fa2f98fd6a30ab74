"""The four methods and random sampling, on measures that they steer by and on ones that they cannot see."""

import tempfile
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import held_out
from benchmarks.peers.partition import Partition, differencing, greedy
from benchmarks.search import METHODS, Searches
from benchmarks.tools import SERIAL, run_command
from knapscape import generate
from knapscape.analysis import statistics
from knapscape.analysis.coverage import Grid
from knapscape.analysis.families import founders_of
from knapscape.commands.generate.instance_table import instance_table
from knapscape.kernels.rng import Random
from knapscape.problems.knapsack.features import features_of
from knapscape.problems.knapsack.settings import HEURISTICS, STANDARD_FEATURES

SEED, PASSES = 2000, 20  # all tuning was done on other seeds
ROWS = {
    **{method: [f"method={method}"] for method in METHODS},
    "spread on the paper's features": ["method=spread", f"features=[{','.join(STANDARD_FEATURES)}]"],
}
_CORRELATION = Grid(np.array([(-1.0, 1.0)]), 20)
HELD_OUT = {bins: Grid(np.array(list(held_out.RANGES.values()), float), bins) for bins in (10, 20)}


def measures(instances: pd.DataFrame, paper_grid: Grid) -> dict[str, float]:
    """The figures of one pass, from its rows of instances.parquet."""
    profits, weights = (np.stack(instances[name]).astype(np.int64) for name in ("profits", "weights"))
    capacities, targets = instances["capacity"].to_numpy(), instances["target"].to_numpy(str)
    arrays = profits.ravel(), weights.ravel(), np.arange(len(profits) + 1) * profits.shape[1], capacities
    correlations = features_of(*arrays, ["correlation"])
    figures: dict[str, float] = {}
    for solver in HEURISTICS:
        figures[f"wins {solver}"] = (own := targets == solver).sum()
        figures[f"families {solver}"] = instances["family"][own].nunique()
        figures[f"correlation bins {solver}"] = _CORRELATION.filled(correlations[own]).sum()
    unseen = held_out.held_out(profits, weights, capacities)
    figures |= {f"held-out cells, {bins} bins": grid.pairs(unseen).sum() for bins, grid in HELD_OUT.items()}
    figures["median margin"] = instances["gap"].median()
    return figures | paper_grid.measure(features_of(*arrays), targets).counts()


def _generated(words: list[str]) -> Iterator[pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        run = generate(*words, *SERIAL, f"seed={SEED}", f"search.repeats={PASSES}", f"out={folder}")
        for repeat in range(PASSES):
            yield pd.read_parquet(run.path / "instances.parquet", filters=[("repeat", "==", repeat)])


def _sampled() -> Iterator[pd.DataFrame]:
    """The wins among as many random instances as a pass evaluates."""
    setup, random = Searches("method=improved").setup, Random(SEED)
    problem, evaluator = setup.study.problem, setup.study.evaluator
    for _ in range(PASSES):
        genomes = problem.space.sample(len(HEURISTICS) * setup.config.search.evaluations, random)
        values = evaluator.evaluate(genomes, np.empty((len(genomes), 0)))
        winners, rows = np.nonzero([evaluator.gaps(values, target) >= 1 for target in range(len(HEURISTICS))])
        packed, wins = problem.space.pack(genomes[rows]), np.bincount(winners, minlength=len(HEURISTICS))
        family = founders_of(problem.space.columns(packed).values(), winners)
        result = packed | {"values": values[rows], "wins": wins, "family": family}
        yield instance_table(setup.study, 0, result).to_pandas()


def with_intervals(table: pd.DataFrame) -> dict[str, str]:
    """Each column's mean with its 95% interval, and its least value."""
    return {
        name: f"{statistics.mean(values, 2, -np.inf, np.inf)}, least {values.min():g}"
        for name, values in table.items()
    }


def compare() -> dict[str, Any]:
    """For each way of finding instances, each measure's mean over the passes."""
    grid = Searches("method=improved").setup.grid
    sources = {name: _generated(words) for name, words in ROWS.items()} | {"random sampling": _sampled()}
    tables = {name: pd.DataFrame(measures(each, grid) for each in passes) for name, passes in sources.items()}
    tables["spread over improved"] = (tables["spread"] / tables["improved"]).filter(like="held-out")
    return {name: with_intervals(table) for name, table in tables.items()}


def on_own_problem() -> dict[str, Any]:
    """The methods on number partitioning, written as a user would, with `random` and `mutate` alone."""
    result = {}
    for method in METHODS:
        with tempfile.TemporaryDirectory() as folder:
            keys = {
                "problem": Partition,
                "portfolio": [greedy, differencing],
                "search": {"repeats": PASSES // 2},
            }
            passes = generate(*SERIAL, **keys, method=method, seed=SEED, out=folder).table("passes")
        result[method] = with_intervals(passes[["families", "pair_cells", "random_pair_cells"]])
    return result


def growth(rounds: int) -> dict[str, Any]:
    """How many times the time and the memory `generate method=spread` takes, at ten times the size.

    The time is that of the tasks: searches, families and random instances. The memory is the peak of the
    whole command, above that of a run which searches next to nothing.
    """

    def usage(*words: str) -> np.ndarray:
        runs = [run_command("generate", "method=spread", *SERIAL, *words, watch=True) for _ in range(rounds)]
        figures = [(run.summary["timing"]["task_seconds"], run.seconds, run.driver_mb) for run in runs]
        return np.array([median(column) for column in zip(*figures, strict=True)])

    least, base = usage("search.repeats=2", "search.generations=1"), usage("search.repeats=2")
    larger = {
        "evaluations": ("search.repeats=2", "search.generations=10000"),
        "passes": ("search.repeats=20",),
    }
    result = {}
    for name, words in larger.items():
        tasks, whole, memory = usage(*words)
        result[name] = {
            "task time": float(tasks / base[0]),
            "whole command": float(whole / base[1]),
            "memory": float((memory - least[2]) / (base[2] - least[2])),
            "peak MB": [float(base[2]), float(memory)],
        }
    return result
