"""The batch process of a job: starts Ray and the driver, and requeues the job before its time limit."""

import logging
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from types import FrameType

from knapscape.errors import RunError
from knapscape.execution.slurm.allocation import Allocation
from knapscape.execution.slurm.commands import call, persist
from knapscape.execution.slurm.parameters import SlurmParameters
from knapscape.execution.slurm.steps import POLL_SECONDS, RayCluster
from knapscape.execution.slurm.watch import Watch, advice

log = logging.getLogger(__name__)

_REMINDER_SECONDS = 5


class Supervisor:
    """Runs one turn of a job. It takes SIGUSR1 and SIGTERM from the moment it is made."""

    def __init__(self) -> None:
        self.signals: set[int] = set()
        for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._note)
        self.allocation = Allocation.current()

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.signals.add(number)

    def run(self, folder: Path, parameters: SlurmParameters) -> int:
        """Resume the run in `folder` on the job's nodes, and return the job's exit status."""
        job = self.allocation
        log.info("Job %s, turn %d: %s", job.job, job.restarts + 1, folder)
        may_requeue = job.restarts < parameters.requeues
        watch = Watch(job.job, job.head, len(job.workers), may_requeue, str(folder))
        try:
            with closing(RayCluster(job, watch)) as cluster:
                address = cluster.start(parameters.join_seconds, abandoned=lambda: bool(self.signals))
                status = self._drive(folder, address, cluster, parameters) if address else 1
                head_lost = bool(status) and not self.signals and _ends_soon(cluster)
            if status and (signal.SIGUSR1 in self.signals or head_lost) and self._is_wanted():
                self._requeue(parameters.requeues)
            elif status:
                log.info("The run is unfinished, and the job ends with status %d. %s", status, advice(folder))
        except RunError as error:
            raise RunError(f"{error}. {advice(folder)}") from None
        return status

    def _is_wanted(self) -> bool:
        """Whether nobody has cancelled the job, which a requeue would bring back."""
        if not self._is_told_to_end():
            try:
                if not self.allocation.is_running():  # scancel's SIGTERM may not have arrived yet
                    return False
            except RunError as error:  # after so many tries it has had time to arrive
                log.warning("%s. The job counts as running unless it has been told to end.", error)
        return not self._is_told_to_end()

    def _is_told_to_end(self) -> bool:
        return bool(self.signals - {signal.SIGUSR1})

    def _requeue(self, limit: int) -> None:
        reason = "The time limit is near" if signal.SIGUSR1 in self.signals else "The Ray head was lost"
        if self.allocation.restarts >= limit:
            raise RunError(f"{reason}, and slurm.requeues={limit} allows no further turn")
        log.info("%s, so job %s requeues itself and will go on unattended.", reason, self.allocation.job)
        # SLURM answers with a SIGTERM to the whole job, and scontrol inherits this.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        persist(lambda: call("scontrol", "requeue", self.allocation.job))

    def _drive(self, folder: Path, address: str, cluster: RayCluster, parameters: SlurmParameters) -> int:
        # The driver is a process of its own, so that the job can requeue even if it hangs or is killed.
        resume = [sys.executable, "-P", "-m", "knapscape", "resume", str(folder)]
        driver = subprocess.Popen(
            [*resume, "ray=cluster", f"ray.address='{address}'"], env=cluster.environment
        )
        while driver.poll() is None and not self.signals and cluster.check():
            time.sleep(POLL_SECONDS)
        # The signal is repeated: one that another thread takes does not wake a main thread that is waiting.
        for _ in range(parameters.warning_seconds // 2 // _REMINDER_SECONDS):
            driver.send_signal(min(self.signals, default=signal.SIGTERM))
            with suppress(subprocess.TimeoutExpired):
                driver.wait(_REMINDER_SECONDS)
        driver.kill()
        status = driver.wait()
        return status if status >= 0 else 128 - status


def _ends_soon(cluster: RayCluster) -> bool:
    """Whether the head is lost. The driver can notice that a moment before SLURM does."""
    deadline = time.monotonic() + _REMINDER_SECONDS
    while not cluster.steps[0].ended and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return cluster.steps[0].ended
