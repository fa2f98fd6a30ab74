"""Counters by which another process can see that a search is held up in a solver.

A search adds one to its counter before it calls its solvers on a few instances, and one after. So a counter
that stays on the same odd number means a slow call, even in compiled code. `solvers.guard` does the watching.
"""

import itertools
import mmap

import numpy as np
from numpy.typing import NDArray

Heartbeat = NDArray[np.int64]

BATCH = 16
"""How many instances are solved between those two additions, where there is a choice."""

_COUNTERS = 256
_places = itertools.count()
_board: list[Heartbeat] = []


def share_board() -> Heartbeat:
    """The counters that `new_heartbeat` hands out from now on, in this process and in those forked from
    it.
    """
    _board[:] = [np.frombuffer(mmap.mmap(-1, 8 * _COUNTERS), np.int64)]
    return _board[0]


def new_heartbeat() -> Heartbeat:
    """One counter, as an array of one number."""
    return _board[0][next(_places) % _COUNTERS :][:1] if _board else np.zeros(1, np.int64)
