"""Calling SLURM's commands, without a shell and in bounded time."""

import subprocess

from pipeline.errors import RunError

_PATIENCE = 120
"""Seconds. sbatch and scontrol retry for minutes when the controller is away or its queue is full."""


def call(*command: str, script: str = "") -> str:
    """Run a command with `script` as its input, and return its output. A failure is a `RunError`."""
    try:
        result = subprocess.run(command, input=script, capture_output=True, text=True, timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        raise RunError(f"{command[0]} did not answer in {_PATIENCE} s; check SLURM with squeue") from None
    if result.returncode:
        raise RunError(f"{command[0]} failed: {result.stderr.strip() or result.stdout.strip()}")
    return result.stdout.strip()
