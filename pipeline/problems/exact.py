"""What the exact solvers share: their result, and the call of HiGHS, SciPy's solver of integer programs."""

import ctypes
import math
import os
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

SECONDS = 60
"""The time limit for one instance. It decides whether an optimum is proved, and never the optimum's value."""


class Best(NamedTuple):
    """What an exact solver knows when it stops."""

    solution: np.ndarray
    cost: int
    lower_bound: int

    @property
    def proved(self) -> np.ndarray | None:
        """The solution, if none is better."""
        return self.solution if self.cost == self.lower_bound else None


def solve_integers(
    costs: np.ndarray,
    rows: Any,
    lowest: Any,
    highest: Any,
    most: int,
    seconds: float = SECONDS,
    nodes: int | None = None,
) -> tuple[Any, Any]:
    """Minimise `costs @ x` over whole x from 0 to `most`, with `rows @ x` from `lowest` to `highest`.

    Returns the best x found, or None, and a lower bound on the cost, which is infinite if there is no x. The
    costs must be whole. The search ends after so many `seconds` or `nodes`.
    """
    from scipy.optimize import milp

    options = {"time_limit": max(seconds, 0.001), "mip_rel_gap": 0, "node_limit": nodes}
    with _MUTED:
        result = milp(
            costs, integrality=1, bounds=(0, most), constraints=(rows, lowest, highest), options=options
        )
    if result.x is None:
        return None, math.inf if result.status == 2 else -math.inf
    found = np.rint(result.x).astype(np.int64)
    if result.success:
        return found, round(costs @ found)
    bound = result.mip_dual_bound
    return found, math.ceil(bound - 1e-6 * (1 + abs(bound))) if math.isfinite(bound) else -math.inf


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
