"""The problems in examples/, used as their readers would use them."""

import ast
import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knapscape
from tests.reporting.pages import Report

EXAMPLES = Path(__file__).parents[1] / "examples"
HERE = ("ray=serial", "tracking=none")
CASES = {
    "makespan": ("Makespan", 25, "LPT", "optimum"),
    "vertex_cover": ("VertexCover", 50, "by_degree", "optimum"),
    "routing": ("Routing", 150, "nearest", "pyvrp"),
}


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


@pytest.mark.parametrize("name", CASES)
def test_it_is_short_and_uses_public_names_alone(name):
    text = (EXAMPLES / f"{name}.py").read_text()
    assert len(text.splitlines()) <= CASES[name][1] and "from knapscape" not in text
    assert set(re.findall(r"knapscape\.(\w+)", text)) <= set(knapscape.__all__)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_every_command_takes_it(tmp_path, name):
    kind, _, solver, rival = CASES[name]
    problem, has_files = f"{name}.{kind}", name != "makespan"
    knapscape.check(problem, instances=20)
    sizes = ("search.generations=6", "search.repeats=2", "search.confirmation_runs=5")
    portfolio = {"portfolio": ["nearest", "outside_in"]} if name == "routing" else {}
    run = knapscape.generate(*HERE, *sizes, problem=problem, out=tmp_path / "run", **portfolio)
    stored = run.table("instances").set_index("name")
    scores = [f"score_{solver}" for solver in run.summary["portfolio"]]
    for format in ("json", "csv", *(["own"] if has_files else [])):
        folder = knapscape.export(run, tmp_path / format, format, keep=6)
        table = knapscape.inspect(folder, problem=problem).table
        table.index = table["name"].str.replace(r"\.\w+$", "", regex=True)  # a file's name has its suffix
        pd.testing.assert_frame_equal(table[scores], stored.loc[table.index, scores], check_dtype=False)
        assert knapscape.coverage(folder, problem=problem)["sets"][0]["distinct"] == 6
    assert ("examples" in Report(run.path).figures) == has_files
    knapscape.report(run)  # which does not load the problem
    assert ("examples" in Report(run.path).figures) == has_files

    keys = (
        {"search": {"generations": 3, "repeats": 1}, "fields": {"points": {"count": [3, 5]}}}
        if name == "routing"
        else {}
    )
    worst = knapscape.worst(
        solver,
        *HERE,
        "search.generations=40",
        "search.repeats=1",
        problem=problem,
        against=rival,
        out=tmp_path / "worst",
        **keys,
    )
    example = worst.summary["examples"][0]
    assert (
        knapscape.score(solver, example["instance"], problem=problem) == example["score"] > example["better"]
    )
    assert (
        len(knapscape.inspect(worst, optimum=False, portfolio=[solver]).table) == worst.summary["instances"]
    )
    if name == "routing":
        rival = "outside_in"
    stressed = knapscape.stress(
        rival,
        *HERE,
        "stress.most_samples=32",
        "stress.combinations=3",
        problem=problem,
        against=solver,
        out=tmp_path / "stress",
    )
    assert "shifts" in Report(stressed.path).figures and not stressed.summary["failures"]
    assert bool(stressed.summary["home"]["decisions"]) == (name == "routing")


@pytest.mark.slow
@pytest.mark.usefixtures("no_reports")
def test_worst_takes_longest_first_to_its_limit_on_three_machines(tmp_path):
    run = knapscape.worst(
        "LPT",
        *HERE,
        "fields.machines=3",
        "search.repeats=2",
        "blocks.evaluations=0",
        problem="makespan.Makespan",
        out=tmp_path / "run",
    )
    times = np.array(run.summary["examples"][-1]["instance"]["times"])
    assert run.summary["severity"] == pytest.approx(11 / 9) and sorted(times) == [3, 3, 3, 4, 4, 5, 5]
    assert min(np.bincount(chosen, times).max() for chosen in itertools.product(range(3), repeat=7)) == 9


def test_only_a_problems_folder_names_it():
    """The constraint benchmark and the reproduction are about the knapsack. The registry lists them all."""
    package = Path(knapscape.__file__).parent
    allowed = ("problems/registry.py", "commands/sweep/", "commands/reproduce/", "constraints/")
    for file in package.rglob("*.py"):
        place = file.relative_to(package).as_posix()
        nodes = list(ast.walk(ast.parse(file.read_text())))
        named = {node.value for node in nodes if isinstance(node, ast.Constant)}
        named |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for problem in named & {"knapsack", "binpacking", "tsp"}:
            assert place.startswith((*allowed, f"problems/{problem}/")), f"{place} names {problem}"
