"""Saving figures side by side. Drawing takes most of a report's time, and Matplotlib uses one core."""

import os
import signal
import warnings
from collections import deque
from contextlib import suppress
from pathlib import Path

from matplotlib.backends import backend_agg, backend_pdf  # noqa: F401  (once, and not in every copy)
from matplotlib.figure import Figure

from pipeline.files import replacing
from pipeline.runtime.limits import usable_cpus

_MOST_AT_ONCE = 4


class Easel:
    """Saves each figure as PNG and PDF in a forked copy of this process, which has nothing to import."""

    def __init__(self) -> None:
        self._is_alone = usable_cpus() == 1
        self._under_way: deque[tuple[int, Figure, Path]] = deque()

    def save(self, figure: Figure, stem: Path) -> None:
        """Write `stem`.png and `stem`.pdf, at the latest in `finish`."""
        if self._is_alone:
            _save(figure, stem)
            return
        if len(self._under_way) == _MOST_AT_ONCE:
            self._await_oldest()
        try:
            # Python warns of other threads, but the copy uses none of their locks.
            with warnings.catch_warnings(action="ignore"):
                child = os.fork()
        except OSError:  # there is no memory for a copy
            _save(figure, stem)
            return
        if not child:
            try:
                _save(figure, stem)
                os._exit(0)
            finally:
                os._exit(1)
        self._under_way.append((child, figure, stem))

    def finish(self) -> None:
        """Wait until all the files are written."""
        while self._under_way:
            self._await_oldest()

    def close(self) -> None:
        """Abandon the figures that are not yet written."""
        while self._under_way:
            child = self._under_way.pop()[0]
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)

    def _await_oldest(self) -> None:
        (child, figure, stem), status = self._under_way[0], 1
        with suppress(ChildProcessError):  # the user's program may collect all children itself
            status = os.waitpid(child, 0)[1]
        self._under_way.popleft()
        if status:
            _save(figure, stem)  # so that its error is raised here


def _save(figure: Figure, stem: Path) -> None:
    # With a layout engine in place, each file would cost a second drawing.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    with replacing(stem.with_name(f"{stem.name}.png")) as file:
        figure.savefig(file, format="png", metadata={"Software": None})
    with replacing(stem.with_name(f"{stem.name}.pdf")) as file:
        figure.savefig(file, format="pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None})
