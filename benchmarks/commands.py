"""Whole commands, as users run them: start-up, two workers, growth and the papers' sizes. Needs Linux."""

import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

import pipeline
from benchmarks.tools import Usage, knapscape

SERIAL = ("ray=serial", "tracking=none")


def start_up(rounds: int) -> dict[str, float]:
    """Seconds until the answer. Compilation is the extra time of a tiny run whose kernel cache is empty."""
    answers = {
        "help": (["--help"], 0),
        "evolve --help": (["evolve", "--help"], 0),
        "misspelt key": (["evolve", "search.genrations=1"], 2),
        "wrong type": (["evolve", "search.generations=x"], 2),
        "generations past the limit": (["evolve", "search.generations=1000000000"], 2),
        "items past the limit": (["generate", "knapsack.items=1000000000"], 2),
        "budget past the limit": (["sweep", "ea.budget=1000000000000"], 2),
        "instances past the limit": (["sweep", "benchmark.seeds=1000000000"], 2),
    }
    seconds = {
        name: median(knapscape(*words, status=status).seconds for _ in range(rounds))
        for name, (words, status) in answers.items()
    }
    tiny = {"generate": ["search.generations=1"], "sweep": ["ea.budget=10", "benchmark.correlations=[0]"]}
    for command, words in tiny.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (
                knapscape(command, "preset=quick", *words, *SERIAL, NUMBA_CACHE_DIR=cache) for _ in range(2)
            )
        seconds[f"compiling for {command}"] = cold.seconds - warm.seconds
    seconds["generate"] = knapscape("generate").seconds
    return seconds


def two_workers(rounds: int) -> dict[str, Any]:
    """Throughput of ray.cpus=2 over ray=serial on one core, start-up aside, and the driver's own cost."""
    jobs = {
        "evolve": (
            "evolve",
            "meta.generations=25",
            "meta.finalists=0",
            "search.repeats=1",
            "search.store=false",
        ),
        "sweep": ("sweep", "benchmark.seeds=1"),
    }
    result = {}
    for name, words in jobs.items():
        figures = [
            _compared(
                knapscape(*words, *SERIAL, one_core=True), knapscape(*words, "ray.cpus=2", "tracking=none")
            )
            for _ in range(rounds)
        ]
        result[name] = {key: median(each[key] for each in figures) for key in figures[0]}
        result[name]["speedup_by_round"] = [round(each["speedup"], 2) for each in figures]
    return result


def _compared(serial: Usage, parallel: Usage) -> dict[str, Any]:
    one, two = serial.summary["timing"], parallel.summary["timing"]
    busy = [
        usage.summary.get("kernel_seconds", usage.summary["timing"]["task_seconds"])
        for usage in (serial, parallel)
    ]
    speedup = one["work_seconds"] / two["work_seconds"]
    return {
        "speedup": speedup,
        # Both runs do the same work, so any difference in the time that it took is the machine's.
        "speedup_at_equal_core_speed": speedup * busy[1] / busy[0],
        "task_ms": 1e3 * one["task_seconds"] / one["tasks"],
        "driver_ms_per_task": 1e3 * two["driver_cpu_seconds"] / two["tasks"],
        "serial_driver_ms_per_task": 1e3 * one["driver_cpu_seconds"] / one["tasks"],
    }


def growth() -> dict[str, Any]:
    """Seconds of work and peak MB under ray=serial, at a size and at ten times that size."""
    generate, sweep = ("generate", "search.repeats=4"), ("sweep", "ea.runs=2", "benchmark.seeds=1")
    cases = {
        "search.generations": (generate, 1000),
        "knapsack.items": (generate, 50),
        "ea.budget": (("sweep", "ea.runs=2", "benchmark.seeds=1", "benchmark.correlations=[0]"), 100_000),
        "benchmark.items": ((*sweep, "benchmark.correlations=[0]"), 1000),
        "benchmark.seeds": (("sweep", "ea.budget=1000"), 10),
    }
    result = {}
    for key, (words, size) in cases.items():
        for value in (size, 10 * size):
            usage = knapscape(*words, f"{key}={value}", *SERIAL, watch=True)
            result[f"{key}={value}"] = {
                "seconds": usage.summary["timing"]["work_seconds"],
                "mb": usage.driver_mb,
            }
    return result


def inspection() -> dict[str, Any]:
    """Seconds and peak MB of `inspect --no-optimum`, on Parquet and on a wide table."""
    result = {}
    with tempfile.TemporaryDirectory() as folder:
        run = pipeline.generate("search.repeats=6", *SERIAL, f"out={folder}/run")
        for count in (10_000, 100_000):
            table = run.table("instances").head(count)
            items = [
                pd.DataFrame(table[name].tolist()).add_prefix(f"{name[0]}_")
                for name in ("profits", "weights")
            ]
            table.to_parquet(Path(folder, "set.parquet"))
            pd.concat([table[["target", "capacity"]], *items], axis=1).to_csv(
                Path(folder, "set.csv"), index=False
            )
            for kind in ("parquet", "csv"):
                usage = knapscape("inspect", f"{folder}/set.{kind}", "--no-optimum", watch=True)
                result[f"{len(table)} from {kind}"] = {"seconds": usage.seconds, "mb": usage.driver_mb}
    return result


def full_size() -> dict[str, Any]:
    """Both jobs at the papers' sizes on two CPUs, through Ray and MLflow, from start to exit."""
    evolve = knapscape("evolve", "method=paper", "ray.cpus=2", watch=True)
    sweep = knapscape("sweep", "ray.cpus=2", watch=True)
    return {
        "evolve": {
            "seconds": evolve.seconds,
            "total_mb": evolve.total_mb,
            "kernel_share": evolve.summary["kernel_seconds"] / evolve.cpu_seconds,
            "best_fitness": evolve.summary["best_fitness"],
        },
        "sweep": {"seconds": sweep.seconds, "driver_mb": sweep.driver_mb, "total_mb": sweep.total_mb},
    }
