"""Saving figures side by side. Drawing takes most of a report's time, and Matplotlib uses one core."""

import multiprocessing
import os
import sys
import warnings
from collections import deque
from contextlib import suppress
from multiprocessing.context import ForkProcess
from pathlib import Path

from matplotlib.backends import backend_agg, backend_pdf  # noqa: F401  (once, and not in every copy)
from matplotlib.figure import Figure

from knapscape.execution.limits import usable_cpus
from knapscape.files import replacing

_MOST_AT_ONCE = 4


class FigureSaver:
    """Saves each figure as PNG and PDF in a forked copy of this process, which has nothing to import."""

    def __init__(self) -> None:
        is_safe = sys.platform == "linux"  # the system libraries of macOS may crash after a fork
        self._may_fork = is_safe and usable_cpus() > 1 and not multiprocessing.current_process().daemon
        self._under_way: deque[tuple[ForkProcess, Figure, Path]] = deque()

    def save(self, figure: Figure, stem: Path) -> None:
        """Write `stem`.png and `stem`.pdf, at the latest in `finish`."""
        if len(self._under_way) == _MOST_AT_ONCE:
            self._await_oldest()
        if self._may_fork:
            # Python warns of other threads, but the copy uses none of their locks. It may find no memory.
            with warnings.catch_warnings(action="ignore"), suppress(OSError):
                process = ForkProcess(target=_save_quietly, args=(figure, stem))
                process.start()
                self._under_way.append((process, figure, stem))
                return
        _save(figure, stem)

    def finish(self) -> None:
        """Wait until all the files are written."""
        while self._under_way:
            self._await_oldest()

    def close(self) -> None:
        """Abandon the figures that are not yet written."""
        while self._under_way:
            process = self._under_way.pop()[0]
            process.kill()
            process.join()

    def _await_oldest(self) -> None:
        process, figure, stem = self._under_way[0]
        process.join()
        self._under_way.popleft()
        if process.exitcode != 0:
            _save(figure, stem)  # so that its error is raised here


def _save_quietly(figure: Figure, stem: Path) -> None:
    """Leave at once, without the exit handlers of the process that this is a copy of."""
    with suppress(Exception):
        _save(figure, stem)
        os._exit(0)
    os._exit(1)


def _save(figure: Figure, stem: Path) -> None:
    # With a layout engine in place, each file would cost a second drawing.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    with replacing(stem.with_name(f"{stem.name}.png")) as file:
        figure.savefig(file, format="png", metadata={"Software": None})
    with replacing(stem.with_name(f"{stem.name}.pdf")) as file:
        figure.savefig(file, format="pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None})
