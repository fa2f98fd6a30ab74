"""Online packing rules as users paste them. Each also comes under `numba.njit`, and with a stopwatch."""

import functools
import mmap
import os
import time
from pathlib import Path

import numba
import numpy as np


def formula(item, bins):
    """A sum of weighted terms, as most rules that language models write."""
    left = bins - item
    return item / (left + 1.0) - 0.01 * np.sqrt(left) + 0.3 * (left > 30) - 0.5 * (left / bins) ** 2


def cases(item, bins):
    """An almost exact fit first, then a bin that keeps room for two small items, and then a new one."""
    left, is_new = bins - item, bins == bins.max()
    return np.where(left < 3, 900 - left, np.where(is_new, 1, np.where(left >= 40, 500 - left, 0)))


def loop(item, bins):
    """Best fit, but for remainders that no item could use."""
    priorities = np.zeros(len(bins))
    for place in range(len(bins)):
        left = bins[place] - item
        priorities[place] = -left - (100 if 5 < left < 20 else 0)
    return priorities


@functools.cache
def _seconds_inside() -> memoryview:
    with Path(os.environ["SECONDS_INSIDE"]).open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 8)).cast("d")


def _with_stopwatch(rule):
    def timed(item, bins):
        began = time.perf_counter()
        priorities = rule(item, bins)
        spent = time.perf_counter() - began
        _seconds_inside()[0] += spent
        return priorities

    return timed


RULES = ("formula", "cases", "loop")
compiled_formula, compiled_cases, compiled_loop = map(numba.njit, (formula, cases, loop))
timed_formula, timed_cases, timed_loop = map(_with_stopwatch, (formula, cases, loop))
