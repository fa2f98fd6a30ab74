"""How much of this machine a run may use.

A container or a batch system limits its processes through a control group (cgroup) of Linux. The machine's
own counts of CPUs and memory take no notice of that, and joblib's `cpu_count` reads only the topmost group,
so it misses the limits that systemd and SLURM set.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")

_MIB = 2**20
_BYTES_WITHOUT_WORKERS = 1024 * _MIB
"""Room for the driver, Ray's daemons and the MLflow client."""
_BYTES_PER_WORKER = 256 * _MIB
"""Room for a worker that has loaded the kernels, with its part of the object store."""

_STORE_BYTES_PER_CPU = 64 * _MIB
_SMALLEST_STORE_BYTES = 128 * _MIB
_LARGEST_STORE_BYTES = 8192 * _MIB
"""Ray refuses a store of 10 GB or more unless /dev/shm can hold it, and a container's seldom can."""


def usable_cpus() -> int:
    """The CPUs that this process may use, by its affinity, its SLURM job and its CPU quota (rounded up)."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [
        *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
        *_limits("", "cpu.max"),
    ]
    granted = int(os.environ.get("SLURM_CPUS_PER_TASK") or cpus)
    return min(cpus, granted, *(math.ceil(quota / period) for quota, period in quotas))


def usable_workers() -> int:
    """A worker for each usable CPU, or as many as the memory limit has room for. At least one."""
    room = [(limit - _BYTES_WITHOUT_WORKERS) // _BYTES_PER_WORKER for limit in _memory_limits()]
    return max(1, min([usable_cpus(), *room]))


def usable_bytes() -> int:
    """The memory of this machine, or what its limit allows."""
    return min([psutil.virtual_memory().total, *_memory_limits()])


def room_for_coordinators() -> int:
    """How many coordinators fit beside this machine's workers, in half of the memory that is left."""
    allowed = [
        limit - _BYTES_WITHOUT_WORKERS - usable_workers() * _BYTES_PER_WORKER for limit in _memory_limits()
    ]
    return max(0, min([psutil.virtual_memory().available, *allowed]) // 2 // _BYTES_PER_WORKER)


def object_store_bytes(cpus: int) -> int:
    """The size of the shared memory through which a Ray with `cpus` passes large arguments and results."""
    quarters = [limit // 4 for limit in _memory_limits()]
    return max(_SMALLEST_STORE_BYTES, min(_STORE_BYTES_PER_CPU * cpus, _LARGEST_STORE_BYTES, *quarters))


def _memory_limits() -> list[int]:
    return [limit for (limit,) in (*_limits("memory", "memory.limit_in_bytes"), *_limits("", "memory.max"))]


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in `files`, for this process's group and each group above it that sets a limit.

    Version 1 of cgroups has a tree for each `controller`. Version 2 has one tree, whose controller is "".
    """
    for group in _groups(controller):
        # A container sees only its part of the tree. No limit is written as "max" or as -1.
        with suppress(OSError, ValueError):
            numbers = [int(word) for file in files for word in (group / file).read_bytes().split()]
            if min(numbers) > 0:
                yield numbers


def _groups(controller: str) -> Iterator[Path]:
    with suppress(OSError):  # macOS has no cgroups
        for line in os.fsdecode(_MEMBERSHIP.read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (_CGROUPS / controller / group for group in (own, *own.parents))
