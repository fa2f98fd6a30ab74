"""Jobs on a real two-node SLURM. Starting a job is what costs, so each test follows one a long way."""

import re
import shlex
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import knapscape
from knapscape.execution.slurm.script import template_path
from tests.cluster.slurm import NODES, wait_for
from tests.cluster.user import ID, give
from tests.manual import assert_shown, commands

KNAPSCAPE = Path(sys.executable).with_name("knapscape")
SIZES = {
    "evolve": ("preset=quick", "meta.generations=3", "search.generations=50"),
    "sweep": ("preset=quick",),
}
BOTH_NODES = ("slurm.nodes=2", "slurm.cpus=1")
ENDED = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL")

CLIENT = """
import sys
import ray

print(len(ray._raylet.GcsClient(sys.argv[1]).get_all_node_info(timeout=60)), "nodes")
"""

LICENSED_SOLVER = """
from pathlib import Path

def solve(profits, weights, capacity):
    return int((Path.home() / "solver.licence").read_text()) * profits[weights <= capacity].max(initial=0)
"""

OWN_PROBLEM = """
import knapscape

class Pair:
    maximise = False
    random = lambda self, rng: {"numbers": rng.random(2)}
    mutate = lambda self, instance, rng: {"numbers": instance["numbers"] + rng.normal(0, 0.1, 2)}
    features = lambda self, instance: {"sum": instance["numbers"].sum()}

keys = {"problem": Pair, "portfolio": {"first": lambda pair: pair[0], "last": lambda pair: pair[1]}}
keys |= {"search": {"generations": 20, "repeats": 30}, "tracking": "none"}
knapscape.generate(**keys, ray="serial", out="here")
print(knapscape.submit("generate", **keys, slurm={"nodes": 2, "cpus": 1}, out="job").id)
"""

SLOW_SOLVER = """
import os, socket, time

def solve(profits, weights, capacity):
    if "SLURM_JOB_ID" in os.environ:
        with open("calls", "a") as calls:
            calls.write(socket.gethostname() + "\\n")
        time.sleep(0.1 if os.path.exists("hurry") else 0.5)
    time.sleep(0.002)
    return profits[::-1][weights[::-1].cumsum() <= capacity].sum()
"""

# Task 0 of an array never gets an answer, and task 1 gets one at every second try.
BUSY_SQUEUE = """#!/bin/sh
if [ "$SLURM_ARRAY_TASK_ID" = 1 ] && rm "$0.failed" 2>/dev/null; then exec {squeue} "$@"; fi
[ "$SLURM_ARRAY_TASK_ID" = 1 ] && touch "$0.failed"
echo "slurm_load_jobs error: Socket timed out on send/recv operation" >&2
exit 1
"""


@pytest.fixture(scope="module")
def local(_cluster):
    """Gives the same experiment, run in one process with no Ray."""
    folder = _cluster.home / "local"

    def run(command, seed=0):
        out = folder / f"{command}-{seed}"
        if not out.exists():
            overrides = (*SIZES[command], f"seed={seed}", "ray=serial", "tracking=none", f"out={out}")
            _cluster.run(KNAPSCAPE, command, *overrides)
        return knapscape.Run(out)

    return run


def submit(slurm, command, out, *overrides, **options):
    arguments = (*SIZES[command], f"out={out}", *overrides)
    printed = slurm.run(KNAPSCAPE, "submit", command, *arguments, **options).stdout
    return re.match(r"Submitted job (\d+)\n", printed)[1]


def log_of(out):
    log = out / "slurm.log"
    return log.read_text() if log.exists() else ""


def during(slurm, job, condition, what, ends=ENDED):
    """Wait for something that must happen before the job ends."""

    def check():
        ended = slurm.field(job, "State") in ends
        value = condition()
        assert value or not ended, f"job {job} ended with no {what}"
        return value

    return wait_for(check, what)


def freeze_a_task(slurm, job, node):
    """Suspend a Ray worker in mid-task, so that the job cannot finish before the test has acted.

    A worker's first task imports numba, which leaves ample time to catch it.
    """

    def freeze():
        for process, title in slurm.processes(node, job).items():
            if title.startswith("ray::") and "knapscape_task" in title:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
                    return process
        return None

    return during(slurm, job, freeze, f"task on {node}", ends=(*ENDED, "COMPLETING"))


def ray_head(slurm, job):
    processes = slurm.processes(slurm.field(job, "BatchHost"), job)
    return next(process for process, title in processes.items() if "/gcs_server " in title)


def is_warned(process):
    mask = re.search(r"ShdPnd:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return int(mask, 16) >> (signal.SIGUSR1 - 1) & 1


def await_checkpoint(slurm, job, out):
    during(slurm, job, lambda: any(out.glob("checkpoint/*.segment")), "checkpoint")


def outcome(slurm, job):
    """The job's last state, and how often it was requeued."""
    wait_for(lambda: slurm.field(job, "State") in ENDED, f"the end of job {job}")
    return slurm.field(job, "State"), int(slurm.field(job, "RestartCnt"))


def assert_same_tables(out, expected):
    run = knapscape.Run(out)
    assert run.summary["status"] == "finished"
    names = sorted(table.stem for table in expected.path.glob("*.parquet"))
    assert "instances" in names and names == sorted(table.stem for table in out.glob("*.parquet"))
    for name in names:
        tables = [
            own.table(name).drop(columns=["seconds", "mean_seconds"], errors="ignore")
            for own in (run, expected)
        ]
        pd.testing.assert_frame_equal(*tables, check_exact=True)


def assert_only_the_token_admits(slurm, job, out, home):
    address = re.search(r"Ray is up at (\S+)\. ", log_of(out))[1]
    token = ray_head(slurm, job).environ()["RAY_AUTH_TOKEN"]
    command_lines = [line for node in NODES for line in slurm.processes(node, job).values()]
    assert token not in " ".join([log_of(out), *command_lines])

    def connect(status, **variables):
        client = (sys.executable, "-c", CLIENT, address)
        result = slurm.run(*client, status=status, HOME=str(home), **variables)
        return result.stdout + result.stderr

    assert "2 nodes" in connect(0, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token)
    assert "Authentication" in connect(1, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN="0" * len(token))
    assert "Authentication" in connect(1, RAY_AUTH_MODE="disabled")
    return token


def test_jobs_share_nodes_and_requeue_before_the_time_limit(slurm, local, tmp_path):
    cwd = tmp_path / 'a folder\'s "name" $(touch pwned)'
    cwd.mkdir()
    give(cwd)
    litter = set(slurm.folder.glob("knapscape-*"))
    out, sweeps = cwd / "100%j #1 `touch pwned` $HOME", cwd / "%a sweeps"
    job = submit(slurm, "evolve", out.name, *BOTH_NODES, "slurm.setup=['echo site set-up']", cwd=cwd)
    # A run this small could end before n2 has a worker ready, so n1 is held back.
    freeze_a_task(slurm, job, "n1")
    await_checkpoint(slurm, job, out)
    # Ray replaces a frozen worker after some minutes, which a busy machine may take. So the driver waits too.
    driver = next(each for each, title in slurm.processes("n1", job).items() if "knapscape resume" in title)
    driver.suspend()
    assert driver.uids().real == ID
    assert "NodeAddr" not in slurm.run("scontrol", "show", "node", "n2", status=None).stdout

    # The frozen job stays on both nodes while an array of two more comes and goes.
    array = submit(slurm, "sweep", sweeps, *BOTH_NODES, "--multirun", "seed=0,1", cwd=cwd)
    held = freeze_a_task(slurm, f"{array}_0", "n1")
    await_checkpoint(slurm, f"{array}_0", sweeps / "0")
    held.resume()
    token = assert_only_the_token_admits(slurm, job, out, tmp_path)
    references = local("evolve"), local("sweep", 0), local("sweep", 1)
    assert outcome(slurm, f"{array}_0") == outcome(slurm, f"{array}_1") == ("COMPLETED", 0)
    assert slurm.field(job, "State") == "RUNNING"
    assert "lost" not in log_of(out)

    # With under two minutes to go, SLURM itself sends the warning at its next check.
    slurm.admin("scontrol", "update", f"JobId={job}", "EndTime=now+110seconds")
    during(slurm, job, lambda: is_warned(driver), "warning")
    driver.resume()
    during(slurm, job, lambda: "requeues itself" in log_of(out), "requeue")
    slurm.admin("scontrol", "update", f"JobId={job}", "TimeLimit=60")
    assert "Stopped by SIGUSR1" in log_of(out)
    during(slurm, job, lambda: log_of(out).count("Ray is up") == 2, "second turn")
    assert ray_head(slurm, job).environ()["RAY_AUTH_TOKEN"] != token
    assert outcome(slurm, job) == ("COMPLETED", 1)

    for folder, reference in zip((out, sweeps / "0", sweeps / "1"), references, strict=True):
        assert_same_tables(folder, reference)
        assert "2 CPUs on 2 node(s)" in log_of(folder)
    for folder in (out, sweeps / "0"):
        assert set(knapscape.Run(folder).summary["timing"]["hosts"]) == set(NODES)
    assert f"Job {array}_1, turn 1" in log_of(sweeps / "1")
    assert log_of(out).count("site set-up") == 2
    assert sorted(cwd.iterdir()) == sorted([out, sweeps]), "no database, and no text run as a command"
    assert set(slurm.folder.glob("knapscape-*")) == litter, "Ray's files are removed"


def test_runs_survive_the_loss_of_a_worker_node(slurm, local, tmp_path):
    def stall_on_n2(command):
        job = submit(slurm, command, tmp_path / command, *BOTH_NODES)
        held = freeze_a_task(slurm, job, "n1")
        freeze_a_task(slurm, job, "n2")
        held.resume()
        return job

    with ThreadPoolExecutor() as threads:
        jobs = dict(zip(SIZES, threads.map(stall_on_n2, SIZES), strict=True))
    slurm.crash("n2")
    for command, job in jobs.items():
        assert outcome(slurm, job) == ("COMPLETED", 0)
        assert_same_tables(tmp_path / command, local(command))


def test_plain_sbatch_goes_on_when_the_heads_node_dies(slurm, local, tmp_path):
    sbatch = ("sbatch", "--parsable", "--cpus-per-task=2", template_path(), "sweep", *SIZES["sweep"])
    job = slurm.run(*sbatch, cwd=tmp_path, KNAPSCAPE_PYTHON=sys.executable).stdout.strip()
    out = tmp_path / "results" / "runs" / f"slurm-{job}-sweep"
    during(slurm, job, out.exists, "run folder")
    head = slurm.field(job, "BatchHost")
    freeze_a_task(slurm, job, head)
    await_checkpoint(slurm, job, out)
    slurm.crash(head)

    assert outcome(slurm, job) == ("COMPLETED", 1)
    assert_same_tables(out, local("sweep"))
    assert set(knapscape.Run(out).summary["timing"]["hosts"]) == set(NODES)
    assert (tmp_path / f"slurm-{job}.out").read_text().count("2 CPUs on 1 node(s)") == 2


def test_jobs_on_two_nodes_do_not_idle_when_the_first_node_dies(slurm, local, tmp_path):
    def stall(name, *overrides):
        job = submit(slurm, "sweep", tmp_path / name, *BOTH_NODES, *overrides)
        freeze_a_task(slurm, job, "n1")
        return job

    with ThreadPoolExecutor() as threads:
        stalled = threads.submit(stall, "free"), threads.submit(stall, "spent", "slurm.requeues=0")
    free, spent = (each.result() for each in stalled)
    await_checkpoint(slurm, free, tmp_path / "free")
    assert slurm.field(free, "BatchHost") == slurm.field(spent, "BatchHost") == "n1"
    slurm.crash("n1", unplugged=True)

    assert outcome(slurm, spent) == ("CANCELLED", 0)
    assert re.search("n1, was lost, .* no further turn.* submit resume", log_of(tmp_path / "spent"))
    during(slurm, free, lambda: slurm.field(free, "RestartCnt") == "1", "requeue")
    slurm.boot_nodes()
    assert outcome(slurm, free) == ("COMPLETED", 1)
    assert_same_tables(tmp_path / "free", local("sweep"))
    assert "The first node, n1, was lost" in log_of(tmp_path / "free")
    assert log_of(tmp_path / "free").count("2 CPUs on 2 node(s)") == 2


def test_jobs_submitted_inside_a_job_keep_the_users_surroundings_and_not_the_jobs(slurm, tmp_path):
    (slurm.home / "solver.licence").write_text("1")
    (tmp_path / "licensed.py").write_text(LICENSED_SOLVER)
    (tmp_path / "pipeline.py").write_text("raise SystemExit('the wrong pipeline')")
    words = ["generate", "preset=quick", "search.generations=5", "portfolio=[Def,licensed.solve]"]
    sbatch = ["sbatch", "--mem-per-cpu=200", "--job-name=plain", template_path()]
    keys = ["slurm.cpus=1", "slurm.options=['--mem-per-cpu=200']", "slurm.setup=['compgen -e']"]
    commands = [[KNAPSCAPE, "submit", *words, "out=ours", *keys], [*sbatch, *words, "out=plain"]]
    # The outer job is the task of an array, with another kind of memory request and a step bound to a CPU.
    steps = [shlex.join(["srun", "--cpu-bind=mask_cpu:0x1", *map(str, command)]) for command in commands]
    outer = ("sbatch", "--parsable", "--array=7", "--mem=100", f"--wrap={' && '.join(steps)}")
    array = slurm.run(
        *outer, cwd=tmp_path, SBATCH_ACCOUNT="mine", KNAPSCAPE_PYTHON=sys.executable
    ).stdout.strip()
    assert outcome(slurm, f"{array}_7") == ("COMPLETED", 0)
    ours, plain = re.findall(r"Submitted .*job (\d+)", (tmp_path / f"slurm-{array}_7.out").read_text())

    logs = {ours: tmp_path / "ours/slurm.log", plain: tmp_path / f"slurm-{plain}.out"}
    for job, log in logs.items():
        during(slurm, job, lambda log=log: log.exists() and "Ray is up" in log.read_text(), "Ray")
        assert f"Job {job}, turn 1" in log.read_text(), "the id that a requeue would use"
        assert slurm.field(job, "Account") == "mine"
    for job in logs:
        assert outcome(slurm, job) == ("COMPLETED", 0)
    variables = set(logs[ours].read_text().splitlines())
    assert {"SLURM_CONF", "SBATCH_ACCOUNT"} <= variables
    assert not {"SLURM_ARRAY_TASK_ID", "SLURM_MEM_PER_NODE", "SLURM_CPU_BIND", "SLURM_STEP_ID"} & variables
    for name in ("ours", "plain"):
        assert "licensed.solve" in knapscape.Run(tmp_path / name).summary["wins"]


def test_a_problem_from_a_script_runs_on_both_nodes(slurm, tmp_path):
    (tmp_path / "script.py").write_text(OWN_PROBLEM)
    job = slurm.run(sys.executable, "script.py", cwd=tmp_path).stdout.strip()
    held = freeze_a_task(slurm, job, "n1")
    await_checkpoint(slurm, job, tmp_path / "job")
    held.resume()
    assert outcome(slurm, job) == ("COMPLETED", 0)
    assert_same_tables(tmp_path / "job", knapscape.Run(tmp_path / "here"))
    summary = knapscape.Run(tmp_path / "job").summary
    assert set(summary["timing"]["hosts"]) == set(NODES) and min(summary["wins"].values()) > 0
    assert not list((tmp_path / "job").glob("*pickle"))


def test_one_pass_of_a_slow_solver_uses_both_nodes_and_outlives_a_requeue_and_a_node(slurm, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_SOLVER)
    words = ("generate", "portfolio=[Def,slow.solve]", "search.repeats=1", "search.generations=14")
    slurm.run(KNAPSCAPE, *words, "ray=serial", "tracking=none", "out=here", cwd=tmp_path)
    job = slurm.run(KNAPSCAPE, "submit", *words, *BOTH_NODES, "out=job", cwd=tmp_path).stdout.split()[2]
    out, calls = tmp_path / "job", tmp_path / "calls"
    give(calls.touch() or calls)

    def await_calls_on_both_nodes():
        start = len(calls.read_text().split())
        during(slurm, job, lambda: min(map(calls.read_text().split()[start:].count, NODES)) > 8, "calls")

    await_calls_on_both_nodes()
    slurm.run("scancel", "--batch", "--signal=USR1", job)
    during(slurm, job, lambda: log_of(out).count("Ray is up") == 2, "second turn")
    await_calls_on_both_nodes()
    slurm.crash(next(node for node in NODES if node != slurm.field(job, "BatchHost")))
    (tmp_path / "hurry").touch()

    assert outcome(slurm, job) == ("COMPLETED", 1)
    assert_same_tables(out, knapscape.Run(tmp_path / "here"))
    assert set(knapscape.Run(out).summary["timing"]["hosts"]) == set(NODES)
    needed, trials = 2 * 15 * 10, 2 * 12
    assert needed <= len(calls.read_text().split()) <= needed + trials + 3 * 10, "five seconds a lost worker"


def test_a_requeued_comparison_gives_a_local_runs_tables(slurm, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_SOLVER)
    rng = np.random.default_rng(0)
    arrays = {key: list(rng.integers(1, 100, (120, 30))) for key in ("profits", "weights")}
    pd.DataFrame(arrays | {"capacity": 500}).to_parquet(tmp_path / "given.parquet")
    words = ("compare", "given.parquet", "portfolio=[Def,slow.solve]", "tracking=none")
    job = slurm.run(KNAPSCAPE, "submit", *words, *BOTH_NODES, "out=job", cwd=tmp_path).stdout.split()[2]
    out, calls = tmp_path / "job", tmp_path / "calls"
    give(calls.touch() or calls)
    slurm.run(KNAPSCAPE, *words, "ray=serial", "out=here", cwd=tmp_path)
    during(slurm, job, lambda: min(map(calls.read_text().split().count, NODES)) > 20, "calls")
    slurm.run("scancel", "--batch", "--signal=USR1", job)
    during(slurm, job, lambda: "requeues itself" in log_of(out), "requeue")
    (tmp_path / "hurry").touch()

    assert outcome(slurm, job) == ("COMPLETED", 1)
    assert_same_tables(out, knapscape.Run(tmp_path / "here"))
    assert set(knapscape.Run(out).summary["timing"]["hosts"]) == set(NODES)
    assert len(calls.read_text().split()) < 120 + 35, "the first turn's calls are not all made again"


def test_a_silent_worker_is_named_and_a_cancelled_job_stays_cancelled(slurm, local, tmp_path):
    out = tmp_path / "run"
    with slurm.silenced("n2"):
        job = submit(slurm, "sweep", out, *BOTH_NODES, "slurm.join_seconds=1")
        freeze_a_task(slurm, job, "n1")
    assert "Node n2 never joined" in log_of(out)
    refusal = slurm.run(KNAPSCAPE, "submit", "resume", out, status=2).stderr
    assert "Another process is writing" in refusal

    slurm.run("scancel", job)
    assert outcome(slurm, job) == ("CANCELLED", 0)
    assert knapscape.Run(out).summary["status"] == "interrupted"

    # Without slurm.cpus a job takes whole nodes, and these differ in size.
    whole_nodes = ("slurm.cpus=null", "slurm.join_seconds=300")
    printed = slurm.run(KNAPSCAPE, "submit", "resume", out, *whole_nodes).stdout
    assert printed.endswith(f"Run: {out}\nLog: {out / 'slurm.log'}\n")
    assert outcome(slurm, printed.split()[2]) == ("COMPLETED", 0)
    assert "n1 (4), n2 (3)" in log_of(out)
    assert_same_tables(out, local("sweep"))


def test_tasks_of_an_array_requeue_alone_and_within_their_limit(slurm, tmp_path):
    squeue = tmp_path / "squeue"
    squeue.write_text(BUSY_SQUEUE.format(squeue=shutil.which("squeue")))
    squeue.chmod(0o755)
    keys = ("slurm.cpus=1", "slurm.requeues=1", f"slurm.setup=['PATH={tmp_path}:$PATH']")
    array = submit(slurm, "sweep", tmp_path, *keys, "--multirun", "seed=0,1")
    first, last = f"{array}_0", f"{array}_1"

    def warn_in_turn(turn):
        during(slurm, last, lambda: f"turn {turn}" in log_of(tmp_path / "1"), f"turn {turn}")
        slurm.run("scancel", "--batch", "--signal=USR1", last)

    # The last task's own id is the array's.
    warn_in_turn(1)
    during(slurm, first, lambda: "Ray is up" in log_of(tmp_path / "0"), "Ray")
    ray_head(slurm, first).kill()
    warn_in_turn(2)
    assert outcome(slurm, last) == ("FAILED", 1)
    assert "slurm.requeues=1 allows no further turn" in log_of(tmp_path / "1")
    during(slurm, first, lambda: "turn 2" in log_of(tmp_path / "0"), "second turn")
    assert "The Ray head was lost" in log_of(tmp_path / "0").partition("turn 2")[0]
    assert "squeue failed" in log_of(tmp_path / "0") and "squeue failed" not in log_of(tmp_path / "1")


def test_a_refused_job_leaves_nothing_and_a_failed_driver_fails_its_job(slurm, tmp_path):
    out = tmp_path / "new" / "run"
    refused = ("sweep", *SIZES["sweep"], f"out={out}", "slurm.partition=nowhere", "--multirun", "seed=0,1")
    message = slurm.run(KNAPSCAPE, "submit", *refused, status=1).stderr
    assert "invalid partition" in message.lower() and "Traceback" not in message
    assert not list(tmp_path.iterdir())

    # The configuration beats a profile's default.
    options = ("slurm.cpus=1", "slurm.partition=main", "slurm.options=['--hold','--comment=a $(b) #c']")
    job = submit(slurm, "sweep", out, *options, SBATCH_PARTITION="nowhere")
    assert slurm.field(job, "Comment") == "a $(b) #c"
    config = out / "config.yaml"
    config.write_text(config.read_text().replace("\nseed: 0\n", "\nseed: 1\n"))
    slurm.run("scontrol", "release", job)
    assert outcome(slurm, job) == ("FAILED", 0)
    assert "ExitCode=2:0" in slurm.run("scontrol", "show", "job", job).stdout
    assert "seed was 0 and is now 1" in log_of(out)


def test_a_job_that_slurm_takes_without_answering_keeps_its_folder(slurm, tmp_path):
    impatient, out = tmp_path / "slurm.conf", tmp_path / "run"
    configuration = (slurm.folder / "slurm.conf").read_text()
    impatient.write_text(configuration.replace("MessageTimeout=30", "MessageTimeout=1"))
    words = ("sweep", *SIZES["sweep"], f"out={out}", "slurm.cpus=1", "slurm.options=['--hold']")
    with slurm.silenced("login"):
        message = slurm.run(KNAPSCAPE, "submit", *words, status=1, SLURM_CONF=str(impatient)).stderr
    assert "may still have taken the job" in message and "Traceback" not in message
    assert knapscape.Run(out).summary["status"] == "queued"
    wait_for(lambda: slurm.run("squeue", "--noheader", "--name=knapscape-sweep").stdout, "the job")


def test_the_example_in_the_manual(slurm, tmp_path):
    submitting, listing = commands("docs/clusters.md")
    printed = slurm.run(KNAPSCAPE, *submitting, cwd=tmp_path).stdout
    job = re.match(r"Submitted job (\d+)\n", printed)[1]
    wait_for(lambda: slurm.field(job, "State") in ENDED, "the job's end")
    assert_shown("docs/clusters.md", printed + slurm.run(KNAPSCAPE, *listing, cwd=tmp_path).stdout)
