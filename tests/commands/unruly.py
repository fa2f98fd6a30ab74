"""Knapsack solvers that are slow, or that misbehave on some instances."""

import os
import signal
import subprocess
import sys
import time

import numba
import numpy as np


def tail(profits, weights, capacity):
    return int(profits[::-1][weights[::-1].cumsum() <= capacity].sum())


def lucky(profits, weights, capacity, seed):
    order = np.random.default_rng(seed).permutation(len(profits))
    return tail(profits[order], weights[order], capacity)


def slow(profits, weights, capacity):
    with open("calls", "a") as file:  # noqa: PTH123
        file.write(".")
    time.sleep(0.05)
    return tail(profits, weights, capacity)


def erratic(profits, weights, capacity):
    """`KINDS` says what it does for a capacity's remainder by 61."""
    match capacity % 61:
        case 0:
            subprocess.run(["sleep", "987"], start_new_session=True)
        case 1:
            os.kill(os.getpid(), signal.SIGSEGV)
        case 2:
            os._exit(0)
        case 3:
            raise KeyError("no luck")
        case 4:
            sys.exit(0)
        case 5:
            return np.ones(len(profits), bool)
    return tail(profits, weights, capacity)


KINDS = ["timeout", "crash", "crash", "error", "error", "invalid"]


def dies(profits, weights, capacity):
    if capacity % 53 == 0:
        os.abort()
    return tail(profits, weights, capacity)


def stuck(profits, weights, capacity):
    subprocess.run(["sleep", "987"])


@numba.njit
def circles(profits, weights, capacity):
    state = 1
    while capacity % 53 == 0 and state:
        state = state * 7 % 1009
    return profits[0] + state
