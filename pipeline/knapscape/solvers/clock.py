"""The one clock by which calls are timed, and time out.

A call's *seconds* are its wall time, less numba's compiler, and less the time that it waited for a CPU while
other processes ran. So a busy machine changes them little. Only Linux tells of that wait.

The clock lives in shared memory. The process that runs a solver sets it, and the guard's keeper watches it.
"""

import math
import mmap
import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

_BEGAN, _LIMIT, _WAITED, _PAUSES, _ITEMS = range(5)
_LONGEST_GAP = 1.0  # a longer one between two looks means that SLURM, say, had suspended the job


class Clock:
    """That of one guarded process. Make it before the fork."""

    def __init__(self) -> None:
        self._cells = memoryview(mmap.mmap(-1, 8 * 5)).cast("d")
        self._cells[_LIMIT], self._cells[_PAUSES] = math.inf, 1  # until the process has started
        self._statistics: int | None = None
        self._cpu_at_start = self._paused_at = 0.0

    def attach(self) -> None:
        """Make this the clock of the calling process."""
        with suppress(OSError):
            self._statistics = os.open("/proc/self/schedstat", os.O_RDONLY)
        self._cells[_PAUSES] = 0
        _attached[:] = [self]

    def start(self, limit: float) -> None:
        """Begin to time a call. The keeper ends this process once the call has taken `limit` seconds."""
        cells = self._cells
        cells[_LIMIT] = math.inf
        cells[_WAITED], self._cpu_at_start = self._waited(), time.process_time()
        cells[_BEGAN] = time.monotonic()
        cells[_LIMIT] = limit

    def stop(self) -> float:
        """The seconds since `start`."""
        cells = self._cells
        wall, cpu = time.monotonic() - cells[_BEGAN], time.process_time() - self._cpu_at_start
        cells[_LIMIT] = math.inf
        # A solver with many threads waits for itself, which is no fault of the machine.
        return max(wall - (self._waited() - cells[_WAITED]), min(wall, cpu))

    def pause(self) -> None:
        """Count no time until `go_on`. Pauses may nest."""
        self._cells[_PAUSES] += 1
        if self._cells[_PAUSES] == 1:
            self._paused_at = time.monotonic()
            self._cells[_WAITED] -= self._waited()

    def go_on(self) -> None:
        """End a `pause`."""
        if self._cells[_PAUSES] == 1:
            self._cells[_BEGAN] += time.monotonic() - self._paused_at
            self._cells[_WAITED] += self._waited()
        self._cells[_PAUSES] -= 1

    def count_items(self, items: int) -> None:
        """Say how many results have been sent, so that the keeper blames the right call."""
        self._cells[_ITEMS] = items

    def _waited(self) -> float:
        if self._statistics is None:
            return 0.0
        return int(os.pread(self._statistics, 100, 0).split()[1]) / 1e9


_attached: list[Clock] = []


def attached_clock() -> Clock:
    """The clock of this process, which must be a guard's runner."""
    return _attached[0]


class Watch:
    """The keeper's view of the `clock` of the `process`."""

    def __init__(self, clock: Clock, process: int) -> None:
        self._cells, self._process = clock._cells, process
        self._last, self._began, self._suspended = time.monotonic(), 0.0, 0.0
        self._cpu_when_late: float | None = None

    @property
    def is_paused(self) -> bool:
        """Whether time counts for nothing now."""
        return bool(self._cells[_PAUSES])

    def elapsed(self) -> float:
        """The seconds since the last look, without a suspension."""
        before, self._last = self._last, time.monotonic()
        gap = self._last - before
        if gap > _LONGEST_GAP and before > self._began:
            self._suspended += gap
        return gap if gap <= _LONGEST_GAP else 0.0

    def items_if_late(self) -> int | None:
        """If the present call has passed its limit, how many results came before it."""
        began, limit, waited_before, pauses, items = state = self._cells.tolist()
        if began != self._began:
            self._began, self._suspended, self._cpu_when_late = began, 0.0, None
        seconds = time.monotonic() - began - self._suspended
        if pauses or seconds < limit:
            return None
        cpu, waited = self._statistics()
        if seconds - (waited - waited_before) < limit:
            self._cpu_when_late = None
            return None
        # Linux adds up a wait only when it ends. So a process that wants a CPU must be seen to get one.
        cpu_before, self._cpu_when_late = self._cpu_when_late, cpu
        if cpu and cpu_before in (None, cpu) and self._wants_cpu():
            return None
        return int(items) if state == self._cells.tolist() else None

    def _statistics(self) -> tuple[float, float]:
        """The seconds that the process has run, and those that it has waited for a CPU."""
        with suppress(OSError):
            ran, waited, _ = Path(f"/proc/{self._process}/schedstat").read_bytes().split()
            return int(ran) / 1e9, int(waited) / 1e9
        return 0.0, 0.0

    def _wants_cpu(self) -> bool:
        with suppress(psutil.Error):
            return psutil.Process(self._process).status() == psutil.STATUS_RUNNING
        return False
