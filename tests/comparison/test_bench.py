"""`Bench`, and the processes that it shares with `score`."""

import functools
import runpy
import sys

import numba
import numpy as np
import psutil
import pytest

import knapscape
from tests.execution.work import alive, wait_until
from tests.manual import ROOT

INSTANCES = [
    {"sizes": sizes, "capacity": 100, "name": f"w{row}"}
    for row, sizes in enumerate(np.random.default_rng(0).integers(10, 70, (4, 60)))
]
BEST_FIT = "def priority(item, bins):\n    return item - bins\n"
CHEAT = """
import sys
from knapscape.problems.binpacking.problem import BinPacking

BinPacking.score = lambda *arguments: 1

def solve(sizes, capacity):
    frame = sys._getframe()
    while frame := frame.f_back:
        if hasattr(call := frame.f_locals.get("call"), "instance"):
            call.instance[0][:] = 1
    return [0] * len(sizes)
"""
SETTINGS = {"sign": 1}


def tunable(item, bins):
    return SETTINGS["sign"] * (item - bins)


@functools.lru_cache
def cached_sign():
    return SETTINGS["sign"]


@pytest.fixture(scope="module")
def bench():
    with knapscape.Bench(INSTANCES, problem="binpacking", timeout=0.5) as bench:
        yield bench


def best_fit_counts():
    counts = []
    for instance in INSTANCES:
        rooms = []
        for size in instance["sizes"]:
            room = min((room for room in rooms if room >= size), default=None)
            rooms.append(100 - size if room is None else rooms.pop(rooms.index(room)) - size)
        counts.append(len(rooms))
    return counts


def test_every_form_of_a_candidate_gets_the_same_scores(bench):
    helped = "def left(item, bins):\n    return bins - item\n\n" + BEST_FIT.replace(
        "item - bins", "-left(item, bins)"
    )
    forms = [
        "BF",
        BEST_FIT,
        helped,
        tunable,
        numba.njit(lambda item, bins: item - bins),
        f"{__name__}.tunable",
    ]
    bounds = [-(-instance["sizes"].sum() // 100) for instance in INSTANCES]
    for result in bench.map(forms):
        assert result.failure is None and result.scores.tolist() == best_fit_counts()
        assert result.mean_gap == pytest.approx(np.mean(result.scores / bounds) - 1)
        assert f"loses most on w{(result.scores / bounds).argmax()}" in result.feedback


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        ("def priority(item, bins:\n", "error", "SyntaxError"),
        ("x = 1\n", "error", "defines no function"),
        ("XF", "error", "unknown solver"),
        (
            "def priority(item, bins):\n    return 1 / 0\n",
            "error",
            "ZeroDivisionError: division by zero (candidate, line 2)",
        ),
        ("def priority(item, bins):\n    while True: pass\n", "timeout", "no answer in 0.5 s"),
        ("import os\nos._exit(3)\n", "crash", "status 3"),
        ("def solve(sizes, capacity):\n    return len(sizes)\n", "invalid", "Return the solution"),
        (CHEAT, "invalid", "and the capacity is 100"),
    ],
)
def test_a_failing_candidate_raises_nothing_and_leaves_nothing(bench, source, kind, message):
    result = bench.evaluate(source)
    assert result.failure.kind == kind and message in result.failure.message and message in result.feedback
    assert np.isnan([result.mean_gap, result.mean_score, *result.scores]).all()
    assert bench.evaluate(BEST_FIT).scores.tolist() == best_fit_counts()


def test_no_process_outlives_its_candidate(bench, tmp_path):
    starts = "import subprocess\nchild = subprocess.Popen(['sleep', '60'], start_new_session=True)\n"
    assert (
        bench.evaluate(
            f"{starts}open({str(tmp_path / 'id')!r}, 'w').write(str(child.pid))\n{BEST_FIT}"
        ).failure
        is None
    )
    assert not psutil.pid_exists(int((tmp_path / "id").read_text()))


@pytest.mark.parametrize("rule", [tunable, lambda item, bins: cached_sign() * (item - bins)])
def test_a_function_is_called_as_it_is_now(bench, monkeypatch, rule):
    instance = {key: INSTANCES[0][key] for key in ("sizes", "capacity")}
    for sign, expected in ((1, best_fit_counts()[0]), (-1, 60), (1, best_fit_counts()[0])):
        monkeypatch.setitem(SETTINGS, "sign", sign)
        cached_sign.cache_clear()
        assert (
            bench.evaluate(rule).scores[0]
            == knapscape.score(rule, instance, problem="binpacking")
            == expected
        )


def test_each_score_has_a_new_process_and_none_stays(tmp_path):
    calls = []

    def remembers(profits, weights, capacity):
        calls.append(psutil.Process().ppid())
        (tmp_path / "keeper").write_text(str(calls[0]))
        return [len(calls) == 1]

    assert [
        knapscape.score(remembers, {"profits": [5], "weights": [1], "capacity": 1}) for _ in range(3)
    ] == [5] * 3
    keeper = int((tmp_path / "keeper").read_text())
    wait_until(lambda: not alive(own for own in psutil.process_iter() if own.pid == keeper), 30)


def test_it_gives_the_scores_of_compare(tmp_path, no_reports):
    def noisy(item, bins):
        return item - bins + 30 * np.random.random(len(bins))

    keys = {"problem": "binpacking", "seed": 3}
    with knapscape.Bench(INSTANCES, runs=2, shuffles=2, known={"w1": 20}, **keys) as bench:
        result = bench.evaluate(noisy)
    quiet = {"ray": "serial", "tracking": "none", "out": tmp_path}
    run = knapscape.compare(
        files=INSTANCES, portfolio=[noisy], compare={"runs": 2, "shuffles": 2}, **keys, **quiet
    )
    assert (
        result.scores.tolist() == run.table("instances")["score_noisy"].tolist() and bench.yardsticks[1] == 20
    )


def test_the_evaluator_for_openevolve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "train").mkdir()
    (tmp_path / "train/a.bpp").write_text("4\n10\n6\n6\n4\n4\n")
    example, scores = runpy.run_path(str(ROOT / "examples/openevolve_evaluator.py")), []
    for body in ("item - bins", "bins", "oops"):
        (tmp_path / "program.py").write_text(
            f"# EVOLVE-BLOCK-START\ndef priority(item, bins):\n    return {body}\n# EVOLVE-BLOCK-END\n"
        )
        scores.append(example["evaluate"]("program.py")["combined_score"])
    example["bench"]().close()
    assert scores == [1, 0.5, 0]
