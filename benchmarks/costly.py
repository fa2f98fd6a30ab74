"""Costly solvers on many workers, and the CPU time of the processes that hand out the work.

Ray stays up between the runs of a part, and a short run warms it, which leaves start-up out.
"""

import functools
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil

from benchmarks.packers import weibull
from benchmarks.tools import SERIAL
from knapscape.commands.common.session import Session
from knapscape.commands.generate import call_queue, results
from knapscape.config.compose import configure
from knapscape.execution.executors import Executor, RayExecutor
from knapscape.execution.signals import Signals
from knapscape.folders.record import Record

_SLEEP, _IDLE_SECONDS, _FASTER = 0.25, 6, 32
_OF_SEARCHES = ("method=improved", "search.repeats=1")
_ROLES = {
    "execution.relay": "relay",
    "raylet/raylet": "raylet",
    "gcs_server": "Ray's head",
    "KnapscapeCoordinator": "coordinator",
}


def sleeping(profits: Any, weights: Any, capacity: int, seconds: float = _SLEEP) -> int:
    time.sleep(seconds)
    return int(profits[weights.cumsum() <= capacity].sum()) + capacity % 3 - 1


one_second = functools.partial(sleeping, seconds=1)
sped_up = functools.partial(sleeping, seconds=1 / _FASTER)


def counting(profits: Any, weights: Any, capacity: int) -> int:
    return int(profits[weights.cumsum() <= capacity].sum()) + sum(range(2_000_000)) % 3


def _cpu_seconds() -> Counter[tuple[str, int]]:
    """By role and process."""
    seconds = Counter({("driver", 0): time.process_time()})
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            title = " ".join(process.cmdline()[:4])
            if role := next((role for mark, role in _ROLES.items() if mark in title), None):
                seconds[role, process.pid] = sum(process.cpu_times()[:2])
    return seconds


def _run(
    executor: Executor, command: str, *words: str, **values: Any
) -> tuple[dict[str, Any], Counter[tuple[str, int]]]:
    """A run's summary, and the CPU seconds that each coordinating process spent on it."""
    config = configure(
        command, [*(_OF_SEARCHES if command in ("generate", "evolve") else ()), *words, *SERIAL], **values
    )
    before = _cpu_seconds()
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, closing(Record(Path(folder))) as record:
        summary = Session(config, record, executor, Signals()).stage("run", config).summary
    return summary | {"wall": time.monotonic() - began}, _cpu_seconds() - before


def _idle_rates() -> dict[tuple[str, int], float]:
    """The share of a core that each process takes while there is nothing to do."""
    before = _cpu_seconds()
    time.sleep(_IDLE_SECONDS)
    return {key: seconds / _IDLE_SECONDS for key, seconds in (_cpu_seconds() - before).items()}


def _milliseconds(short: Any, long: Any, idle: dict[tuple[str, int], float], count: int) -> dict[str, float]:
    """For the busiest process of each role, what each of the `long` run's `count` further steps costs.

    What a process takes when `idle` is left out, as it does not grow with the work.
    """
    wall = long[0]["wall"] - short[0]["wall"]
    busiest: dict[str, float] = {}
    for key, seconds in (long[1] - short[1]).items():
        busiest[key[0]] = max(busiest.get(key[0], 0), 1e3 * (seconds - wall * idle.get(key, 0)) / count)
    return busiest


def busy_workers() -> dict[str, Any]:
    """The share of the workers' time that one pass spends in a sleeping solver.

    A run ends by solving some wins again, in one task for each solver, which further workers cannot shorten.
    """
    result: dict[str, Any] = {}
    words = ("portfolio=[Def,benchmarks.costly.sleeping]", "search.population=64")
    reexamined, closings = results.reexamined, []

    def timed(*arguments: Any) -> Any:
        began = time.monotonic()
        setup = reexamined(*arguments)
        closings.append(time.monotonic() - began)
        return setup

    for workers in (16, 32):
        with closing(RayExecutor(cpus=workers)) as ray, patch.object(results, "reexamined", timed):
            runs = [_run(ray, "generate", *words, f"search.generations={workers // 2}") for _ in range(2)]
        ideal = 2 * 64 * (workers // 2 + 1) * _SLEEP / workers
        cold, warm = (run["timing"]["work_seconds"] for run, _ in runs)
        result[f"{workers} workers"] = {
            "busy": ideal / warm,
            "with the workers' start": ideal / cold,
            "during the search": ideal / (warm - closings[-1]),
            "solving wins again, as so many calls": closings[-1] / _SLEEP,
        }
    return result


def cost_of_a_call() -> dict[str, Any]:
    """What the coordinators spend on a call of a one-second solver.

    On 32 workers such calls come so seldom that each finds the coordinators asleep and their caches cold. So
    time is also sped up 32 times, for the solver and for the size of tasks alike, which would bring as many
    calls a second as 1,024 cores if this machine could keep up. Where little work waits, a task is one call.
    """
    cases = {
        "in real time": ("one_second", call_queue._TASK_SECONDS, (16, 272), 1),
        "sped up": ("sped_up", [each / _FASTER for each in call_queue._TASK_SECONDS], (256, 1000), 3),
        "sped up, one call a task": ("sped_up", (0, 0), (256, 1000), 3),
    }
    result = {}
    with closing(RayExecutor(cpus=32)) as ray:
        _run(
            ray,
            "generate",
            "portfolio=[Def,benchmarks.costly.sleeping]",
            "search.generations=15",
            "search.population=32",
        )
        idle = _idle_rates()
        for case, (solver, task_seconds, sizes, generations) in cases.items():
            words = (f"portfolio=[Def,benchmarks.costly.{solver}]", f"search.generations={generations}")
            with patch.object(call_queue, "_TASK_SECONDS", task_seconds):
                short, long = (_run(ray, "generate", *words, f"search.population={size}") for size in sizes)
            calls = 2 * (generations + 1) * (sizes[1] - sizes[0])
            result[case] = {
                "calls a second": calls / (long[0]["wall"] - short[0]["wall"]),
                "calls a task": calls / (long[0]["timing"]["tasks"] - short[0]["timing"]["tasks"]),
                "ms a call": _milliseconds(short, long, idle, calls),
            }
    return result


def two_workers(rounds: int) -> dict[str, Any]:
    """How many times as fast one pass of a Python solver that only computes is on two workers as on one."""
    words = ("portfolio=[Def,benchmarks.costly.counting]", "search.generations=8")
    with closing(RayExecutor(cpus=1)) as one, closing(RayExecutor(cpus=2)) as two:
        seconds = [
            [_run(ray, "generate", *words)[0]["timing"]["work_seconds"] for ray in (one, two)]
            for _ in range(rounds + 1)
        ]
    ratios = [slow / fast for slow, fast in seconds[1:]]
    return {"speedup": median(ratios), "by round": [round(ratio, 2) for ratio in ratios]}


def coordinators() -> dict[str, Any]:
    """`evolve preset=paper`: what one candidate costs in its kernels, and in each coordinator."""
    words = ("preset=paper", "meta.finalists=0", "meta.finalist_passes=1", "search.store=false")
    with closing(RayExecutor(cpus=2)) as ray:
        _, short, long = (_run(ray, "evolve", *words, f"meta.generations={each}") for each in (1, 1, 16))
        idle = _idle_rates()
    candidates = long[0]["timing"]["tasks"] - short[0]["timing"]["tasks"]
    kernels = 1e3 * (long[0]["kernel_seconds"] - short[0]["kernel_seconds"]) / candidates
    costs = _milliseconds(short, long, idle, candidates)
    return {
        "kernels": kernels,
        "ms a candidate": costs,
        "cores": {role: kernels / ms for role, ms in costs.items() if ms},
    }


class _LargeCluster(RayExecutor):
    """So many `workers`, which are given the tasks that a cluster of so many `cores` would get."""

    def __init__(self, workers: int, cores: int) -> None:
        super().__init__(cpus=workers)
        self._cores = cores

    cpus = property(lambda self: self._cores)
    window = property(lambda self: 4 * self._cores)


def tenth(sizes: Any, capacity: int) -> Any:
    time.sleep(0.1)
    return np.arange(len(sizes))


def other_tenth(sizes: Any, capacity: int) -> Any:
    return tenth(sizes, capacity)[::-1]


def _supported(short: Any, long: Any, idle: dict[tuple[str, int], float], count: int) -> dict[str, Any]:
    """For each of the `long` run's `count` further steps, from reading the instances to the last table."""
    tasks, seconds = (long[0]["timing"][key] - short[0]["timing"][key] for key in ("tasks", "task_seconds"))
    costs = _milliseconds(short, long, idle, count)
    cores = {role: 1e3 * seconds / count / costs[role] for role in ("driver", "relay")}
    return {"in a task": count / tasks, "ms of work": 1e3 * seconds / count, "ms": costs, "cores": cores}


def large_sweep() -> dict[str, Any]:
    """An instance of the paper's sweep, in the tasks of 500 cores."""
    with closing(_LargeCluster(2, 500)) as ray:
        _, short = (_run(ray, "sweep", "benchmark.seeds=1", "benchmark.correlations=[0]") for _ in range(2))
        return _supported(short, _run(ray, "sweep"), _idle_rates(), 1080 - 12)


def large_comparison() -> dict[str, Any]:
    """A call of a solver of 100 ms, in the tasks of 1,000 cores. Two such solvers get 10,000 instances."""
    words = ("problem=binpacking", "portfolio=[benchmarks.costly.tenth,benchmarks.costly.other_tenth]")
    instances = weibull(10_000, 120, np.random.default_rng(0))
    with closing(_LargeCluster(32, 1000)) as ray:
        _, short, long = (
            _run(ray, "compare", *words, instances=instances[:count]) for count in (500, 200, None)
        )
        return _supported(short, long, _idle_rates(), 2 * (len(instances) - 200))
