"""Solvers that are slow, hang or crash, that are timed, or that are programs."""

import functools
import logging
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import knapscape
from knapscape.commands.common import setup
from knapscape.commands.common.reports import report
from tests.commands import unruly
from tests.execution.work import wait_until
from tests.problems.examples import Partition, differencing, greedy
from tests.reporting.pages import Report

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]

SMALL = ("tracking=none", "ray=serial", "search.generations=12", "search.repeats=2")


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_solvers(tmp_path, monkeypatch):
    shutil.copy(unruly.__file__, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("unruly", None)
    wait_until(lambda: not left_behind(tmp_path), seconds=20)


def left_behind(folder):
    """The other processes that work in `folder`."""
    others = [each for each in psutil.process_iter(["cwd", "cmdline"]) if each.pid != os.getpid()]
    return [each for each in others if each.info["cwd"] == str(folder)]


def assert_same_tables(first, second):
    names = [file.name for file in first.path.glob("*.parquet")]
    assert len(first.table("instances")) > 0
    for name in names:
        pd.testing.assert_frame_equal(first.table(name), second.table(name), check_exact=True)


@contextmanager
def started(*words, command=("generate", *SMALL, "out=run")):
    program = Path(sys.executable).with_name("knapscape")
    # Tests that run in the background would pass on that Ctrl-C is ignored.
    hear_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [program, *command, *words], stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("generate", {"method": "paper", "descriptor": "pca"}),
        ("generate", {"method": "spread", "portfolio": ["Def", unruly.tail, "optimum"]}),
        ("generate", {"portfolio": ["Def", unruly.lucky], "search": {"solver_runs": 3, "generations": 3}}),
        ("generate", {"method": "dominated", "problem": Partition, "portfolio": [greedy, differencing]}),
        ("evolve", {"meta": {"generations": 2, "population": 4, "finalists": 1, "finalist_passes": 1}}),
    ],
)
def test_call_by_call_gives_the_tables_of_whole_passes(monkeypatch, command, keys):
    runs = []
    for threshold in (np.inf, 0):
        monkeypatch.setattr(setup, "COSTLY_SECONDS", threshold)
        monkeypatch.setattr(setup, "_LONGEST_BATCH", threshold)
        runs.append(getattr(knapscape, command)(*SMALL, **{"portfolio": ["Def", unruly.tail]} | keys))
    assert_same_tables(*runs)
    assert runs[1].summary["timing"]["tasks"] > 5 * runs[0].summary["timing"]["tasks"]


def test_every_kind_of_failure_loses_alike_here_and_on_ray(tmp_path, cli):
    words = (
        "portfolio=[Def,unruly.erratic]",
        "solver.timeout=0.5",
        "solver.on_failure=lose",
        "search.repeats=1",
        "method=spread",
    )
    run, on_ray = (knapscape.generate(*SMALL, *words, f"ray={ray}") for ray in ("serial", "local"))
    assert not left_behind(tmp_path)
    assert_same_tables(run, on_ray)
    failures, table = run.table("failures"), run.table("instances")
    assert list(failures["kind"]) == [unruly.KINDS[capacity % 61] for capacity in failures["capacity"]]
    assert run.summary["failures"] == {"unruly.erratic": failures["kind"].value_counts().to_dict()}
    assert set(failures["kind"]) == set(unruly.KINDS)
    failed = table[table["capacity"] % 61 < 6]
    assert set(failed["target"]) == {"Def"} and failed["profit_unruly.erratic"].isna().all()

    report(run.path)
    for kind, line in Report(run.path).table("failed-calls").groupby("Kind")["To replay it"].first().items():
        row = int(line.split()[-1])
        assert line == f"knapscape replay RUN {row}" and failures["kind"][row] == kind
        with pytest.raises(knapscape.InputError, match=re.escape(failures["message"][row])):
            knapscape.replay(run, row)
    scores = (knapscape.export(run, tmp_path / "aslib", "aslib") / "algorithm_runs.arff").read_text()
    assert len(re.findall(r"(?m),(timeout|crash|other)$", scores)) == len(failed) and "?" not in scores


@pytest.mark.parametrize("ray", ["serial", "local"])
def test_a_crash_stops_the_run_with_the_solver_the_instance_and_a_line_to_replay_it(cli, tmp_path, ray):
    words = ("portfolio=[Def,unruly.dies]", f"ray={ray}", "out=run")
    message = cli("generate", *SMALL[:1], *SMALL[2:], *words, status=2).stderr.splitlines()[-1]
    assert "solver unruly.dies failed: its process was killed by signal 6" in message
    run = knapscape.Run(tmp_path / "run")
    [row] = run.table("failures").to_dict("records")
    assert (row["solver"], row["kind"], row["capacity"] % 53) == ("unruly.dies", "crash", 0)
    assert run.summary["status"] == "failed" and "unruly.dies failed" in Report(run.path).text
    if ray == "serial":
        replay = shlex.split(message.partition("To replay it: knapscape ")[2])
        assert "failed again" in cli(*replay, status=2).stderr
        (tmp_path / "unruly.py").write_text("def dies(profits, weights, capacity): return 7")
        assert "score 7." in cli(*replay).stdout


def test_a_timeout_ends_compiled_code_and_does_not_count_its_compilation():
    run = knapscape.generate(
        *SMALL, "portfolio=[MPW,unruly.circles]", "solver.timeout=0.2", "search.repeats=1"
    )
    failures = run.table("failures")
    assert (
        len(failures) > 0 and set(failures["kind"]) == {"timeout"} and not (failures["capacity"] % 53).any()
    )


@pytest.mark.parametrize(("solver", "stop"), [("circles", signal.SIGINT), ("stuck", signal.SIGKILL)])
def test_a_hang_is_named_and_a_signal_leaves_no_process(tmp_path, solver, stop):
    with started(f"portfolio=[Def,unruly.{solver}]") as process:
        awaited = f"Solver unruly.{solver} has not answered" if stop == signal.SIGINT else "Run folder"
        assert any(awaited in line for line in process.stderr)
        if solver == "stuck":
            wait_until(lambda: any("987" in (each.info["cmdline"] or ()) for each in left_behind(tmp_path)))
        process.send_signal(stop)
        assert process.wait(20) == (1 if stop == signal.SIGINT else -stop)


def test_inspect_names_a_crash_and_a_hang_too(tmp_path):
    (tmp_path / "one.kp").write_text("2 53\n6 40\n5 30\n")
    with pytest.raises(knapscape.InputError, match="solver dies failed on one: its process was killed"):
        knapscape.inspect("one.kp", portfolio=["MPW", unruly.dies])
    with started("--portfolio=MPW,unruly.circles", command=("inspect", "one.kp")) as process:
        assert any("Solver unruly.circles has not answered" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 1


def test_a_stochastic_rival_that_fails_now_and_then_loses_no_less():
    def steady(profits, weights, capacity, seed):
        return seed % 2

    def flaky(profits, weights, capacity, seed):
        return seed % 2 + 0 // (seed % 10)

    keys = {"search": {"generations": 2, "repeats": 1}, "solver": {"on_failure": "lose"}}
    wins = [
        knapscape.generate(*SMALL, portfolio=["MPW", rival], **keys).summary["wins"]
        for rival in (steady, flaky)
    ]
    assert wins[0]["MPW"] == wins[1]["MPW"] > 0 and wins[1]["flaky"] == 0


def test_a_timeout_is_the_cutoff_of_an_exported_runtime(tmp_path):
    portfolio = {"quick": lambda numbers: 0, "asleep": lambda numbers: time.sleep(9)}
    keys = {
        "search": {"generations": 1, "repeats": 1, "population": 2, "timing_runs": 2},
        "solver": {"timeout": 0.1},
    }
    run = knapscape.generate(*SMALL, problem=Partition, measure="seconds", portfolio=portfolio, **keys)
    folder = knapscape.export(run, tmp_path / "aslib", "aslib")
    assert (
        (folder / "algorithm_runs.arff").read_text().count("'asleep',0.1,timeout")
        == run.summary["instances"]
        > 0
    )
    assert "algorithm_cutoff_time: 0.1\n" in (folder / "description.txt").read_text()


def test_a_killed_search_repeats_only_its_last_seconds(tmp_path, caplog):
    calls, words = tmp_path / "calls", ("portfolio=[Def,unruly.slow]", "search.repeats=1")
    with started(*words) as process:
        wait_until(lambda: calls.exists() and calls.stat().st_size > 170)
        process.kill()
        said = process.stderr.read()
    assert re.search(r"Expect 260 solver calls\..* about 0:00:1\d on one CPU", said)
    assert re.search(r"solver calls: \d+/260, 0:00:\d\d left", said)
    wait_until(lambda: not left_behind(tmp_path))
    with caplog.at_level(logging.INFO):
        run = knapscape.resume("run")
    assert "260/260" in caplog.text
    assert (
        0 <= calls.stat().st_size - 260 - 2 * 18 <= 5 / 0.05 + 3 * 11
    )  # two trials, and the wins solved again
    expected = knapscape.generate(*SMALL, *words[1:], portfolio={"Def": "Def", "unruly.slow": unruly.tail})
    assert_same_tables(run, expected)


def test_identical_solvers_get_no_win_on_time_and_a_faster_one_does():
    def dawdling(numbers):
        time.sleep(0.004 * (numbers[0] > 500))
        return 0

    def steady(numbers):
        time.sleep(0.001)
        return 0

    keys = {"problem": Partition, "measure": "seconds"}
    same = knapscape.generate(*SMALL, "search.generations=100", **keys, portfolio={"a": greedy, "b": greedy})
    assert same.summary["wins"] == {"a": 0, "b": 0}
    run = knapscape.generate(*SMALL, "search.generations=4", **keys, portfolio=[dawdling, steady])
    table = run.table("instances")
    assert table["target"].nunique() == 2
    assert [row[0] > 500 for row in table["numbers"]] == list(table["target"] == "steady")
    assert table["gap"].tolist() == pytest.approx(abs(table["seconds_steady"] - table["seconds_dawdling"]))
    report(run.path)
    assert "compete on time" in Report(run.path).text


AWK = "NR == 1 { room = $2; next } { fits = $2 <= room; room -= fits * $2; printf fits FS }"


def test_a_program_is_a_solver_and_no_shell_sees_its_words(tmp_path, cli):
    command = f"awk -v 'unused=$(touch pwned); x' '{AWK}' {{instance}}"
    words = ("portfolio=[MaP,first]", f"solver.commands.first={command}", "search.generations=3", "out=run")
    cli("generate", *SMALL[:2], SMALL[3], *words)
    built_in = knapscape.generate(*SMALL, "portfolio=[MaP,Def]", "search.generations=3").table("instances")
    assert list(knapscape.Run("run").table("instances")["profit_first"]) == list(built_in["profit_Def"]) != []
    assert not (tmp_path / "pwned").exists()


def test_a_program_gets_a_users_instance_as_json_and_its_seed(tmp_path):
    (tmp_path / "solve").write_text(
        '#!/bin/sh\necho working\ngrep -q \'^{"numbers": \\[\' "$1" && echo "${2#=}"\n'
    )
    (tmp_path / "solve").chmod(0o755)
    portfolio = {"seed": "./solve {instance} ={seed}", "fixed": lambda numbers: -1}
    run = knapscape.generate(
        *SMALL, "search.generations=1", "search.repeats=1", problem=Partition, portfolio=portfolio
    )
    assert run.summary["stochastic"] == ["seed"]
    assert 2**29 < run.table("instances")["score_seed"].mean() < 2**31


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("solver.commands.mine=./absent {instance}", "no program that can be run"),
        ("solver.commands.mine=cat", "must hold {instance}"),
        ("solver.commands.mine=cat < {instance}", "no shell"),
        ("solver.commands.mine=cat '{instance}", "No closing quotation"),
        ("solver.commands.mine=cat {instance} absent", "ended with status 1: "),
        ("solver.commands.mine=echo {instance}", "must be a score or a solution"),
        ("solver.commands.other=cat {instance}", "add other to portfolio"),
        ("portfolio=[Def,'cat {instance}']", "give the command"),
        ("solver.timeout=0", "solver.timeout must be"),
        ("solver.on_failure=skip", "stop or lose"),
        ("measure=time", "score or seconds"),
    ],
)
def test_a_mistake_is_named_before_any_work(tmp_path, word, message):
    with pytest.raises(knapscape.InputError, match=re.escape(message)):
        knapscape.generate(*SMALL, "portfolio=[Def,mine]", word, out="run")
    assert not (tmp_path / "run").exists()


def test_repetitions_on_leads_give_the_tables_of_one_driver():
    meta = {"generations": 3, "population": 4, "repetitions": 2, "finalists": 1, "finalist_passes": 1}
    serial, on_ray = (knapscape.evolve(*SMALL, f"ray={ray}", meta=meta) for ray in ("serial", "local"))
    assert_same_tables(serial, on_ray)
    assert on_ray.summary["timing"]["tasks"] == serial.summary["timing"]["tasks"]
    assert on_ray.summary["chosen"] == serial.summary["chosen"]
