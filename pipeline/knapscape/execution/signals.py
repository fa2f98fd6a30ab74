"""Stopping on Ctrl-C, SIGTERM and SIGUSR1."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from knapscape.errors import RunError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)


class Stopped(RunError):
    """A signal stopped the run. The message says how to go on."""


class Signals:
    """A context in which the stop signals raise `Stopped`. Off the main thread it has no effect."""

    def __init__(self) -> None:
        self.received: signal.Signals | None = None
        self._held = False
        self._previous: dict[signal.Signals, Any] = {}

    def __enter__(self) -> "Signals":
        if threading.current_thread() is threading.main_thread():
            self._previous = {number: signal.signal(number, self._handle) for number in STOP_SIGNALS}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            # None is a handler that was installed from C, which Python cannot put back.
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def check(self) -> None:
        """Raise `Stopped` if a signal has come. A library may have swallowed the first one."""
        if self.received is not None:
            raise Stopped(f"Stopped by {self.received.name}.")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Only note signals during the block, so that a second Ctrl-C cannot cut clearing up short."""
        before, self._held = self._held, True
        try:
            yield
        finally:
            self._held = before

    def _handle(self, number: int, _: FrameType | None) -> None:
        first = self.received is None
        self.received = self.received or signal.Signals(number)
        if first and not self._held:
            self.check()
