"""Running users' solvers in a process that may hang or crash, and that can always be ended.

Ray cannot do this for us: `ray=serial` has no Ray, and a worker that Ray kills takes seconds to replace and
leaves its programs running. So a `Guard` forks a *keeper*, which runs nobody's code. The keeper forks a
*runner*, times it, and replaces it within milliseconds. Both start as copies of the process that asked, so
nothing has to be imported, compiled or pickled again.
"""

import ctypes
import faulthandler
import io
import os
import pickle
import signal
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple, NoReturn

import numpy as np
import psutil

from knapscape.errors import RunError
from knapscape.files import remove_scratch
from knapscape.kernels.heartbeat import Heartbeat, share_board
from knapscape.processes import adopt_orphans, children_of, kill_descendants
from knapscape.solvers.clock import Clock, Watch
from knapscape.solvers.printing import Capture, gather

_POLL_SECONDS = 0.01
_PR_SET_PDEATHSIG = 1
_STACK_BYTES = 256 * 2**20  # only reserved, and enough for deep recursion
_DONE, _RAISED = b"done", b"raised "
"""How a runner's last message starts. Any other is a pickled item, which may be large."""


class Limits(NamedTuple):
    """When the keeper ends a search that calls its solvers itself, in seconds. Other calls use `Clock`."""

    beat: float = np.inf
    """For one beat of the search's heartbeat."""
    slowness: float = np.inf
    """For beats that outlast a poll and the `usual`, added up while they come close together."""
    usual: float = 0.0


_NO_LIMITS = Limits()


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

        def start_keeper() -> None:
            # Forking twice puts the keeper out of reach of Ray, which kills a worker's children outright.
            if not (child := _fork()):
                _exit_after(lambda: None if _fork() else self._become_keeper(theirs, owner, context))
            with suppress(ChildProcessError):
                os.waitpid(child, 0)

        _in_new_thread(start_keeper)
        theirs.close()
        self.close = weakref.finalize(
            self, _dismiss, psutil.Process(pickle.loads(self._receive())), os.getpid()
        )
        """End the runner and whatever it started, and wait until they are gone. Any thread may call it."""

    def call(
        self,
        function: Callable[..., Iterator[Any]],
        arguments: tuple[Any, ...],
        limits: Limits = _NO_LIMITS,
        meanwhile: Callable[[], None] = lambda: None,
        fresh: bool = False,
        last: bool = False,
    ) -> Report:
        """Run the module-level generator `function(context, *arguments)` in the runner.

        `meanwhile` is called several times a second until it ends. If `fresh`, the runner is a new one. If
        `last`, it ends with this call, as does all that it started, and the next one is forked meanwhile.
        """
        with suppress(ConnectionError):
            call = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
            self._connection.send((call, limits, fresh, last))
        count, ending, cause, printed = pickle.loads(self._receive(meanwhile))
        gather(printed)
        stream = io.BytesIO(self._receive())
        return Report([pickle.load(stream) for _ in range(count)], ending, cause)

    def _receive(self, meanwhile: Callable[[], None] = lambda: None) -> bytes:
        try:
            while not self._connection.poll(0.1):  # a signal that another thread takes would not end the wait
                meanwhile()
            return self._connection.recv_bytes()
        except (EOFError, ConnectionError):
            raise RunError("The process that watches the solvers was killed.") from None

    def _become_keeper(self, connection: Connection, owner: psutil.Process, context: Any) -> None:
        self._connection.close()
        os.setsid()  # Ctrl-C is for the owner, which decides what stops when.
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        adopt_orphans()
        _Keeper(connection, owner, context).serve()


class _Runner(NamedTuple):
    process: int
    line: Connection
    board: Heartbeat
    clock: Clock


class _Keeper:
    def __init__(self, connection: Connection, owner: psutil.Process, context: Any) -> None:
        self._connection, self._owner, self._context = connection, owner, context
        self._runner: _Runner | None = None
        self._spare: _Runner | None = None
        self._dying: set[int] = set()
        self._capture = Capture()

    def serve(self) -> None:
        # Not `sys.exit`: inside a finaliser or the hooks of a fork, Python would print that and go on.
        signal.signal(signal.SIGTERM, lambda *_: _exit_after(self._end_runner))
        try:
            self._connection.send(os.getpid())
            while self._owner.is_running():
                if self._connection.poll(0.2):
                    self._answer(*self._connection.recv())
        finally:
            self._end_runner()

    def _answer(self, call: bytes, limits: Limits, fresh: bool, last: bool) -> None:
        if self._runner and (fresh or self._death(self._runner)):
            self._end_runner()
        if not self._runner:
            spare, self._spare = self._spare, None
            self._runner = spare if spare and not self._death(spare) else self._new_runner()
        with suppress(ConnectionError):
            self._runner.line.send_bytes(call)
        if last:
            self._spare = self._spare or self._new_runner()
        report = self._watch(self._runner, limits)
        if last and self._runner and self._has_started_more(self._runner):
            self._end_runner()
        self._connection.send((len(report.items), report.ending, report.cause, self._capture.take()))
        self._connection.send_bytes(b"".join(report.items))
        if last and self._runner:  # nothing can outlive it, so there is no need to wait until it is gone
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._runner.process, signal.SIGKILL)
            self._dying.add(self._runner.process)
            self._runner = None

    def _watch(self, runner: _Runner, limits: Limits) -> Report:
        items, is_open = list[bytes](), True
        watch, pulses = Watch(runner.clock, runner.process), _Pulses(limits, runner.board)
        while True:
            if is_open and runner.line.poll(_POLL_SECONDS):
                try:
                    message = runner.line.recv_bytes()
                except (EOFError, OSError):
                    is_open = False
                    continue
                if message == _DONE:
                    return Report(items, "done")
                if message.startswith(_RAISED):
                    return Report(items, "error", message.removeprefix(_RAISED).decode())
                items.append(message)
                continue
            self._capture.empty()
            elapsed = watch.elapsed()
            is_late = watch.items_if_late() == len(items) or (
                not watch.is_paused and pulses.are_late(elapsed)
            )
            if (cause := self._death(runner)) or is_late:
                items += _last_items(runner.line) if cause else []
                self._end_runner()
                return Report(items, "crash" if cause else "timeout", cause)
            if self._connection.poll(0 if is_open else 0.001) or not self._owner.is_running():
                sys.exit()  # the owner sends nothing while it waits, so it is gone

    def _new_runner(self) -> _Runner:
        board, clock, (line, theirs) = share_board(), Clock(), Pipe()
        if not (process := _fork()):
            for ours in (self._connection, line, *([self._runner.line] if self._runner else [])):
                ours.close()
            self._capture.redirect()
            _exit_after(lambda: _run(theirs, self._context, clock))
        theirs.close()
        return _Runner(process, line, board, clock)

    def _death(self, runner: _Runner) -> str:
        """How the `runner` has ended, or "" if it lives. Orphans that have ended are cleared away too."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                self._dying.discard(ended[0])
                if ended[0] == runner.process:
                    return how_it_ended(os.waitstatus_to_exitcode(ended[1]))
                if self._spare and ended[0] == self._spare.process:
                    self._spare = None
        except ChildProcessError:
            return "its process has ended"
        return ""

    def _has_started_more(self, runner: _Runner) -> bool:
        """Whether there may be a process below this one that is no runner."""
        known = {runner.process, *self._dying, *([self._spare.process] if self._spare else [])}
        its, own = children_of(runner.process), children_of(os.getpid())
        return own is None or its != set() or not own <= known

    def _end_runner(self) -> None:
        """End every process below this one, and wait until they are gone."""
        if self._runner:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._runner.process, signal.SIGKILL)
        if self._runner or self._spare or self._dying:
            kill_descendants()
        if self._runner:
            remove_scratch(self._runner.process)
        self._runner, self._spare, self._dying = None, None, set()


def _last_items(line: Connection) -> list[bytes]:
    """What a runner sent just before it died."""
    items = []
    with suppress(EOFError, OSError):
        while line.poll(0):
            if not (message := line.recv_bytes()).startswith((_DONE, _RAISED)):
                items.append(message)
    return items


class _Pulses:
    """The time that the searches on a `board` have used of their `Limits`."""

    def __init__(self, limits: Limits, board: Heartbeat) -> None:
        self._limits, self._board, self._seen = limits, board, board.copy()
        self._slowness, self._beats = 0.0, np.zeros(len(board))

    def are_late(self, elapsed: float) -> bool:
        """Whether a limit has been passed, now that so many more seconds have `elapsed`."""
        counters = self._board.copy()
        held = (counters == self._seen) & (counters % 2 == 1)
        self._seen, self._beats = counters, (self._beats + elapsed) * held
        self._slowness = max(
            0.0, self._slowness + elapsed * (1 if self._beats.max() > self._limits.usual else -0.25)
        )
        return self._beats.max() >= self._limits.beat or self._slowness >= self._limits.slowness


def _run(line: Connection, context: Any, clock: Clock) -> None:
    """The runner's life."""
    from numba.core import event

    class Compilations(event.Listener):
        def on_start(self, _: Any) -> None:
            clock.pause()

        def on_end(self, _: Any) -> None:
            clock.go_on()

    os.setpgid(0, 0)
    faulthandler.disable()  # a crash is reported once, by the run
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        signal.signal(number, signal.SIG_DFL)
    libc = ctypes.CDLL(None)
    if sys.platform == "linux":
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    event.register("numba:compiler_lock", Compilations())
    function, arguments = line.recv()
    clock.attach()
    while True:
        try:
            _send_items(line, function(context, *arguments), clock)
            _flush()
            libc.fflush(None)
            line.send_bytes(_DONE)
        except Exception as error:
            clock.stop()
            line.send_bytes(_RAISED + f"{type(error).__name__}: {error}".encode(errors="replace"))
        function, arguments = line.recv()


def _send_items(line: Connection, items: Iterator[Any], clock: Clock) -> None:
    clock.count_items(0)
    for count, item in enumerate(items, 1):
        line.send_bytes(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        clock.count_items(count)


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


def _in_new_thread(work: Callable[[], None]) -> None:
    """Run `work`, which forks, on a thread that has never used a library.

    The thread pools of OpenMP and of HiGHS belong to the thread that started them, and do not survive a fork.
    A copy of that thread would wait for them for ever, where a copy of a new thread starts its own.
    """
    usual = threading.stack_size(_STACK_BYTES)
    try:
        thread = threading.Thread(target=work, name="guard")
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()


def _fork() -> int:
    _flush()
    ctypes.CDLL(None).fflush(None)  # or the child would print again what C has buffered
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
