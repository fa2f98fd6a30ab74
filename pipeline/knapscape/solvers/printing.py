"""What solvers print. It never reaches standard output, where it would spoil results such as JSON.

Each process gathers the start of it. A task takes that along to the driver, which keeps it in the run folder.
A command that makes no run shows it on standard error.
"""

import fcntl
import os
import sys
import tempfile

MOST_BYTES = 64 * 1024
"""So much is kept of what a run's solvers print."""

_gathered: list[str] = []


class Capture:
    """A file that takes the output of a guard's runners. Its keeper empties it, so that it cannot grow."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        fcntl.fcntl(self._file, fcntl.F_SETFL, os.O_APPEND)  # so that writers start again at its start
        self._room, self._unsent = MOST_BYTES, b""

    def redirect(self) -> None:
        """Send all output of the calling process here, that of compiled code and programs too."""
        for descriptor in (1, 2):
            os.dup2(self._file.fileno(), descriptor)
        # A notebook has put streams of its own in their place.
        sys.stdout = sys.stderr = open(1, "w", 1, "utf-8", "replace", closefd=False)  # noqa: SIM115

    def empty(self) -> None:
        """Keep what there is room for, and drop the rest."""
        if os.fstat(self._file.fileno()).st_size:
            data = os.pread(self._file.fileno(), self._room, 0)
            self._file.truncate(0)
            self._room, self._unsent = self._room - len(data), self._unsent + data

    def take(self) -> str:
        """What has been printed since the last time."""
        self.empty()
        data, self._unsent = self._unsent, b""
        return data.decode("utf-8", "replace")


def gather(text: str) -> None:
    """Hold `text` for `take_printed`."""
    if text:
        _gathered.append(text)


def take_printed() -> str:
    """What this process has gathered since the last time."""
    texts = _gathered.copy()
    del _gathered[: len(texts)]  # another thread may have added more
    return "".join(texts)


def show_printed() -> None:
    """Write `take_printed` to standard error."""
    if text := take_printed():
        print(text.rstrip("\n"), file=sys.stderr)
