"""Runs through the real command and API: what they refuse, and what they survive."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import psutil
import pytest

import knapscape
from knapscape.commands.common.session import enqueue, resume
from knapscape.config.compose import configure
from knapscape.errors import InputError, RunError
from knapscape.execution.signals import STOP_SIGNALS, Stopped
from knapscape.folders.folder import Run
from knapscape.folders.metrics import read_metrics
from knapscape.folders.stopped import about_stop
from tests.execution.work import alive, command_lines, wait_until

pytestmark = pytest.mark.slow

EXPERIMENTS = {
    "evolve": ["preset=quick", "meta.generations=25", "meta.repetitions=2", "search.generations=100"],
    "sweep": [
        *("benchmark=test", "benchmark.seeds=1", "benchmark.items=100", "benchmark.correlations=[-0.4,0.4]"),
        *("strategies=[QP,FR]", "ea.runs=2", "ea.budget=1000000"),
    ],
}
TINY = ["preset=quick", "benchmark.items=20", "benchmark.correlations=[0.4]", "ea.budget=100"]
SERIAL = ["ray=serial", "tracking=none"]

# The real command, but saving so often that a short run has many checkpoints to be killed between.
DRIVER = """
import sys
from knapscape.commands.main import main
from knapscape.execution import journal, tasks
journal.FLUSH_SECONDS = 0.01
tasks._MOST_SECONDS = 0
sys.exit(main())
"""


@pytest.fixture(scope="module", autouse=True)
def _short_tasks():
    """As in `DRIVER`, so that a sweep has a task for each instance, on any number of CPUs."""
    with patch("knapscape.execution.tasks._MOST_SECONDS", 0):
        yield


@contextmanager
def driver(*words, cwd):
    command = [sys.executable, "-c", DRIVER, *map(str, words)]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, cwd=cwd, **streams) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def reach(process, moment):
    wait_until(lambda: moment() or process.poll() is not None)
    assert process.poll() is None, process.stderr.read()


def segments(path):
    return sorted(path.glob("checkpoint/*.segment"))


def more_work(path):
    before = len(segments(path))
    return lambda: len(segments(path)) > before


def ray_processes(process, name):
    found = []
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if name in " ".join(child.cmdline()[:1]):
                found.append(child)
    return found


def assert_same_results(path, expected):
    tables = sorted(table.name for table in expected.path.glob("*.parquet"))
    assert "instances.parquet" in tables
    assert Run(path).summary["status"] == "finished"
    assert sorted(table.name for table in path.glob("*.parquet")) == tables
    for name in tables:
        pd.testing.assert_frame_equal(Run(path).table(name), expected.table(name), check_exact=True)
    curves = [
        sorted((str(line["child"]), line["step"], *line["metrics"].items()) for line in read_metrics(each)[0])
        for each in (path, expected.path)
    ]
    assert curves[0] == curves[1]
    assert Run(path).summary["timing"]["tasks"] == expected.summary["timing"]["tasks"]
    assert not (path / "checkpoint").exists()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """Each experiment's run under ray=serial, made once."""
    runs = {}

    def run(command):
        if command not in runs:
            out = f"out={tmp_path_factory.mktemp(command)}"
            with patch("knapscape.commands.common.reports.report"):  # only its tables are compared
                runs[command] = getattr(knapscape, command)(*EXPERIMENTS[command], *SERIAL, out)
        return runs[command]

    return run


@pytest.mark.parametrize(("command", "cpus"), [("evolve", 2), ("sweep", 1)])
def test_ten_kills_and_a_killed_worker_leave_the_same_tables(unbroken, tmp_path, command, cpus):
    expected, path = unbroken(command), tmp_path / "run"

    def kill(*overrides, moment, before=lambda process: None):
        fresh = [command, *EXPERIMENTS[command], *SERIAL, "out=run"]
        words = ["resume", "run", *overrides] if (path / "summary.json").exists() else fresh
        with driver(*words, cwd=tmp_path) as process:
            reach(process, moment)
            before(process)
            family = process.children(recursive=True)
            process.kill()
        wait_until(lambda: not alive(family))
        return family

    def kill_a_worker(process):
        wait_until(lambda: ray_processes(process, "knapscape_task"))[0].kill()
        reach(process, more_work(path))

    kill(moment=path.exists)
    kill(moment=(path / "checkpoint").exists)
    for _ in range(3):
        kill(moment=more_work(path))
    assert len(kill("ray=local", f"ray.cpus={cpus}", moment=more_work(path), before=kill_a_worker)) > 3
    for _ in range(2):
        kill(moment=more_work(path))
    kill(moment=(path / "instances.parquet").exists)
    kill(moment=lambda: any(path.glob("figures/*.png")))
    assert_same_results(resume(path).path, expected)


@pytest.fixture
def own_handlers():
    """A notebook's own handler for each stop signal. They differ, so that a mix-up shows."""
    handlers = [lambda *_: None for _ in STOP_SIGNALS]
    previous = list(map(signal.signal, STOP_SIGNALS, handlers))
    yield handlers
    list(map(signal.signal, STOP_SIGNALS, previous))


@pytest.mark.parametrize(("command", "cpus", "on_main_thread"), [("evolve", 1, True), ("sweep", 2, False)])
def test_ray_gives_the_same_tables_and_leaves_a_notebook_as_it_was(
    unbroken, tmp_path, monkeypatch, own_handlers, command, cpus, on_main_thread
):
    def handlers():
        return [signal.getsignal(each) for each in STOP_SIGNALS]

    def surroundings():
        return dict(os.environ), psutil.Process().children()

    expected, before, meanwhile = unbroken(command), surroundings(), []
    monkeypatch.setattr("knapscape.commands.common.reports.report", lambda *_: meanwhile.extend(handlers()))
    words = [*EXPERIMENTS[command], f"ray.cpus={cpus}", "tracking=none", f"out={tmp_path}"]
    start = getattr(knapscape, command)
    with ThreadPoolExecutor(1) as thread:
        run = start(*words) if on_main_thread else thread.submit(start, *words).result()
    assert_same_results(run.path, expected)
    # Only the main thread can install handlers, so only there is anything replaced and put back.
    replaced = [during is not own for during, own in zip(meanwhile, own_handlers, strict=True)]
    assert replaced == [on_main_thread] * len(STOP_SIGNALS)
    assert handlers() == own_handlers
    assert surroundings() == before


@pytest.mark.usefixtures("no_reports")
def test_a_brief_generate_does_without_ray_unless_asked_and_gives_the_same_tables(tmp_path, caplog):
    def generate(name, *words):
        caplog.clear()
        run = knapscape.generate(
            "preset=quick", "search.repeats=5", "tracking=none", *words, out=tmp_path / name
        )
        return run, "does without Ray" in caplog.text

    caplog.set_level("INFO", "knapscape")
    (brief, skipped), (asked, skipped_too) = generate("brief"), generate("asked", "ray=local")
    assert skipped and not skipped_too
    assert_same_results(brief.path, asked)


def test_each_signal_stops_cleanly_and_a_damaged_checkpoint_is_redone(unbroken, tmp_path, caplog):
    expected, path = unbroken("sweep"), tmp_path / """it's "a" $(run)"""
    config = configure("sweep", [*EXPERIMENTS["sweep"], *SERIAL])
    config.out = str(path)
    assert enqueue(config).summary["status"] == "queued"
    for number in STOP_SIGNALS:
        with driver("resume", path, cwd=tmp_path) as process:
            reach(process, more_work(path))
            with pytest.raises(InputError, match="Another process"):
                resume(path)
            process.send_signal(number)
            message = process.communicate()[1]
        assert (process.returncode, Run(path).summary["status"]) == (1, "interrupted")
        assert number.name in message and "Traceback" not in message
        assert shlex.split(message.partition("To go on: ")[2]) == ["knapscape", "resume", str(path)]

    damaged = segments(path)[1]
    damaged.write_bytes(damaged.read_bytes()[:-1])
    moved = path.rename(tmp_path / "moved")
    assert_same_results(resume(moved).path, expected)
    assert damaged.name in caplog.text


def test_ctrl_c_while_ray_starts_leaves_no_process_and_no_scratch_folder(tmp_path):
    with driver("sweep", *TINY, "out=run", cwd=tmp_path) as process:
        reach(
            process, lambda: ray_processes(process, "gcs_server") and (tmp_path / "run/checkpoint").exists()
        )
        family = process.children(recursive=True)
        # Beside its two helpers, the driver may be running git just now.
        scratch = [Path(words[-1]) for words in command_lines(process.children()) if "-c" in words]
        assert [folder.is_dir() for folder in scratch] == [True, True]
        process.send_signal(signal.SIGINT)
        message = process.communicate()[1]
    assert process.returncode == 1 and "knapscape resume" in message and "Traceback" not in message
    assert not alive(family)
    assert not any(folder.exists() for folder in scratch)


def test_a_signal_does_not_wait_for_a_long_task(tmp_path):
    def working():
        return any(
            "sweep_batch" in str(traceback.extract_stack(top)) for top in sys._current_frames().values()
        )

    def interrupt():
        wait_until(working)
        os.kill(os.getpid(), signal.SIGUSR1)

    threads = set(threading.enumerate())
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(Stopped, match="SIGUSR1"):
        knapscape.sweep(*EXPERIMENTS["sweep"], *SERIAL, "ea.budget=10000000", "ea.runs=6", f"out={tmp_path}")
    (task,) = (thread for thread in set(threading.enumerate()) - threads if thread.name == "task")
    assert Run(tmp_path).summary["timing"]["tasks"] == 0
    task.join()


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_default_run_connects_to_loopback_only(tmp_path):
    trace = tmp_path / "trace"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind,sendto", "-s0", "-o", trace]
    command = [sys.executable, "-m", "knapscape", "sweep", *TINY]
    subprocess.run([*strace, *command], cwd=tmp_path, check=True, capture_output=True)
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace.read_text()))
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    (path,) = (tmp_path / "results/runs").iterdir()
    assert Run(path).summary["status"] == "finished"
    assert list(tmp_path.glob("results/mlflow-artifacts/*/artifacts/figures/*.png"))


def test_a_full_disk_gives_one_message_and_keeps_finished_work(unbroken, tmp_path):
    def mount(options):
        return subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", tmp_path], capture_output=True)

    expected, path = unbroken("sweep"), tmp_path / "run"
    if sys.platform != "linux" or mount("size=64k").returncode:
        pytest.skip("needs the right to mount a small tmpfs")
    try:
        with driver("sweep", *EXPERIMENTS["sweep"], *SERIAL, f"out={path}", cwd=tmp_path) as process:
            message = process.communicate()[1]
        assert process.returncode == 1 and "Traceback" not in message
        assert message.count("No space left on device") == 1 and "knapscape resume" in message
        assert segments(path)
        mount("remount,size=64m")
        assert_same_results(resume(path).path, expected)
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_resume_refuses_changes_and_touches_nothing(tmp_path):
    file, path = tmp_path / "a.kp", tmp_path / "run"
    file.write_text("3 7\n6 4\n5 3\n9 5\n")
    enqueue(configure("sweep", ["ea.budget=100", *SERIAL, f"out={path}"], files=[str(file)]))
    before = {each: each.read_bytes() for each in path.iterdir()}
    with pytest.raises(InputError, match=r"cannot take ea\.runs=2"):
        resume(path, "ray=local", "ea.runs=2")
    with pytest.raises(InputError, match="already holds a run"):
        knapscape.sweep(*TINY, f"out={path}")
    file.write_text("3 8\n6 4\n5 3\n9 5\n")
    with pytest.raises(InputError, match=r"input files .* have changed"):
        resume(path)
    assert {each: each.read_bytes() for each in path.iterdir()} == before


def test_resuming_a_finished_run_says_so(unbroken, cli):
    run = unbroken("sweep")
    before = run.summary
    assert "already finished" in cli("resume", run.path).stderr
    assert run.summary == before


def test_a_failed_run_says_how_to_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr("knapscape.execution.executors.JOIN_SECONDS", 0)
    with pytest.raises(RunError, match=r"(?s)Cannot join .* knapscape resume"):
        knapscape.sweep(*TINY, "ray=cluster", "ray.address=127.0.0.1:1", "tracking=none", f"out={tmp_path}")
    assert Run(tmp_path).summary["status"] == "failed"
    assert re.match("It failed: Cannot join .*: knapscape resume ", about_stop(Run(tmp_path)))
    summary = resume(tmp_path, "ray=serial").summary
    assert summary["status"] == "finished" and "error" not in summary
