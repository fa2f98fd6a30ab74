"""An integer program, and the call of HiGHS, SciPy's solver of those.

HiGHS works to a tolerance, so with large, near-equal values its "optimal", its "infeasible" and its bounds
can all be wrong. It only suggests solutions here. Whatever is called proved was checked in exact integers.
"""

import ctypes
import os
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

SECONDS = 60
"""The time limit for one instance. It decides whether an optimum is proved, and never the optimum's value."""


class Program(NamedTuple):
    """Minimise `costs @ x` over whole x from `low` to `high`, with `rows @ x` from `lowest` to `highest`.

    All hold 64-bit integers, and `rows @ x` must fit in them. `rows` may be a sparse array.
    """

    costs: np.ndarray
    low: np.ndarray
    high: np.ndarray
    rows: Any
    lowest: np.ndarray
    highest: np.ndarray

    def allows(self, x: np.ndarray) -> bool:
        """Whether the integers `x` are a solution."""
        sums = self.rows @ x
        is_in_range = ((self.low <= x) & (x <= self.high)).all()
        return bool(is_in_range and ((self.lowest <= sums) & (sums <= self.highest)).all())


def suggest(program: Program, seconds: float = SECONDS, nodes: int | None = None) -> np.ndarray | None:
    """The best solution that HiGHS finds in so many `seconds` or `nodes`. None proves nothing."""
    from scipy.optimize import milp

    options = {"time_limit": max(seconds, 0.001), "mip_rel_gap": 0, "node_limit": nodes}
    with _MUTED:
        result = milp(
            program.costs,
            integrality=1,
            bounds=(program.low, program.high),
            constraints=(program.rows, program.lowest, program.highest),
            options=options,
        )
    if result.x is None:
        return None
    found = np.rint(result.x).astype(np.int64)
    return found if program.allows(found) else None


class _Muting:
    """A context without standard output, which threads may enter together.

    HiGHS prints a debugging line now and then, which would spoil `inspect --json`.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._output = threading.Lock(), 0, -1

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._output = os.dup(1)
                with Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), 1)
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                ctypes.CDLL(None).fflush(None)
                os.dup2(self._output, 1)
                os.close(self._output)


_MUTED = _Muting()
