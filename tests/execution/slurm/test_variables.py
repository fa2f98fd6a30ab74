import os

import pytest

from knapscape.execution.slurm.variables import for_sbatch, for_srun

USERS = {"SLURM_CONF": "/site/slurm.conf", "SLURM_CLUSTERS": "west", "SBATCH_QOS": "long", "LICENCE": "a"}
BINDING = {"SLURM_CPU_BIND": "quiet,mask_cpu:0xF0", "SLURM_CPU_BIND_TYPE": "mask_cpu:"}


@pytest.fixture
def environment(monkeypatch):
    return lambda variables: monkeypatch.setattr(os, "environ", variables)


def test_sbatch_gets_the_users_settings_and_nothing_of_an_outer_job(environment):
    job = {"SLURM_JOB_ID": "5", "SLURM_ARRAY_TASK_ID": "7", "SLURMD_NODENAME": "n9", "SLURM_GPUS": "1"}
    environment(USERS | job | BINDING | {"SRUN_CPUS_PER_TASK": "8", "SBATCH_MEM_BIND": "local"})
    assert for_sbatch() == USERS


def test_outside_a_job_every_variable_is_the_users(environment):
    variables = USERS | {"SLURM_CPU_BIND": "none", "SRUN_DEBUG": "4"}
    environment(variables)
    assert for_sbatch() == variables


def test_srun_gets_a_binding_only_if_the_user_asked_for_it(environment):
    job = USERS | {"SLURM_JOB_ID": "6"}
    environment(job | BINDING | {"SLURM_MEM_PER_CPU": "200", "SLURM_MEM_PER_NODE": "100"})
    assert for_srun() == job
    environment(job | {"SLURM_CPU_BIND": "none"})
    assert for_srun() == job | {"SLURM_CPU_BIND": "none"}
