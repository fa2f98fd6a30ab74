"""A run keeps the code that ran, notices a change in it, and finds it after a move."""

import logging
import shutil
import sys

import numpy as np
import pytest

import knapscape
from knapscape.commands.common.session import enqueue
from knapscape.config.compose import configure
from knapscape.config.keywords import from_keywords
from knapscape.usercode.fingerprints import Fingerprint
from tests.problems.examples import Partition, differencing, greedy

pytestmark = pytest.mark.slow

SHORT = ("tracking=none", "ray=serial", "search.repeats=2", "search.generations=10")

MINE = """
from tuning import SKIP

def lightest(profits, weights, capacity):
    if capacity % 61 == SKIP:
        raise ValueError("not this one")
    order = weights.argsort()
    return (weights[order].cumsum() <= capacity)[order.argsort()]
"""


def queued(**keys):
    words, objects = from_keywords(keys)
    return enqueue(configure("generate", [*SHORT, *words], objects=objects))


def defined(source, name="solve"):
    names = {"__name__": "__main__", "np": np}
    exec(source, names)
    return names[name]


SOURCE = """
import functools
LIMIT, TABLE = 5, {"weights": np.array([1, 2])}

def helper(numbers, power=2):
    return (numbers ** power).sum()

class Rule:
    def __init__(self, step):
        self.step = step
    def __call__(self, numbers):
        return helper(numbers) * self.step

rule = Rule(3)

def outer(scale):
    return lambda numbers, shift: scale * rule(numbers) + LIMIT + TABLE["weights"][0] + shift

solve = functools.partial(outer(7), shift=11)
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("= 5,", "= 6,"),
        ("[1, 2]", "[1, 3]"),
        ("power=2", "power=3"),
        (".sum()", ".max()"),
        ("Rule(3)", "Rule(4)"),
        ("* self.step", "+ self.step"),
        ("outer(7)", "outer(8)"),
        ("shift=11", "shift=12"),
    ],
)
def test_any_part_of_an_object_is_in_its_fingerprint_and_a_comment_is_not(before, after):
    parts = Fingerprint(defined(SOURCE)).parts
    assert Fingerprint(defined("# a remark\n\n" + SOURCE)).parts == parts
    assert Fingerprint(defined(SOURCE.replace(before, after))).parts != parts


def test_resume_refuses_a_change_that_no_trial_would_show():
    source = "def solve(numbers):\n    return 1 if numbers[0] != -5 else 2"
    run = queued(problem=Partition, portfolio=[greedy, defined(source)])
    with pytest.raises(knapscape.InputError, match="solver solve has changed"):
        knapscape.resume(run, problem=Partition, portfolio=[greedy, defined(source.replace("2", "3"))])
    assert knapscape.resume(run, problem=Partition, portfolio=[greedy, defined(source)]).summary["instances"]
    assert "def greedy(numbers)" in (run.path / "code" / "objects.txt").read_text()


def test_a_problems_solvers_and_score_count_and_its_counters_do_not():
    def problem(rival=differencing, unit=1):
        class Counted(Partition):
            calls, solvers = 0, {"greedy": greedy, "rival": rival}

            def features(self, instance):
                self.calls += 1
                return super().features(instance)

            def score(self, instance, solution):
                return unit * solution[0]

        return Counted()

    run = queued(problem=(first := problem()))
    for changed in (problem(rival=lambda numbers: 0), problem(unit=2)):
        with pytest.raises(knapscape.InputError, match=r"problem Counted has changed \(in "):
            knapscape.resume(run, problem=changed)
    assert knapscape.resume(run, problem=first).summary["status"] == "finished"


def test_a_stopped_run_goes_on_with_lose_elsewhere_and_like_names_a_change(tmp_path, monkeypatch, caplog):
    (work := tmp_path / "work").mkdir()
    (work / "mine.py").write_text(MINE)
    (work / "tuning.py").write_text("SKIP = 7")
    monkeypatch.chdir(work)
    words = (*SHORT, "portfolio=[Def,mine.lightest]")
    with pytest.raises(knapscape.InputError, match=r"knapscape resume \S+ solver\.on_failure=lose"):
        knapscape.generate(*words, out="run")
    expected = knapscape.generate(*words, "solver.on_failure=lose", out=tmp_path / "whole")
    assert (expected.path / "code" / "tuning.py").read_text() == "SKIP = 7"
    assert len(expected.summary["provenance"]["source"]) == 64

    (work / "tuning.py").write_text("SKIP = 88")
    del sys.modules["mine"], sys.modules["tuning"]
    with caplog.at_level(logging.WARNING):
        [warning] = knapscape.generate(like=expected, out=tmp_path / "like").summary["warnings"]
    assert "tuning.py has changed" in warning and warning in caplog.text

    shutil.move(work / "run", tmp_path / "copy")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(work)
    del sys.modules["mine"], sys.modules["tuning"]
    with pytest.raises(knapscape.InputError, match="failed again: ValueError: not this one"):
        knapscape.replay("copy")
    run = knapscape.resume("copy", "solver.on_failure=lose")
    assert run.config["solver"]["on_failure"] == "lose"
    assert run.table("instances").equals(expected.table("instances"))
    assert run.summary["failures"] == expected.summary["failures"]


def test_inspect_shows_a_runs_own_portfolio(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "tuning.py").write_text("SKIP = -1")

    def shuffled(profits, weights, capacity):
        order = np.random.permutation(len(weights))
        return (weights[order].cumsum() <= capacity)[order.argsort()]

    run = knapscape.generate(*SHORT, "search.repeats=1", portfolio=["MaP", "mine.lightest", shuffled])
    inspection = knapscape.inspect(run.path, optimum=False)
    assert inspection.portfolio == ("MaP", "mine.lightest", "shuffled")
    assert inspection.targets.wins == inspection.targets.checked == run.summary["instances"] > 0
    assert next(inspection.records())["packed"]["mine.lightest"]
