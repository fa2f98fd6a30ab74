"""Each command once, at the smallest size, so that the quick tests reach them all."""

import os
import time
from urllib.request import urlopen

import numpy as np
import pytest

import knapscape
from knapscape.commands.main import main
from knapscape.commands.table import all_commands
from knapscape.commands.ui import View

HERE = "ray=serial tracking=none"
SEARCH = f"{HERE} search.generations=3 search.repeats=2"
SWEEP = "ea.budget=100 ea.runs=2 benchmark.seeds=1 benchmark.items=20"
LEARNING = "meta.generations=1 meta.population=4 meta.finalists=1 meta.finalist_passes=2"
OWN = """
import numpy as np

def by_violation(profits, violations, evaluations, rng):
    return np.lexsort((-profits, violations.sum(axis=1)))

def fussy(profits, weights, capacity):
    if len(profits) == 1:
        raise ValueError("too few")
    return np.zeros(len(profits), bool)
"""
LINES = [
    f"generate {SEARCH} out=generated",
    f"evolve {SEARCH} {LEARNING} out=evolved",
    f"generate {SEARCH} descriptor.path=evolved out=learned",
    f"worst own_code.fussy {SEARCH} out=worst",
    "replay worst 0",
    f"sweep {HERE} {SWEEP} strategies=[LP,QP,FR,BO,own_code.by_violation] out=swept",
    f"train swept {HERE} out=trained",
    f"reproduce preset=quick {HERE} {SWEEP} {LEARNING} search.generations=3 out=reproduced",
    f"compare generated portfolio=[MPW,own_code.*] {HERE} out=compared",
    f"stress MaP compared against=MiW stress.shifts=[capacity] stress.combinations=0 {HERE} out=stressed",
    "coverage generated learned compared",
    "export generated some.json --format json --keep 3",
    "inspect some.json",
    "check tsp --instances 5",
    "runs .",
    "report worst",
    "resume generated",
    "submit generate --dry-run",
    "ui generated",
]


def test_each_command_runs(tmp_path, monkeypatch, no_reports):
    assert {line.split()[0] for line in LINES} == set(all_commands())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_code.py").write_text(OWN)
    pages = []
    monkeypatch.setattr(View, "wait", lambda view: pages.append(urlopen(view.link).status))  # and then Ctrl-C
    for line in LINES:
        assert main(line.split()) == (2 if line.startswith("replay") else 0), line  # the call fails again
    assert pages == [200]
    methods = [knapscape.Run.open(name).config["method"] for name in ("generated", "evolved", "learned")]
    assert methods == ["spread", "improved", "improved"]
    assert "own_code.by_violation" in knapscape.Run.open("swept").summary["strategies"]


@pytest.mark.parametrize(
    ("fault", "kind"), [(lambda: time.sleep(60), "timeout"), (lambda: os._exit(3), "crash")]
)
def test_a_timeout_and_a_crash_lose_one_instance(tmp_path, no_reports, fault, kind):
    def solve(profits, weights, capacity):
        if profits[0] % 10 == 0:
            fault()
        return np.zeros(len(profits), bool)

    words = (*SEARCH.split(), "search.generations=1", "solver.timeout=0.1", "solver.on_failure=lose")
    run = knapscape.generate(*words, portfolio=["MPW", solve], out=tmp_path / "run")
    failures = run.table("failures")
    assert set(failures["kind"]) == {kind} and all(profits[0] % 10 == 0 for profits in failures["profits"])
    with pytest.raises(knapscape.InputError, match="solver solve failed"):
        knapscape.score(solve, {"profits": [10], "weights": [1], "capacity": 1}, timeout=0.1)
    assert knapscape.score(solve, {"profits": [11], "weights": [1], "capacity": 1}) == 0
