"""How an experiment hands out work. A task that an earlier attempt finished comes back from the journal."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from knapscape.execution.executors import Executor
from knapscape.execution.journal import Journal
from knapscape.execution.limits import room_for_coordinators
from knapscape.execution.results import PRINTED, Finished, Result, Task, decode, encode
from knapscape.execution.worker import perform_all

__all__ = ["Result", "Task", "Tasks"]

_LEAST_SECONDS, _MOST_SECONDS = 0.05, 3.0  # of a task. The second is what an interruption may lose
_SECONDS_A_CPU = 0.004  # handing a task out takes 1 to 3 ms
_TOGETHER = "together from "


class Tasks:
    """The tasks of one run. `check` is called before each result, and raises if the run must stop."""

    def __init__(self, executor: Executor, journal: Journal, check: Callable[[], None]) -> None:
        self.on_printed: Callable[[str], None] = lambda text: None
        """Is given what the solvers of a new result have printed."""
        self.replaying = False
        """Whether the latest result came from the journal."""
        self.began: float | None = None
        """The `time.monotonic` at which the first task to finish began: the end of start-up."""
        self._executor = executor
        self._journal = journal
        self.check = check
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
        self.submit_together([task])

    def completed(self) -> Iterator[tuple[str, Result]]:
        """Keys and results in any order, until no submitted task is left. The caller may submit meanwhile."""
        while self._ready or self._awaited:
            yield self.next_completed()

    def next_completed(self, meanwhile: Callable[[], None] = lambda: None) -> tuple[str, Result]:
        """The next of `completed`. `meanwhile` is called several times a second until it comes."""
        while not self._ready:
            self._receive(meanwhile)
        key = self._ready.popleft()
        return key, self._result(key)

    def earlier_keys(self) -> Iterable[str]:
        """The keys of the tasks that earlier attempts finished."""
        return self._journal.keys()

    def has_earlier(self, key: str) -> bool:
        """Whether `key` is one of `earlier_keys`."""
        return key in self._journal

    def earlier(self, key: str) -> Result:
        """The result of one of `earlier_keys`."""
        result = decode(self._journal.read(key))
        result.pop(PRINTED, None)
        return result

    def record(self, key: str, result: Result) -> None:
        """Journal a result that the driver has worked out itself. It does not count as a task."""
        self._journal.add(Finished(key, encode(result), host="", seconds=0.0, began=time.time()))

    @property
    def cpus(self) -> int:
        """How many CPUs run tasks."""
        return self._executor.cpus

    @property
    def window(self) -> int:
        """How many unfinished tasks keep them busy."""
        return self._executor.window

    def seconds_a_task(self, left: float) -> float:
        """How long the next task should be, if the work that is `left` takes so many seconds on one CPU.

        Tasks shrink towards the end, so that no worker ends alone. But the more CPUs there are, the less they
        do, or handing them out would be the limit.
        """
        least = max(_LEAST_SECONDS, _SECONDS_A_CPU * self.cpus)
        return max(least, min(left / (3 * self.cpus), _MOST_SECONDS))

    def submit_together(self, tasks: Sequence[Task]) -> None:
        """As `submit` for each, but they travel to one worker as one."""
        new = [task for task in tasks if task.key not in self._journal]
        for task in tasks:
            self._register(task)
            (self._ready.append if task.key in self._journal else self._awaited.add)(task.key)
        if new:
            self._executor.send(
                new[0] if len(new) == 1 else Task(_TOGETHER + new[0].key, perform_all, (new,))
            )

    def coordinators(self, wanted: int) -> int:
        """How many of the `wanted` coordinators there is room for. Without Ray there is none."""
        return min(wanted, room_for_coordinators()) if self._executor.has_coordinators else 0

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

    def _register(self, task: Task) -> None:
        if task.key in self._keys:
            raise ValueError(f"Two tasks have the key {task.key!r}, so a resumed run would confuse them")
        self._keys.add(task.key)

    def _send(self, task: Task) -> None:
        self._register(task)
        if task.key not in self._journal:
            self._executor.send(task)

    def _receive(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        def waiting() -> None:
            self.check()  # also while no result comes, as the log may have swallowed the signal's exception
            meanwhile()

        outcome = self._executor.receive(waiting)
        if self.began is None:
            # The reply may have waited in the relay, so the worker's clock says when. Nodes' clocks differ,
            # so that is held between the opening of the run and the latest start that is possible.
            now = time.monotonic()
            self.began = now - max(outcome.seconds, min(time.time() - outcome.began, now - self._opened))
            self._cpu_at_start = self._executor.driver_cpu_seconds()
        for part in [outcome] if outcome.parts is None else outcome.parts:
            self._journal.add(part)
        for arrived in outcome.parts or () if outcome.key.startswith(_TOGETHER) else [outcome]:
            self._arrived[arrived.key] = arrived.data
            if arrived.key in self._awaited:
                self._awaited.remove(arrived.key)
                self._ready.append(arrived.key)

    def _result(self, key: str) -> Result:
        self.check()
        self.replaying = key in self._journal
        if self.replaying:
            return self.earlier(key)
        while key not in self._arrived:
            self._receive()
        result = decode(self._arrived.pop(key))
        if PRINTED in result:
            self.on_printed(str(result.pop(PRINTED)))
        return result
