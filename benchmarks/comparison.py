"""`compare`, `Bench` and `score`: the time that they add, how they grow, and their false alarms."""

import functools
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import psutil

import knapscape
from benchmarks.idle_solvers import SLEEP, one_each
from benchmarks.packers import best_fit_rule, weibull
from benchmarks.tools import SERIAL, run_command, seconds_of
from knapscape.commands.common.session import Session
from knapscape.config.compose import configure
from knapscape.config.keywords import from_keywords
from knapscape.execution.executors import Executor, RayExecutor, SerialExecutor
from knapscape.execution.signals import Signals
from knapscape.folders.record import Record

_RULE = "def priority(item, bins):\n    return item - bins\n"
_FAILING = [
    "def priority(item, bins):\n    raise ValueError\n",
    "import subprocess\ndef priority(item, bins):\n    subprocess.run(['sleep', '60'])\n",
    "import os\ndef priority(item, bins):\n    os._exit(1)\n",
]


def patient(item: int, bins: np.ndarray) -> np.ndarray:
    """With several passes over the bins, as published rules have."""
    left = bins - item
    return -left - 1000 * ((left > 2) & (left < 20)) + np.sqrt(left) / (1 + bins)


def _weibull(count: int, items: int, seed: int = 0) -> list[dict[str, Any]]:
    return weibull(count, items, np.random.default_rng(seed))


def _plain_loop(priority: Any, instances: list[dict[str, Any]]) -> list[int]:
    """The evaluator that a user would write in NumPy."""
    counts = []
    for instance in instances:
        room = np.full(len(instance["sizes"]), instance["capacity"])
        for item in instance["sizes"].tolist():
            (fitting,) = (room >= item).nonzero()
            room[fitting[np.argmax(priority(item, room[fitting]))]] -= item
        counts.append(int((room < instance["capacity"]).sum()))
    return counts


def _added_milliseconds(ours: Any, plain: Any, count: int) -> float:
    """In an unbroken row of calls, so that no work is hidden between them."""
    ours()
    seconds = [seconds_of(lambda call=call: [call() for _ in range(count)]) for call in (ours, plain)]
    return 1e3 * (seconds[0] - seconds[1]) / count


def _footprint() -> dict[str, float]:
    """Of this process and all that it has started. A guard's processes are copies of it."""
    time.sleep(0.3)
    own = psutil.Process()
    family = [
        process
        for process in psutil.process_iter(["cmdline", "status"])
        if process.info["cmdline"] in (own.cmdline(), ["sleep", "60"]) and process.info["status"] != "zombie"
    ]
    memory = sum(process.memory_full_info().pss for process in family)
    return {"processes": len(family), "open files": own.num_fds(), "MB": memory / 1e6}


def evaluator(rounds: int) -> dict[str, Any]:
    """`Bench` and `score` beside plain calls."""
    result: dict[str, Any] = {}
    small, large = _weibull(5, 20), _weibull(5, 5000)
    with knapscape.Bench(small, problem="binpacking", timeout=0.1) as bench:
        for name, candidate in (("function", best_fit_rule), ("source text", _RULE)):
            calls = (lambda own=candidate: bench.evaluate(own)), lambda: _plain_loop(best_fit_rule, small)
            result[f"ms added to a {name}"] = median(_added_milliseconds(*calls, 50) for _ in range(rounds))
    with knapscape.Bench(small, problem="binpacking", timeout=0.1) as bench:
        for number in range(1, 1001):
            fails = number % 10 == 5
            assert bool(bench.evaluate(_FAILING[number % 3] if fails else _RULE).failure) == fails
            if number in (10, 1000):
                result[f"after {number} candidates"] = _footprint()
    with knapscape.Bench(large, problem="binpacking") as bench:
        for rule in (best_fit_rule, patient):
            assert bench.evaluate(rule).scores.tolist() == _plain_loop(rule, large)
            result[f"{rule.__name__} on 5 x 5,000 items, over the plain loop"] = median(
                seconds_of(bench.evaluate, rule) / seconds_of(_plain_loop, rule, large)
                for _ in range(2 * rounds)
            )
        result["mean gaps there"] = {name: bench.evaluate(name).mean_gap for name in ("BF", "SS", "Harmonic")}
    calls = (lambda: knapscape.score(one_each, small[0], problem="binpacking")), lambda: one_each(**small[0])
    result["ms added by score"] = median(_added_milliseconds(*calls, 50) for _ in range(rounds))
    result["ms for a bare fork of this process"] = 1e3 * median(seconds_of(_fork) for _ in range(50))
    return result


def _fork() -> None:
    if not (child := os.fork()):
        os._exit(0)
    os.waitpid(child, 0)


def _summary(executor: Executor, instances: list[dict[str, Any]], **keys: Any) -> dict[str, Any]:
    words, objects = from_keywords({"problem": "binpacking", **keys})
    config = configure("compare", [*words, *SERIAL], objects=objects, instances=instances)
    with tempfile.TemporaryDirectory() as folder, closing(Record(Path(folder))) as record:
        return Session(config, record, executor, Signals()).stage("run", config).summary


def busy_workers() -> dict[str, float]:
    """The share of 32 workers' time in the calls that count. The first run also starts the workers."""
    portfolio = {"one": "benchmarks.idle_solvers.sleeping", "other": "benchmarks.idle_solvers.sleeping"}
    result = {}
    with closing(RayExecutor(cpus=32)) as ray:
        for name, count in (("while they start", 640), ("12,800 calls", 6400)):
            summary = _summary(ray, _weibull(count, 50), portfolio=portfolio)
            result[name] = summary["calls"] * SLEEP / 32 / summary["timing"]["work_seconds"]
    return result


def growth() -> dict[str, Any]:
    """Whole commands with two built-in solvers and one of a user's, with start-up subtracted."""
    usages = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (20, 10_000, 100_000):
            pd.DataFrame(_weibull(count, 50)).to_parquet(file := Path(folder, f"{count}.parquet"))
            portfolio = "portfolio=[FF,BF,benchmarks.idle_solvers.one_each]"
            words = str(file), "problem=binpacking", portfolio, f"plugin_dir={Path(__file__).parents[1]}"
            usages.append(run_command("compare", *words, *SERIAL, watch=True))
    result = {}
    for name in ("seconds", "driver_mb"):
        start, few, many = (getattr(usage, name) for usage in usages)
        result[name] = {"20": start, "10,000": few, "100,000": many, "ratio": (many - start) / (few - start)}
    return result


def _noisy_fit(sizes: np.ndarray, capacity: int, seed: int, own: int) -> np.ndarray:
    """Next fit on a random order."""
    bins, number, room = np.empty(len(sizes), int), 0, capacity
    for item in np.random.default_rng([seed, own]).permutation(len(sizes)).tolist():
        if sizes[item] > room:
            number, room = number + 1, capacity
        bins[item], room = number, room - sizes[item]
    return bins


def _names_a_winner(seed: int) -> bool:
    """In turns: two solvers with one run on 20 instances, and three with three runs on 80."""
    solvers, instances, runs = ((2, 20, 1), (3, 80, 3))[seed % 2]
    portfolio = {f"copy{own}": functools.partial(_noisy_fit, own=own) for own in range(solvers)}
    keys = {"portfolio": portfolio, "compare": {"runs": runs}, "seed": seed}
    with closing(SerialExecutor()) as executor:
        return bool(_summary(executor, _weibull(instances, 40, seed), **keys)["ahead"])


def false_alarms() -> str:
    """Comparisons of solvers that differ only in their random numbers, and how many name any winner."""
    with ProcessPoolExecutor(2) as processes:
        return f"{sum(processes.map(_names_a_winner, range(1000, 1200)))} of 200"
