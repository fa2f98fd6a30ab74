"""Keeping the environment variables of one job out of another.

SLURM describes a job to its processes in variables, and reads the same variables as options. sbatch copies
them into a new job. So a job that is submitted from inside another, such as a Jupyter server or `srun --pty`,
would ask for the outer job's memory and CPUs, and take itself for a task of the outer job's array.
"""

import os

_OF_A_JOB = ("SLURM_", "SLURMD_", "SRUN_", "SBATCH_CPU_BIND", "SBATCH_MEM_BIND")
"""The beginnings of the names that SLURM sets. Other SBATCH_* variables are a user's defaults for sbatch."""

_OF_THE_USER = {
    *("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_CLUSTERS", "SLURM_HINT"),
    *("SLURM_ACCOUNT", "SLURM_PARTITION", "SLURM_QOS", "SLURM_RESERVATION"),
    *("SLURM_DEBUG_FLAGS", "SLURM_EXIT_ERROR", "SLURM_TIME_FORMAT"),
}
"""The exceptions: these say how to reach the cluster or what the user prefers, and describe no job."""


def for_sbatch() -> dict[str, str]:
    """This process's environment, without what describes a job that it runs in."""
    if "SLURM_JOB_ID" not in os.environ:
        return dict(os.environ)
    return {
        name: value
        for name, value in os.environ.items()
        if name in _OF_THE_USER or not name.startswith(_OF_A_JOB)
    }


def for_srun() -> dict[str, str]:
    """The batch process's environment, without what srun may refuse after a plain sbatch in another job."""
    # A step that is told nothing gets all that the job holds on its node.
    unwanted = ["SLURM_MEM_PER_", "SLURM_TRES_PER_TASK", "SLURM_GPUS", "SLURM_CPUS_PER_GPU"]
    # srun sets the _TYPE beside a binding that it has applied. Without one, the binding is the user's wish.
    unwanted += [name for name in ("SLURM_CPU_BIND", "SLURM_MEM_BIND") if f"{name}_TYPE" in os.environ]
    return {name: value for name, value in os.environ.items() if not name.startswith(tuple(unwanted))}
