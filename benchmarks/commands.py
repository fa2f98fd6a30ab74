"""Whole commands, as users run them: start-up, growth and the papers' sizes. Needs Linux."""

import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd

import knapscape
from benchmarks.tools import SERIAL, run_command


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
        name: median(run_command(*words, status=status).seconds for _ in range(rounds))
        for name, (words, status) in answers.items()
    }
    tiny = {"generate": ["search.generations=1"], "sweep": ["ea.budget=10", "benchmark.correlations=[0]"]}
    for command, words in tiny.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (
                run_command(command, "preset=quick", *words, *SERIAL, NUMBA_CACHE_DIR=cache) for _ in range(2)
            )
        seconds[f"compiling for {command}"] = cold.seconds - warm.seconds
    seconds["reproduce preset=quick"] = run_command("reproduce", "preset=quick").seconds
    return seconds


def growth() -> dict[str, Any]:
    """Seconds of work and peak MB under ray=serial, at a size and at ten times that size."""
    generate = ("generate", "method=improved", "search.repeats=4")
    sweep = ("sweep", "ea.runs=2", "benchmark.seeds=1")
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
            usage = run_command(*words, f"{key}={value}", *SERIAL, watch=True)
            result[f"{key}={value}"] = {
                "seconds": usage.summary["timing"]["work_seconds"],
                "mb": usage.driver_mb,
            }
    return result


def inspection() -> dict[str, Any]:
    """Seconds and peak MB of `inspect --no-optimum`, on Parquet and on a wide table."""
    result = {}
    with tempfile.TemporaryDirectory() as folder:
        run = knapscape.generate("method=improved", "search.repeats=6", *SERIAL, f"out={folder}/run")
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
                usage = run_command("inspect", f"{folder}/set.{kind}", "--no-optimum", watch=True)
                result[f"{len(table)} from {kind}"] = {"seconds": usage.seconds, "mb": usage.driver_mb}
    return result


def full_size() -> dict[str, Any]:
    """Both jobs at the papers' sizes on two CPUs, through Ray and MLflow, from start to exit."""
    evolve = run_command("evolve", "method=paper", "ray.cpus=2", watch=True)
    sweep = run_command("sweep", "ray.cpus=2", watch=True)
    kernels, timing = evolve.summary["kernel_seconds"], evolve.summary["timing"]
    return {
        "evolve": {
            "seconds": evolve.seconds,
            "total_mb": evolve.total_mb,
            "kernel_share": kernels / evolve.cpu_seconds,
            # Of both cores' whole time, idle time included, from the first task to the last table.
            "kernel_share_while_working": kernels / (2 * timing["work_seconds"]),
            "best_fitness": evolve.summary["best_fitness"],
        },
        "sweep": {"seconds": sweep.seconds, "driver_mb": sweep.driver_mb, "total_mb": sweep.total_mb},
    }
