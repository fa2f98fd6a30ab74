"""The three places where tasks run: this process, a Ray of its own, and somebody's Ray cluster."""

import logging
import os
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Protocol

import psutil

from knapscape.errors import RunError, require
from knapscape.execution.environment import ray_environment, worker_environment
from knapscape.execution.helper_process import HelperProcess, import_path
from knapscape.execution.limits import usable_cpus, usable_workers
from knapscape.execution.parameters import RayParameters
from knapscape.execution.relay import RaySetup
from knapscape.execution.results import Finished, Task
from knapscape.execution.worker import perform, pickled_call

log = logging.getLogger(__name__)

JOIN_SECONDS = 60
START_SECONDS = 300
_WAKE_SECONDS = 0.1  # a signal that another thread takes would not end an unbounded wait
START_ATTEMPTS = 3


class Executor(Protocol):
    """Runs tasks. Nothing starts before `warm_up` or the first task."""

    @property
    def window(self) -> int:
        """How many unfinished tasks keep it busy."""

    @property
    def cpus(self) -> int:
        """How many CPUs it has."""

    @property
    def has_coordinators(self) -> bool:
        """Whether it takes tasks with a `Task.coordinator`."""

    def width(self, threads: int, at_once: int) -> tuple[int, int]:
        """See `Tasks.width`."""

    def warm_up(self) -> None:
        """Begin to start what the first task will need, without waiting for it."""

    def send(self, task: Task) -> None:
        """Queue a task."""

    def receive(self, meanwhile: Callable[[], None]) -> Finished:
        """Wait for any queued task, and raise its error if it had one. `meanwhile` is called now and then."""

    def driver_cpu_seconds(self) -> float:
        """CPU time spent so far on anything but tasks, by the process that hands them out."""

    def close(self) -> None:
        """Abandon unfinished tasks and end whatever was started."""


def make_executor(parameters: RayParameters) -> Executor:
    """The executor that the `ray` keys ask for."""
    if parameters.mode == "serial":
        return SerialExecutor()
    if parameters.mode == "local":
        return RayExecutor(cpus=parameters.cpus or _default_cpus())
    address = parameters.address or os.environ.get("RAY_ADDRESS")
    require(address, "ray=cluster needs the address of its head: set ray.address=HOST:PORT or RAY_ADDRESS")
    return RayExecutor(address=address)


def _default_cpus() -> int:
    workers, cpus = usable_workers(), usable_cpus()
    if workers < cpus:
        log.info("The memory limit has room for workers on %d of %d CPUs. ray.cpus sets more.", workers, cpus)
    return workers


class SerialExecutor:
    """One task at a time, in this process.

    Tasks run on a thread of their own, because a thread inside a compiled kernel cannot handle a signal.
    With a `window` above 1, the next tasks run while the caller stores a result. Such tasks must not fork.
    """

    cpus, has_coordinators = 1, False

    def __init__(self, window: int = 1) -> None:
        self.window = window
        self._waiting: deque[Task] = deque()
        self._unanswered = 0
        self._requests: SimpleQueue[Task | None] = SimpleQueue()
        self._replies: SimpleQueue[Finished | BaseException] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="task", daemon=True)

    def width(self, threads: int, at_once: int) -> tuple[int, int]:
        return 1, 1

    def warm_up(self) -> None:
        pass

    def send(self, task: Task) -> None:
        self._waiting.append(task)

    def receive(self, meanwhile: Callable[[], None]) -> Finished:
        if self._thread.ident is None:
            self._thread.start()
        while self._waiting and self._unanswered < self.window:
            self._requests.put(self._waiting.popleft())
            self._unanswered += 1
        reply = None
        while reply is None:
            meanwhile()
            with suppress(Empty):
                reply = self._replies.get(timeout=_WAKE_SECONDS)
        self._unanswered -= 1
        if isinstance(reply, BaseException):
            raise reply
        return reply

    def driver_cpu_seconds(self) -> float:
        return time.thread_time()

    def close(self) -> None:
        self._requests.put(None)

    def _work(self) -> None:
        while (task := self._requests.get()) is not None:
            try:
                self._replies.put(perform(task.key, task.function, task.args))
            except BaseException as error:
                self._replies.put(error)


class RayExecutor:
    """The cluster at `address`, or else a Ray of its own with `cpus`. `relay` is the other end."""

    def __init__(self, *, address: str | None = None, cpus: int = 0) -> None:
        self._address = address
        self._nodes = [cpus]
        self._relay: HelperProcess | None = None
        self._is_ready = False

    has_coordinators = True

    @property
    def cpus(self) -> int:
        if self._address is not None:
            self._started()
        return sum(self._nodes)

    @property
    def window(self) -> int:
        return max(16, 4 * sum(self._nodes))

    def width(self, threads: int, at_once: int) -> tuple[int, int]:
        if self._address is not None:
            self._started()
        threads, total = min(threads, *self._nodes), sum(self._nodes)
        if self._address is None and total < usable_cpus():
            return threads, threads
        # Reserving as little as half lets two tasks overlap, so no core idles while one hands over.
        return threads, min(max(total // at_once, (threads + 1) // 2), threads)

    def warm_up(self) -> None:
        if self._relay is None:
            self._relay = HelperProcess("knapscape.execution.relay", self._environment)
            with suppress(ConnectionError):  # `_connect` will tell why
                self._relay.connection.send(
                    RaySetup(self._address, self._nodes[0], worker_environment(), import_path())
                )

    def send(self, task: Task) -> None:
        relay = self._started()
        call = pickled_call(task.key, task.function, task.args)
        try:
            relay.connection.send((task.key, call, min(task.cpus, max(self._nodes)), task.coordinator))
        except ConnectionError:
            raise RunError(f"Lost contact with Ray: {relay.last_words()}") from None

    def receive(self, meanwhile: Callable[[], None]) -> Finished:
        relay = self._started()
        try:
            meanwhile()
            while not relay.connection.poll(_WAKE_SECONDS):
                meanwhile()
            reply = relay.connection.recv()
        except (EOFError, OSError):
            raise RunError(f"Lost contact with Ray: {relay.last_words()}") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def driver_cpu_seconds(self) -> float:
        seconds = time.process_time()
        if self._relay is not None:
            with suppress(psutil.NoSuchProcess):
                seconds += sum(psutil.Process(self._relay.process.pid).cpu_times()[:2])
        return seconds

    def close(self) -> None:
        if self._relay is not None:
            self._relay.close()
            self._relay, self._is_ready = None, False

    def _environment(self, scratch: Path) -> dict[str, str]:
        if self._address is not None:
            return ray_environment()
        # Other users of this machine reach loopback too, and whoever reaches Ray can run code.
        token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        return ray_environment(scratch / "home", loopback=True) | token

    def _started(self) -> HelperProcess:
        if not self._is_ready:
            self._nodes = self._start_local() if self._address is None else self._join()
            self._is_ready = True
        assert self._relay is not None
        return self._relay

    def _start_local(self) -> list[int]:
        log.info("Starting Ray on %d of this machine's CPUs.", self._nodes[0])
        # A node gives up unless its Python daemons load within a fixed 15 s, which a busy machine or a cold
        # network file system can miss.
        for _ in range(START_ATTEMPTS):
            reply = self._connect(START_SECONDS)
            if isinstance(reply, list):
                return reply
            self.close()
        raise RunError(f"Ray did not start in {START_ATTEMPTS} attempts: {reply}. ray=serial needs no Ray.")

    def _join(self) -> list[int]:
        reply = self._connect(JOIN_SECONDS)
        if isinstance(reply, str):
            raise RunError(
                f"Cannot join the Ray cluster at {self._address}: {reply}. Check the address, that this "
                "machine is one of its nodes, and that RAY_AUTH_MODE and RAY_AUTH_TOKEN match its head's."
            )
        if not reply:
            raise RunError(f"The Ray cluster at {self._address} has no node with a CPU.")
        log.info("Joined Ray at %s: %d CPUs on %d node(s).", self._address, sum(reply), len(reply))
        return reply

    def _connect(self, patience: float) -> list[int] | str:
        """Start the relay, and return the CPUs of each node, or what went wrong."""
        self.warm_up()
        relay = self._relay
        assert relay is not None
        try:
            if not relay.connection.poll(patience):
                return f"no answer in {patience} s"
            reply = relay.connection.recv()
        except (EOFError, ConnectionError):
            reply = relay.last_words()
        return reply if isinstance(reply, list) else str(reply).rstrip(".")
