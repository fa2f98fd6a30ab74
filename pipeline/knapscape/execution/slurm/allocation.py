"""The nodes that SLURM gave this job."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass

from knapscape.errors import RunError, require
from knapscape.execution.slurm.commands import host_names, job_fields, persist


@dataclass(frozen=True)
class Allocation:
    """The job that this process is the batch script of."""

    job: str
    """The id for scontrol: ARRAY_TASK for a task of an array, whose plain id may mean the whole array."""
    restarts: int
    head: str
    cpus: dict[str, int]
    """CPUs by node. Ray would count all of a node's, whoever holds them."""

    @staticmethod
    def current() -> "Allocation":
        """Read the job from SLURM's variables."""
        variables = os.environ
        require("SLURMD_NODENAME" in variables, "This is not a SLURM job. Start the script with sbatch")
        job, restarts = _identity()
        nodes = host_names(variables["SLURM_JOB_NODELIST"])
        cpus = dict(zip(nodes, cpu_counts(variables["SLURM_JOB_CPUS_PER_NODE"]), strict=True))
        return Allocation(job, restarts, variables["SLURMD_NODENAME"], cpus)

    @property
    def workers(self) -> list[str]:
        """The nodes other than the head."""
        return [node for node in self.cpus if node != self.head]

    def is_running(self) -> bool:
        """False once the job has been cancelled, pre-empted or requeued. A `RunError` if SLURM cannot say."""
        return persist(lambda: job_fields(self.job, "State")) == [["RUNNING"]]


def _identity() -> tuple[str, int]:
    """`Allocation.job` and `Allocation.restarts`."""
    variables = os.environ
    job = own_id = variables["SLURM_JOB_ID"]
    if "SLURM_ARRAY_TASK_ID" in variables:
        job = f"{variables['SLURM_ARRAY_JOB_ID']}_{variables['SLURM_ARRAY_TASK_ID']}"
    restarts = int(variables.get("SLURM_RESTART_COUNT", 0))
    if job != own_id or restarts:
        # SLURM sets these only where they apply, so they may be those of the job that sbatch was called in.
        fields = ("JobID", "ArrayJobID", "ArrayTaskID", "RestartCnt")
        with suppress(RunError):
            for plain_id, array, task, count in persist(lambda: job_fields(own_id, *fields)):
                if plain_id == own_id:
                    return f"{array}_{task}" if task.isdigit() else own_id, int(count)
    return job, restarts


def cpu_counts(text: str) -> list[int]:
    """Expand SLURM's list of counts: "72(x2),36" is [72, 72, 36]."""
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", text)
    return [int(cpus) for cpus, repeats in groups for _ in range(int(repeats or 1))]
