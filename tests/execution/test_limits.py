"""Limits as the kernel shows them, on a host with 64 CPUs."""

import os
from contextlib import closing

import pytest

from knapscape.execution import limits
from knapscape.execution.executors import make_executor
from knapscape.execution.parameters import RayParameters

MIB = 2**20
NO_LIMIT = 9223372036854771712
VERSION_1 = "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.fixture
def cgroups(monkeypatch, tmp_path):
    def arrange(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n".replace("\n\n", "\n"))

    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    return arrange


def version_1(quota, memory):
    period = {"cpu/cpu.cfs_period_us": 100_000}
    return {"cpu/cpu.cfs_quota_us": quota, **period, "memory/memory.limit_in_bytes": memory}


@pytest.mark.parametrize(
    ("membership", "files", "cpus", "workers"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 64, 64),
        ("0::/", {"memory.max": 2048 * MIB}, 64, 4),
        ("0::/", {"memory.max": 900 * MIB}, 64, 1),
        ("0::/pod/own", {"pod/cpu.max": "100000 50000", "pod/own/cpu.max": "800000 100000"}, 2, 2),
        ("0::/pod/own", {"pod/other/cpu.max": "100000 100000"}, 64, 64),
        (VERSION_1, version_1(-1, NO_LIMIT), 64, 64),
        (VERSION_1, version_1(600_000, 1536 * MIB), 6, 2),
        (VERSION_1, {"memory/docker/abc/memory.limit_in_bytes": 3072 * MIB}, 64, 8),
    ],
)
def test_the_tightest_limit_on_this_process_counts(cgroups, membership, files, cpus, workers):
    cgroups(membership, files)
    assert (limits.usable_cpus(), limits.usable_workers()) == (cpus, workers)


def test_a_system_without_cgroups_has_no_limit(cgroups):
    assert limits.usable_workers() == 64
    assert limits.object_store_bytes(4) == 256 * MIB
    assert limits.object_store_bytes(256) < 10**10, "Ray would ask for as much in /dev/shm"


def test_the_object_store_fits_the_memory_limit(cgroups):
    cgroups("0::/", {"memory.max": 2048 * MIB})
    assert limits.object_store_bytes(64) == 512 * MIB


def test_ray_starts_as_many_workers_as_fit_unless_told_otherwise(cgroups):
    cgroups("0::/", {"cpu.max": "400000 100000", "memory.max": 1536 * MIB})
    for asked, expected in ((None, 2), (3, 3)):
        with closing(make_executor(RayParameters("local", asked, None))) as executor:
            assert executor.width(64, 1)[0] == expected
