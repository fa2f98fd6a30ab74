"""How an experiment hands out work. A task that an earlier attempt finished comes back from the journal."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from pipeline.runtime.executors import Executor, Task
from pipeline.runtime.journal import Journal
from pipeline.runtime.results import Result, decode

__all__ = ["Result", "Task", "Tasks"]


class Tasks:
    """The tasks of one run. `check` is called before each result, and raises if the run must stop."""

    def __init__(self, executor: Executor, journal: Journal, check: Callable[[], None]) -> None:
        self.replaying = False
        """Whether the latest result came from the journal."""
        self.began: float | None = None
        """The `time.monotonic` at which the first task to finish began: the end of start-up."""
        self._executor = executor
        self._journal = journal
        self._check = check
        self._opened = time.monotonic()
        self._cpu_at_start = 0.0
        self._keys: set[str] = set()
        self._arrived: dict[str, bytes] = {}
        self._awaited: set[str] = set()
        self._ready: deque[str] = deque()

    def map(self, tasks: Iterable[Task]) -> Iterator[Result]:
        """The results of `tasks` in their order. Only enough are drawn to keep the workers busy."""
        window: deque[str] = deque()
        for task in tasks:
            self._send(task)
            window.append(task.key)
            if len(window) >= self._executor.window:
                yield self._result(window.popleft())
        while window:
            yield self._result(window.popleft())

    def submit(self, task: Task) -> None:
        """Queue a task, whose result `completed` will give."""
        self._send(task)
        if task.key in self._journal:
            self._ready.append(task.key)
        else:
            self._awaited.add(task.key)

    def completed(self) -> Iterator[tuple[str, Result]]:
        """Keys and results in any order, until no submitted task is left. The caller may submit meanwhile."""
        while self._ready or self._awaited:
            while not self._ready:
                self._receive()
            key = self._ready.popleft()
            yield key, self._result(key)

    def width(self, threads: int, at_once: int) -> tuple[int, int]:
        """The threads that a task should start and the CPUs that it should reserve.

        Args:
            threads: How many threads the task could keep busy.
            at_once: How many such tasks are queued together.
        """
        return self._executor.width(threads, at_once)

    def driver_cpu_seconds(self) -> float:
        """The CPU time that the driver has spent since its first result."""
        if self.began is None:
            return 0.0
        return max(0.0, self._executor.driver_cpu_seconds() - self._cpu_at_start)

    def _send(self, task: Task) -> None:
        if task.key in self._keys:
            raise ValueError(f"Two tasks have the key {task.key!r}, so a resumed run would confuse them")
        self._keys.add(task.key)
        if task.key not in self._journal:
            self._executor.send(task)

    def _receive(self) -> None:
        self._check()
        outcome = self._executor.receive()
        if self.began is None:
            # The reply may have waited in the relay, so the worker's clock says when. Nodes' clocks differ,
            # so that is held between the opening of the run and the latest start that is possible.
            now = time.monotonic()
            self.began = now - max(outcome.seconds, min(time.time() - outcome.began, now - self._opened))
            self._cpu_at_start = self._executor.driver_cpu_seconds()
        self._journal.add(outcome)
        self._arrived[outcome.key] = outcome.data
        if outcome.key in self._awaited:
            self._awaited.remove(outcome.key)
            self._ready.append(outcome.key)

    def _result(self, key: str) -> Result:
        self._check()
        self.replaying = key in self._journal
        if self.replaying:
            return decode(self._journal.read(key))
        while key not in self._arrived:
            self._receive()
        return decode(self._arrived.pop(key))
