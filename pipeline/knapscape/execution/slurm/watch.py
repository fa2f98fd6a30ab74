"""Requeueing a job whose first node has died, from one of its other nodes.

A job asks SLURM to carry on when a node fails (`--no-kill`), so that it can do without a worker. SLURM then
does the same for the first node, although the batch process died with it, and the job idles until its time
limit. So each worker node listens for the batch process, and asks SLURM what has happened once it is silent.
"""

import random
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from knapscape.errors import RunError
from knapscape.execution.slurm.commands import call, host_names, job_fields, persist
from knapscape.execution.slurm.script import LOG

_SILENT_SECONDS = 15
_PAUSE_SECONDS_PER_WORKER = 10
_LONGEST_PAUSE_SECONDS = 600


class Watch(NamedTuple):
    """What a worker node knows of its job. `folder` is the run's, and `workers` counts the worker nodes."""

    job: str
    first_node: str
    workers: int
    may_requeue: bool
    folder: str

    def keep(self, silence: Callable[[], float]) -> None:
        """Watch for ever. `silence()` gives the seconds since the batch process was last heard."""
        longest_pause = min(_PAUSE_SECONDS_PER_WORKER * self.workers, _LONGEST_PAUSE_SECONDS)
        while True:
            # Random pauses spread the workers' questions, so that a large job does not flood the controller.
            time.sleep(random.uniform(1, longest_pause))
            with suppress(RunError, OSError):
                if silence() > _SILENT_SECONDS and self._is_headless():
                    self._end_turn()

    def _is_headless(self) -> bool:
        """Whether the job still runs, and SLURM has taken its first node from it. Silence proves nothing."""
        [(state, nodes)] = job_fields(self.job, "State", "NodeList")
        return state == "RUNNING" and self.first_node not in host_names(nodes)

    def _end_turn(self) -> None:
        obstacle = "slurm.requeues allows no further turn"
        if self.may_requeue:
            self._report(f"so job {self.job} requeues itself and will go on unattended.")
            try:
                persist(lambda: call("scontrol", "requeue", self.job) if self._is_headless() else "")
                return
            except RunError as error:
                obstacle = str(error)
        if self._is_headless():  # Another worker may have requeued the job meanwhile.
            self._report(f"and {obstacle}. {advice(Path(self.folder))}")
            call("scancel", self.job)

    def _report(self, consequence: str) -> None:
        # What a step prints reaches the job's log by way of the first node.
        with suppress(OSError), Path(self.folder, LOG).open("a", encoding="utf-8") as log:
            log.write(f"The first node, {self.first_node}, was lost, {consequence}\n")


def advice(folder: Path) -> str:
    """What to tell the user when a job ends before the run in `folder` has."""
    return f"To go on in a new job: knapscape submit resume {shlex.quote(str(folder))}"
