"""Calling SLURM's commands, without a shell and in bounded time."""

import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from knapscape.errors import RunError

_PATIENCE = 120
"""Seconds. sbatch and scontrol retry for minutes when the controller is away or its queue is full."""

_RETRIES = 2
_RETRY_SECONDS = 5

_Answer = TypeVar("_Answer")


class Unanswered(RunError):
    """SLURM's controller did not answer in time. It may still do what it was asked."""


def call(*command: str, script: str = "", environment: dict[str, str] | None = None) -> str:
    """Run a command with `script` as its input, and return its output. A failure is a `RunError`."""
    try:
        result = subprocess.run(
            command, input=script, capture_output=True, text=True, env=environment, timeout=_PATIENCE
        )
    except subprocess.TimeoutExpired:
        raise Unanswered(f"{command[0]} did not answer in {_PATIENCE} s") from None
    if result.returncode:
        reason = result.stderr.strip() or result.stdout.strip()
        raise (Unanswered if "Socket timed out" in reason else RunError)(f"{command[0]} failed: {reason}")
    return result.stdout.strip()


def persist(request: Callable[[], _Answer]) -> _Answer:
    """Make a request up to three times, because a busy controller must not end an unattended run."""
    for _ in range(_RETRIES):
        with suppress(RunError):
            return request()
        time.sleep(_RETRY_SECONDS)
    return request()


def job_fields(job: str, *fields: str) -> list[list[str]]:
    """The `fields` of `squeue --Format`, in a row for `job`, or for each task if `job` is a whole array."""
    columns = ",".join(f"{field}:0|" for field in fields)  # The width 0 is as wide as the value.
    answer = call("squeue", "--noheader", "--states=all", f"--jobs={job}", f"--Format={columns}")
    rows = [[value.strip() for value in line.split("|")[:-1]] for line in answer.splitlines() if "|" in line]
    if not rows:
        raise RunError(f"squeue does not list job {job}")
    return rows


def host_names(nodes: str) -> list[str]:
    """Expand SLURM's list of nodes: "n[1-2]" is ["n1", "n2"]."""
    return call("scontrol", "show", "hostnames", nodes).split()
