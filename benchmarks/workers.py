"""Two Ray workers against ray=serial on one core, and against the most that this machine's cores give."""

from concurrent.futures import ThreadPoolExecutor
from statistics import fmean, median
from typing import Any, NamedTuple

from benchmarks.tools import SERIAL, knapscape

_EVOLVE = ("evolve", "meta.finalists=0", "meta.finalist_passes=2", "search.repeats=1", "search.store=false")
_SWEEP = ("sweep", "benchmark.seeds=1")
JOBS = {
    "evolve": ((*_EVOLVE, "meta.generations=1"), (*_EVOLVE, "meta.generations=41")),
    "sweep": ((*_SWEEP, "benchmark.correlations=[0]", "benchmark.capacity_ratios=[0.1,0.5]"), _SWEEP),
}
"""A tiny run and a long one. Their difference leaves out the workers' loading of the kernels."""


class _Cost(NamedTuple):
    """Milliseconds per task."""

    wall: float
    driver: float


def _timing(words: tuple[str, ...], core: int | None) -> dict[str, Any]:
    """Of a serial run on that core, or of one on two workers."""
    where = ("ray.cpus=2", "tracking=none") if core is None else SERIAL
    return knapscape(*words, *where, core=core).summary["timing"]


def _cost(long: dict[str, Any], tiny: dict[str, Any]) -> _Cost:
    tasks = long["tasks"] - tiny["tasks"]
    return _Cost(*(1e3 * (long[key] - tiny[key]) / tasks for key in ("work_seconds", "driver_cpu_seconds")))


def _compare(tiny: tuple[str, ...], long: tuple[str, ...], rounds: int) -> dict[str, Any]:
    tiny_serial, tiny_parallel = _timing(tiny, 0), _timing(tiny, None)
    figures = []
    for _ in range(rounds):
        serial, parallel = _cost(_timing(long, 0), tiny_serial), _cost(_timing(long, None), tiny_parallel)
        with ThreadPoolExecutor(2) as pool:
            pair = [_cost(timing, tiny_serial) for timing in pool.map(_timing, (long, long), (0, 1))]
        figures.append(
            {
                "speedup": serial.wall / parallel.wall,
                # These share no work, so what they lack of 2 is the machine's loss.
                "speedup_of_two_serial_runs": 2 * serial.wall / fmean(cost.wall for cost in pair),
                "task_ms": serial.wall,
                "driver_ms_per_task": parallel.driver,
                "serial_driver_ms_per_task": serial.driver,
            }
        )
    medians = {key: median(each[key] for each in figures) for key in figures[0]}
    speedups = ("speedup", "speedup_of_two_serial_runs")
    return medians | {f"{key}_by_round": [round(each[key], 2) for each in figures] for key in speedups}


def measure(rounds: int) -> dict[str, Any]:
    """Throughput ratios with start-up aside, and the driver's own cost."""
    return {name: _compare(tiny, long, rounds) for name, (tiny, long) in JOBS.items()}
