"""Calling SLURM's commands, without a shell and in bounded time."""

import subprocess

from pipeline.errors import RunError

_PATIENCE = 120
"""Seconds. sbatch and scontrol retry for minutes when the controller is away or its queue is full."""


class Unanswered(RunError):
    """SLURM's controller did not answer in time. It may still do what it was asked."""


def call(*command: str, script: str = "") -> str:
    """Run a command with `script` as its input, and return its output. A failure is a `RunError`."""
    try:
        result = subprocess.run(command, input=script, capture_output=True, text=True, timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        raise Unanswered(f"{command[0]} did not answer in {_PATIENCE} s") from None
    if result.returncode:
        reason = result.stderr.strip() or result.stdout.strip()
        raise (Unanswered if "Socket timed out" in reason else RunError)(f"{command[0]} failed: {reason}")
    return result.stdout.strip()
