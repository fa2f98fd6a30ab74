"""Two Ray workers against ray=serial on one core, and against the most that this machine's cores give.

Each run is a real one but for its report and MLflow. Ray and the kernels stay loaded between them, which
leaves start-up out, and makes runs short enough that the machine's speed drifts little within a round.
"""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.tools import SERIAL, on_cores
from knapscape.commands.common.session import Session
from knapscape.config.compose import configure
from knapscape.execution.executors import Executor, RayExecutor, SerialExecutor
from knapscape.execution.signals import Signals
from knapscape.folders.record import Record

JOBS = {
    "evolve": (
        "meta.generations=8",
        "meta.finalists=0",
        "meta.finalist_passes=2",
        "search.repeats=1",
        "search.store=false",
    ),
    "sweep": ("benchmark.seeds=1", "benchmark.correlations=[-0.9,-0.4,0,0.4,0.9]"),
}


def _timing(command: str, executor: Executor | None = None) -> dict[str, Any]:
    config = configure(command, [*JOBS[command], *SERIAL])
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Record(Path(folder))) as record,
        closing(SerialExecutor()) as serial,
    ):
        return Session(config, record, executor or serial, Signals()).stage("run", config).summary["timing"]


def _side_by_side(command: str, cores: list[ProcessPoolExecutor]) -> list[dict[str, Any]]:
    return [future.result() for future in [core.submit(_timing, command) for core in cores]]


def _round(command: str, ray: Executor, cores: list[ProcessPoolExecutor]) -> dict[str, float]:
    """Shared cores can differ in speed by a third, so each of the two has its turn at the serial run."""
    turns = [(core.submit(_timing, command).result(), _timing(command, ray)) for core in cores]
    serial, parallel = zip(*turns, strict=True)
    # The last two share no work, so what they lack of a speed-up of 2 is the machine's loss.
    runs = {"serial": serial, "ray": parallel, "pair": _side_by_side(command, cores)}
    return {
        # Runs a second, not tasks: more workers cut the same work into more tasks.
        **{name: fmean(1 / run["work_seconds"] for run in each) for name, each in runs.items()},
        "task_ms": fmean(1e3 * run["task_seconds"] / run["tasks"] for run in serial),
        "driver_ms_per_task": fmean(1e3 * run["driver_cpu_seconds"] / run["tasks"] for run in parallel),
    }


def measure(rounds: int) -> dict[str, Any]:
    """The ratios of the mean throughputs over `rounds`, and the driver's own cost."""
    result = {}
    with ExitStack() as stack:
        first, second = stack.enter_context(on_cores(2))  # Ray's own processes get no third core
        ray = stack.enter_context(closing(RayExecutor(cpus=2)))
        spawn = multiprocessing.get_context("spawn")
        cores = [
            stack.enter_context(ProcessPoolExecutor(1, spawn, os.sched_setaffinity, (0, [core])))
            for core in (first, second)
        ]
        for command in JOBS:
            _timing(command, ray)  # These two load the kernels.
            _side_by_side(command, cores)
            figures = [_round(command, ray, cores) for _ in range(rounds)]
            means = {key: fmean(each[key] for each in figures) for key in figures[0]}
            result[command] = {
                "speedup": means["ray"] / means["serial"],
                "speedup_by_round": [round(each["ray"] / each["serial"], 2) for each in figures],
                "speedup_of_two_serial_runs": 2 * means["pair"] / means["serial"],
                "task_ms": means["task_ms"],
                "driver_ms_per_task": means["driver_ms_per_task"],
            }
    return result
