"""A helper process that cannot outlive its parent, and takes everything that it started with it.

Ray and MLflow each run in one. They read their settings from the environment, replace signal handlers, block
for minutes on a dead server and may exit the process, none of which should happen to a notebook or to the
process that owns the checkpoint. The helper's standard input is its lifeline: the kernel closes that pipe
however the parent ends, `kill -9` included.
"""

import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import NoReturn

from knapscape.files import PACKAGE
from knapscape.processes import adopt_orphans, kill_descendants

_LONGEST_SCRATCH_PARENT = 20
"""Ray keeps sockets in the scratch folder, and a socket's path has room for about 100 bytes."""


def import_path() -> list[str]:
    """This process's `sys.path`, in a form that finds the same modules in any working directory."""
    return list(dict.fromkeys(str(Path(entry).absolute()) for entry in [*sys.path, str(PACKAGE.parent)]))


class HelperProcess:
    """The parent's side: starts `main()` of `module`, which calls `attach`, and talks to it by `connection`.

    `environment` is given the helper's scratch folder and returns the variables to add.
    """

    def __init__(self, module: str, environment: Callable[[Path], dict[str, str]], cwd: Path | None = None):
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_SCRATCH_PARENT
        self._scratch = Path(tempfile.mkdtemp(prefix="knapscape-", dir=None if short else "/tmp"))
        self.connection, theirs = Pipe()
        code = f"from {module} import main; main()"
        with theirs, (self._scratch / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", code, str(theirs.fileno()), self._scratch],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                cwd=cwd,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(import_path())} | environment(self._scratch),
                start_new_session=True,  # Ctrl-C is for the parent, which decides what stops when.
            )

    def last_words(self) -> str:
        """The last line that the helper printed, to explain its death."""
        with suppress(OSError, IndexError):
            return (self._scratch / "log").read_text("utf-8", "replace").strip().splitlines()[-1]
        return "it left no message"

    def close(self) -> None:
        """End the helper and its descendants, and wait until they are gone."""
        assert self.process.stdin is not None
        if self.process.stdin.closed:
            return
        self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=10)
        # In case the helper hangs, or was killed before it could clear up.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.connection.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


def attach() -> tuple[Connection, Path]:
    """The helper's side: watch the lifeline, and return the connection and the scratch folder."""
    gc.set_threshold(50_000)  # Ray and MLflow load faster with fewer collections
    descriptor, scratch = int(sys.argv[1]), Path(sys.argv[2])
    os.set_inheritable(descriptor, False)
    adopt_orphans()
    threading.Thread(target=_leave, args=(scratch,), daemon=True).start()
    return Connection(descriptor), scratch


def linger() -> NoReturn:
    """Wait in the helper until the parent lets go: exiting earlier would skip the clearing up."""
    while True:
        signal.pause()


def _leave(scratch: Path) -> None:
    os.read(0, 1)
    kill_descendants()
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)
