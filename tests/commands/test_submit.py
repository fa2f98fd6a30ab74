"""What `submit` does before SLURM is involved. tests/cluster has the rest."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import knapscape
from knapscape.execution.slurm.script import template_path

AWKWARD = 'it\'s "100%j" $(touch pwned) `touch pwned` #1'


@pytest.fixture(autouse=True)
def _no_slurm(monkeypatch, tmp_path):
    """Even on a login node, these tests cannot reach sbatch."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent / "nothing"))
    monkeypatch.chdir(tmp_path)


def test_a_dry_run_prints_the_script_and_creates_nothing(cli, tmp_path):
    keys = ("slurm.nodes=4", "slurm.cpus=16", "slurm.time=2:00:00", "slurm.partition=big", "slurm.account=me")
    site = ("slurm.options=['--mem=8G']", "slurm.setup=['module load python']")
    lines = cli("submit", "evolve", "preset=paper", *keys, *site, "--dry-run").stdout.splitlines()
    options = [line.removeprefix("#SBATCH ") for line in lines if line.startswith("#SBATCH")]
    asked = {"--nodes=4", "--cpus-per-task=16", "--time=2:00:00", "--partition=big", "--account=me"}
    assert {*asked, "--mem=8G", "--requeue", "--no-kill", "--signal=B:USR1@120"} <= set(options)
    assert len({option.partition("=")[0] for option in options}) == len(options)
    assert lines[0] == "#!/bin/bash" and "module load python" in lines
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("multirun", [False, True])
def test_a_path_passes_through_the_script_as_text(tmp_path, multirun):
    spy = tmp_path / "python"
    spy.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    spy.chmod(0o755)
    overrides = (
        f"out={AWKWARD}",
        f"slurm.setup=['KNAPSCAPE_PYTHON={spy}']",
        "seed=1,2" if multirun else "seed=1",
    )
    job = knapscape.submit("sweep", *overrides, multirun=multirun, dry_run=True)
    variables = {"SLURM_ARRAY_TASK_ID": "1", "PATH": os.defpath}
    shell = subprocess.run(["/bin/bash"], input=job.script, env=variables, capture_output=True, text=True)
    arguments = shell.stdout.splitlines()
    run = tmp_path / AWKWARD / "1" if multirun else tmp_path / AWKWARD
    assert arguments[arguments.index("resume") + 1] == str(run) == str(job.runs[-1].path)
    assert ("#SBATCH --array=0-1" in job.script) == multirun
    assert job.id is None and list(tmp_path.iterdir()) == [spy]


def test_an_array_without_out_gets_one_new_folder(tmp_path):
    job = knapscape.submit("generate", "seed=1,2,3", multirun=True, dry_run=True)
    folder = job.runs[0].path.parent
    assert folder.parent == tmp_path / "results" / "runs"
    assert job.logs == [folder / name / "slurm.log" for name in "012"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evolve", "preset=quick"], "sbatch is not on the PATH"),
        (["evolve", "slurm.node=2"], "Did you mean slurm.nodes"),
        (["evolve", "ray.cpus=2"], "starts its own Ray"),
        (["evolve", "out=two\nlines"], "cannot write a log"),
        (["sweep", "--multirun", "slurm.nodes=1,2"], "share their slurm keys"),
        (["resume", "nowhere"], "does not exist"),
        (["resume"], "name the folder"),
    ],
)
def test_bad_input_is_one_message_and_leaves_nothing(cli, tmp_path, arguments, cause):
    [message] = cli("submit", *arguments, status=2).stderr.splitlines()
    assert cause in message
    assert not list(tmp_path.iterdir())


def test_an_occupied_folder_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(knapscape.InputError, match="not empty"):
        knapscape.submit("evolve", f"out={tmp_path}", dry_run=True)


def test_the_job_script_refuses_to_run_outside_a_job(tmp_path):
    command = ["/bin/bash", template_path(), "evolve"]
    result = subprocess.run(command, env={"KNAPSCAPE_PYTHON": sys.executable}, capture_output=True, text=True)
    assert result.returncode == 2 and "Start the script with sbatch" in result.stderr
    assert not list(tmp_path.iterdir())
