"""Small task functions, and helpers for watching processes."""

import importlib
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from knapscape.errors import InputError


def square(number):
    return {"square": np.int64(number * number)}


def noise(seed, size):
    return {"noise": np.random.default_rng(seed).random(size)}


def refuse(message):
    raise InputError(message)


def divide(number):
    return {"inverse": 1 / number}


def surroundings():
    import numba
    from threadpoolctl import threadpool_info

    return {
        "cache": numba.config.CACHE_DIR,
        "home": str(Path.home()),
        "threads": [pool["num_threads"] for pool in threadpool_info()],
        "pid": os.getpid(),
    }


def ask_module(name):
    return {"answer": importlib.import_module(name).ANSWER, "cwd": str(Path.cwd())}


def die_once(marker):
    if not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return {"survived": True}


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def command_lines(processes):
    """The words of each of `processes` that has not ended."""
    lines = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            lines.append(process.cmdline())
    return lines


def alive(processes):
    """Those of `processes` that still run."""
    running = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running
