"""Progress on standard error: a bar on a terminal, and otherwise an occasional line."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from knapscape.execution.tasks import Tasks

log = logging.getLogger(__name__)

_FIRST_LINE_SECONDS = 5


class Estimate:
    """Time left, from the pace of the work that was really done: replayed steps and start-up are left out."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.done = 0
        self._computed = 0

    def advance(self, steps: int, replayed: bool) -> None:
        """Count finished steps."""
        self.done += steps
        self._computed += 0 if replayed else steps

    def describe(self, seconds: float) -> str:
        """The count, and the time left after `seconds` of work."""
        text = f"{self.done:,}/{self.total:,}"
        if self._computed and self.done < self.total:
            left = round(seconds * (self.total - self.done) / self._computed)
            text += f", {timedelta(seconds=left)} left"
        return text


@contextmanager
def progress(label: str, total: int, tasks: Tasks, silence: float = 60) -> Iterator[Callable[..., None]]:
    """Yield `advance(n=1)`, which counts steps towards `total`.

    It also takes whether they were `replayed`, by default as the latest task was, and `more` for the total.
    """
    estimate, opened = Estimate(total), time.monotonic()
    with _bar(label, total) if sys.stderr.isatty() else _lines(label, silence) as show:

        def advance(n: int = 1, replayed: bool | None = None, more: int = 0) -> None:
            estimate.total += more
            estimate.advance(n, tasks.replaying if replayed is None else replayed)
            if n:
                seconds = time.monotonic() - max(opened, tasks.began or opened)
                show(estimate.done / max(estimate.total, 1), estimate.describe(seconds))

        yield advance


@contextmanager
def _lines(label: str, silence: float) -> Iterator[Callable[[float, str], None]]:
    gap: float = _FIRST_LINE_SECONDS
    due = time.monotonic() + gap

    def show(share: float, text: str) -> None:
        nonlocal gap, due
        if share >= 1 or time.monotonic() >= due:
            log.info("%s: %s", label, text)
            gap = min(2 * gap, silence)
            due = time.monotonic() + gap

    yield show


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[float, str], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[text]}")
    bar = Progress(*columns, console=Console(stderr=True), refresh_per_second=2, redirect_stdout=False)
    task = bar.add_task(label, total=1, text=f"0/{total:,}")
    terminal = sys.stderr
    loggers = logging.getLogger(), logging.getLogger("knapscape")
    handlers = [
        handler
        for logger in loggers
        for handler in logger.handlers
        if isinstance(handler, logging.StreamHandler) and handler.stream is terminal
    ]
    with bar:
        # rich has now replaced sys.stderr with a stream that prints above the bar and not through it.
        for handler in handlers:
            handler.setStream(sys.stderr)
        try:
            yield lambda share, text: bar.update(task, completed=share, text=text)
        finally:
            for handler in handlers:
                handler.setStream(terminal)
