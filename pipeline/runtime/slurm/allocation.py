"""The nodes that SLURM gave this job."""

import os
import re
import socket
from dataclasses import dataclass

from pipeline.errors import RunError, require
from pipeline.runtime.slurm.commands import call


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
        job = variables["SLURM_JOB_ID"]
        if "SLURM_ARRAY_TASK_ID" in variables:
            job = f"{variables['SLURM_ARRAY_JOB_ID']}_{variables['SLURM_ARRAY_TASK_ID']}"
        nodes = call("scontrol", "show", "hostnames", variables["SLURM_JOB_NODELIST"]).split()
        cpus = dict(zip(nodes, cpu_counts(variables["SLURM_JOB_CPUS_PER_NODE"]), strict=True))
        return Allocation(
            job, int(variables.get("SLURM_RESTART_COUNT", 0)), variables["SLURMD_NODENAME"], cpus
        )

    @property
    def workers(self) -> list[str]:
        """The nodes other than the head."""
        return [node for node in self.cpus if node != self.head]

    def head_address(self) -> str:
        """This node's address on the way to the workers. Its own name often resolves to loopback."""
        description = call("scontrol", "show", "node", self.workers[0])
        peer = description.partition("NodeAddr=")[2].split()[0]
        try:
            family, kind, _, _, address = socket.getaddrinfo(peer, 9, type=socket.SOCK_DGRAM)[0]
            with socket.socket(family, kind) as probe:
                probe.connect(address)  # Picks a route, and sends nothing.
                return str(probe.getsockname()[0])
        except OSError as error:
            raise RunError(f"Node {self.head} has no route to {self.workers[0]} ({peer}): {error}") from None

    def is_running(self) -> bool:
        """False once the job has been cancelled, pre-empted or requeued."""
        return call("squeue", "--noheader", "--states=all", f"--jobs={self.job}", "--format=%T") == "RUNNING"


def cpu_counts(text: str) -> list[int]:
    """Expand SLURM's list of counts: "72(x2),36" is [72, 72, 36]."""
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", text)
    return [int(cpus) for cpus, repeats in groups for _ in range(int(repeats or 1))]
