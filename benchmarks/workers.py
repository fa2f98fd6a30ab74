"""Two Ray workers against ray=serial on one core, and against the most that this machine's cores give.

Each run is a real one but for its report. Ray and the kernels stay loaded between them, which leaves start-up
out, and makes runs short enough that the machine's speed drifts little within a round.
"""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any

from benchmarks.tools import SERIAL
from pipeline.config.compose import configure
from pipeline.experiments.session import Session
from pipeline.runtime.executors import Executor, RayExecutor, SerialExecutor
from pipeline.runtime.record import Record
from pipeline.runtime.signals import Signals

JOBS = {
    "evolve": (
        "meta.generations=8",
        "meta.finalists=0",
        "meta.finalist_passes=2",
        "search.repeats=1",
        "search.store=false",
    ),
    "sweep": ("benchmark.seeds=1", "benchmark.correlations=[-0.7,0,0.7]"),
}


def _timing(command: str, executor: Executor | None = None) -> dict[str, Any]:
    config = configure(command, [*JOBS[command], *SERIAL])
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Record(Path(folder))) as record,
        closing(SerialExecutor()) as serial,
    ):
        return Session(config, record, executor or serial, Signals()).stage("run", config).summary["timing"]


def _round(command: str, ray: Executor, cores: list[ProcessPoolExecutor]) -> dict[str, float]:
    # These two share no work, so what they lack of a speed-up of 2 is the machine's loss.
    pair = [future.result() for future in [core.submit(_timing, command) for core in cores]]
    one, two = cores[0].submit(_timing, command).result(), _timing(command, ray)
    return {
        "speedup": one["work_seconds"] / two["work_seconds"],
        "speedup_of_two_serial_runs": 2 * one["work_seconds"] / fmean(each["work_seconds"] for each in pair),
        "task_ms": 1e3 * one["task_seconds"] / one["tasks"],
        "driver_ms_per_task": 1e3 * two["driver_cpu_seconds"] / two["tasks"],
        "serial_driver_ms_per_task": 1e3 * one["driver_cpu_seconds"] / one["tasks"],
    }


def measure(rounds: int) -> dict[str, Any]:
    """Medians over `rounds` of the throughput ratios, and of the driver's own cost."""
    result = {}
    with ExitStack() as stack:
        ray = stack.enter_context(closing(RayExecutor(cpus=2)))
        spawn = multiprocessing.get_context("spawn")
        cores = [
            stack.enter_context(ProcessPoolExecutor(1, spawn, os.sched_setaffinity, (0, [core])))
            for core in sorted(os.sched_getaffinity(0))[:2]
        ]
        for command in JOBS:
            # The first round loads the kernels. The cores take turns at the serial run.
            _, *figures = [_round(command, ray, cores[:: (-1) ** turn]) for turn in range(1 + rounds)]
            low, _, high = quantiles([each["speedup"] for each in figures])
            medians = {key: median(each[key] for each in figures) for key in figures[0]}
            result[command] = medians | {"speedup_quartiles": [round(low, 2), round(high, 2)]}
    return result
