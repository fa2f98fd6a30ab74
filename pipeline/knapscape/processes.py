"""Ending all the processes that this one has started."""

import ctypes
import sys
from contextlib import suppress
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Make orphaned descendants this process's children, so that none escapes `kill_descendants`."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def children_of(process: int) -> set[int] | None:
    """Quickly, since psutil would look at every process of the machine. None where Linux does not say."""
    with suppress(OSError):
        threads = Path(f"/proc/{process}/task").iterdir()
        return {int(child) for thread in threads for child in (thread / "children").read_bytes().split()}
    return None


def kill_descendants() -> None:
    """End all that this process has started, directly or not, and wait until it is gone."""
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(descendants, timeout=1)
