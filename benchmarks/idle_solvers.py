"""Bin-packing solvers that do next to no work. Workers import this, so it imports little."""

import time

import numpy as np

SLEEP = 0.25


def one_each(sizes: np.ndarray, capacity: int) -> np.ndarray:
    return np.arange(len(sizes))


def sleeping(sizes: np.ndarray, capacity: int) -> np.ndarray:
    time.sleep(SLEEP)
    return np.arange(len(sizes))
