"""Running users' solvers in a process that may hang or crash, and that can always be ended.

Ray cannot do this for us: `ray=serial` has no Ray, and a worker that Ray kills takes seconds to replace and
leaves its programs running. So a `Guard` forks a *keeper*, which runs nobody's code. The keeper forks a
*runner*, times it, and replaces it within milliseconds. Both start as copies of the process that asked, so
nothing has to be imported, compiled or pickled again.
"""

import ctypes
import faulthandler
import os
import pickle
import signal
import sys
import time
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple, NoReturn

import numpy as np
import psutil

from pipeline.errors import RunError
from pipeline.files import remove_scratch
from pipeline.kernels.pulse import Pulse, share_board
from pipeline.runtime.companion import adopt_orphans, kill_descendants

_POLL_SECONDS = 0.025
_PR_SET_PDEATHSIG = 1
_ITEM, _DONE, _RAISED, _PAUSE, _GO_ON = range(5)


class Limits(NamedTuple):
    """When the keeper ends the runner, in seconds. The runner's start and numba's compiler do not count."""

    item: float = np.inf
    """For each item that the function yields."""
    beat: float = np.inf
    """For one beat of a search's pulse."""
    slowness: float = np.inf
    """For beats that outlast a poll, added up while they come close together."""


class Report(NamedTuple):
    """What a guarded function yielded, and how it ended."""

    items: list[Any]
    ending: str
    """One of "done", "error", "crash" and "timeout"."""
    cause: str = ""


class Guard:
    """Calls functions on a copy of `context`, one at a time. Its processes end with it, or with this one."""

    def __init__(self, context: Any) -> None:
        self._connection, theirs = Pipe()
        owner = psutil.Process()
        # Forking twice puts the keeper out of reach of Ray, which kills a worker's children outright.
        if not (child := _fork()):
            _exit_after(lambda: None if _fork() else self._become_keeper(theirs, owner, context))
        with suppress(ChildProcessError):
            os.waitpid(child, 0)
        theirs.close()
        self.close = weakref.finalize(self, _dismiss, psutil.Process(self._receive()), os.getpid())
        """End the runner and whatever it started, and wait until they are gone. Any thread may call it."""

    def call(
        self,
        function: Callable[..., Iterator[Any]],
        arguments: tuple[Any, ...],
        limits: Limits,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Report:
        """Run the module-level generator `function(context, *arguments)` in the runner.

        `meanwhile` is called several times a second until it ends.
        """
        with suppress(ConnectionError):
            self._connection.send((pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL), limits))
        items, *ending = self._receive(meanwhile)
        return Report(list(map(pickle.loads, items)), *ending)

    def _receive(self, meanwhile: Callable[[], None] = lambda: None) -> Any:
        try:
            while not self._connection.poll(0.1):  # a signal that another thread takes would not end the wait
                meanwhile()
            return self._connection.recv()
        except (EOFError, ConnectionError):
            raise RunError("The process that watches the solvers was killed.") from None

    def _become_keeper(self, connection: Connection, owner: psutil.Process, context: Any) -> None:
        self._connection.close()
        os.setsid()  # Ctrl-C is for the owner, which decides what stops when.
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        adopt_orphans()
        _Keeper(connection, owner, context).serve()


class _Keeper:
    def __init__(self, connection: Connection, owner: psutil.Process, context: Any) -> None:
        self._connection, self._owner, self._context = connection, owner, context
        self._runner = 0
        self._line: Connection
        self._board: Pulse

    def serve(self) -> None:
        try:
            self._connection.send(os.getpid())
            while self._owner.is_running():
                if self._connection.poll(0.2):
                    self._connection.send(self._watch(*self._connection.recv()))
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            self._end_runner()

    def _watch(self, call: bytes, limits: Limits) -> Report:
        if is_new := not self._runner or bool(self._death()):
            self._start_runner()
        with suppress(ConnectionError):
            self._line.send_bytes(call)
        items, clock, is_open = list[bytes](), _Clock(limits, self._board), True
        if is_new:
            clock.note(_PAUSE)  # until the runner has started
        while True:
            if is_open and self._line.poll(clock.patience()):
                try:
                    kind, content = self._line.recv()
                except (EOFError, OSError):
                    is_open = False
                    continue
                if kind in (_DONE, _RAISED):
                    return Report(items, "done" if kind == _DONE else "error", content)
                if kind == _ITEM:
                    items.append(content)
                clock.note(kind)
            elif (cause := self._death()) or clock.is_up():
                self._end_runner()
                return Report(items, "crash" if cause else "timeout", cause)
            elif self._connection.poll(0 if is_open else 0.001) or not self._owner.is_running():
                sys.exit()  # the owner sends nothing while it waits, so it is gone

    def _start_runner(self) -> None:
        self._end_runner()
        self._board, (self._line, theirs) = share_board(), Pipe()
        if not (runner := _fork()):
            self._connection.close()
            self._line.close()
            _exit_after(lambda: _run(theirs, self._context))
        self._runner = runner
        theirs.close()

    def _death(self) -> str:
        """How the runner has ended, or "" if it lives. Orphans that have ended are cleared away too."""
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == self._runner:
                return how_it_ended(os.waitstatus_to_exitcode(ended[1]))
        return ""

    def _end_runner(self) -> None:
        if self._runner:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._runner, signal.SIGKILL)
            kill_descendants()
            remove_scratch(self._runner)
            self._runner = 0


class _Clock:
    """The time that one call has used of its `Limits`."""

    def __init__(self, limits: Limits, board: Pulse) -> None:
        self._limits, self._board, self._seen = limits, board, board.copy()
        self._last, self._pauses = time.monotonic(), 0
        self._item, self._slowness, self._beats = 0.0, 0.0, np.zeros(len(board))

    def patience(self) -> float:
        """How long to wait for the runner's next message."""
        left = np.inf if self._pauses else self._limits.item - self._item
        return max(0.0, min(_POLL_SECONDS, left))

    def note(self, kind: int) -> None:
        """Take account of a message."""
        self._item = 0.0 if kind == _ITEM else self._item + self._elapsed()
        self._last = time.monotonic()
        self._pauses += (kind == _PAUSE) - (kind == _GO_ON)

    def is_up(self) -> bool:
        """Whether a limit has been passed."""
        elapsed, counters = self._elapsed(), self._board.copy()
        held = (counters == self._seen) & (counters % 2 == 1)
        self._seen, self._beats, self._item = counters, (self._beats + elapsed) * held, self._item + elapsed
        self._slowness = max(0.0, self._slowness + elapsed * (1 if held.any() else -0.25))
        used = Limits(self._item, self._beats.max(), self._slowness)
        return any(seconds >= limit for seconds, limit in zip(used, self._limits, strict=True))

    def _elapsed(self) -> float:
        before, self._last = self._last, time.monotonic()
        # A longer gap means that the keeper itself was stopped, as SLURM does to a suspended job.
        return 0.0 if self._pauses else min(self._last - before, 1.0)


def _run(line: Connection, context: Any) -> None:
    """The runner's life."""
    from numba.core import event

    class Compilations(event.Listener):
        def on_start(self, _: Any) -> None:
            line.send((_PAUSE, ""))

        def on_end(self, _: Any) -> None:
            line.send((_GO_ON, ""))

    os.setpgid(0, 0)
    faulthandler.disable()  # a crash is reported once, by the run
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        signal.signal(number, signal.SIG_DFL)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    event.register("numba:compiler_lock", Compilations())
    function, arguments = line.recv()
    line.send((_GO_ON, ""))
    while True:
        try:
            for item in function(context, *arguments):
                _flush()
                line.send((_ITEM, pickle.dumps(item, pickle.HIGHEST_PROTOCOL)))
            line.send((_DONE, ""))
        except Exception as error:
            line.send((_RAISED, f"{type(error).__name__}: {error}"))
        function, arguments = line.recv()


def how_it_ended(status: int) -> str:
    """A process's exit status in words. A negative one is the signal that killed it."""
    if status < 0:
        return f"its process was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"its process ended with status {status}"


def _dismiss(keeper: psutil.Process, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        deadline = time.monotonic() + 10
        with suppress(psutil.NoSuchProcess):
            keeper.terminate()
            while (
                keeper.is_running()
                and keeper.status() != psutil.STATUS_ZOMBIE
                and time.monotonic() < deadline
            ):
                time.sleep(0.002)


def _fork() -> int:
    _flush()
    with warnings.catch_warnings(action="ignore"):  # of other threads, whose locks the child does not use
        return os.fork()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def _exit_after(work: Callable[[], Any]) -> NoReturn:
    """A forked process must never return into its parent's code."""
    try:
        work()
    finally:
        os._exit(0)
