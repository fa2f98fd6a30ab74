"""The manual's commands and examples, run as a reader would."""

import itertools
import os
import re
import runpy
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest

import knapscape
from tests.manual import ROOT, assert_shown, blocks, commands
from tests.reporting.pages import Report

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "results/README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/**/*.md")),
]


def printed_by_commands(page, cli):
    """At quick size, and without the start-up of Ray and MLflow, which `make run` covers."""
    printed = ""
    for words in commands(page):
        if words[0] in ("compare", "stress", "evolve", "generate", "worst", "sweep", "train"):
            words += ["ray=serial", "tracking=none", *({"preset=quick"} - set(words))]
        printed += cli(*words).stdout
    return printed


def run_commands(page, cli):
    assert_shown(page, printed_by_commands(page, cli))


def run_script(code, folder):
    """What it prints."""
    (folder / "example.py").write_text(code)
    command = [sys.executable, "example.py"]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def finished(folder):
    runs = [knapscape.Run.open(path) for path in (folder / "results/runs").iterdir()]
    assert {run.summary["status"] for run in runs} == {"finished"}
    return runs


@pytest.mark.slow
def test_the_readme(tmp_path):
    assert re.findall(r"^make \w+", blocks("README.md", "sh")[0], re.MULTILINE) == ["make run", "make test"]
    installed = [f"BIN={Path(sys.executable).parent}", "INSTALLED="]
    subprocess.run(["make", "-f", ROOT / "Makefile", "run", *installed], cwd=tmp_path, check=True)
    assert sorted(run.summary["command"] for run in finished(tmp_path)) == ["evolve", "sweep"]
    assert (tmp_path / "results/mlflow.db").is_file()
    assert_shown("README.md", run_script(blocks("README.md", "python")[0], tmp_path))


@pytest.mark.slow
def test_the_notebook(tmp_path, monkeypatch):
    def texts(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        return "".join(output.get("text") or output["data"]["text/plain"] for output in outputs)

    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
    stored = texts(notebook)
    assert texts(nbclient.execute(notebook, cwd=tmp_path, timeout=600)) == stored != ""


@pytest.mark.slow
def test_the_example_comparison_and_evaluator(cli, tmp_path):
    rules, evaluator = blocks("docs/compare.md", "python")
    (tmp_path / "rules.py").write_text(rules)
    run_script(rules, tmp_path)
    printed = printed_by_commands("docs/compare.md", cli)
    assert_shown("docs/compare.md", printed + run_script(evaluator, tmp_path))
    assert sorted(run.summary["reused_calls"] for run in finished(tmp_path)) == [0, 4 * 30]


@pytest.mark.slow
def test_the_example_stress_test(cli, tmp_path):
    (tmp_path / "rules.py").write_text(rules := blocks("docs/stress.md", "python")[0])
    run_script(rules, tmp_path)
    run_commands("docs/stress.md", cli)


@pytest.mark.slow
def test_the_example_instances_like_mine(cli, tmp_path):
    run_script(blocks("docs/from-your-instances.md", "python")[0], tmp_path)
    run_commands("docs/from-your-instances.md", cli)
    assert len(list(tmp_path.glob("hundred/*.bpp"))) == 100 and (tmp_path / "more.png").is_file()


@pytest.mark.slow
def test_the_example_hard_set(cli, tmp_path):
    run_commands("docs/hard-sets.md", cli)
    assert [len(own.profits) for own in knapscape.read_instances(tmp_path / "twenty")] == [30] * 20


@pytest.mark.slow
def test_the_example_solvers(cli, tmp_path):
    (tmp_path / "mysolvers.py").write_text("".join(blocks("docs/compare-solvers.md", "python")))
    run_commands("docs/compare-solvers.md", cli)
    assert len(knapscape.read_instances(tmp_path / "twenty")) == 20
    wins = {name: count for run in finished(tmp_path) for name, count in run.summary["wins"].items()}
    assert {"mysolvers.backward", "mysolvers.shuffled"} < set(wins)
    assert wins["mysolvers.backward"] > 0 and wins["optimum"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("page", ["docs/binpacking.md", "docs/tsp.md"])
def test_the_example_rules(cli, tmp_path, page):
    (tmp_path / "rules.py").write_text(blocks(page, "python")[0])
    run_commands(page, cli)
    [run] = finished(tmp_path)
    assert min(run.summary["wins"].values()) > 0 and len(list(tmp_path.glob("five/*-*"))) == 5


@pytest.mark.slow
def test_the_worst_case_example_and_its_pasted_test(cli, tmp_path):
    solver, pasted = blocks("docs/worst.md", "python")
    (tmp_path / "mine.py").write_text(solver)
    run_commands("docs/worst.md", cli)
    assert finished(tmp_path)[0].summary["examples"][0]["items"] == 3
    command = [sys.executable, "-c", f"{pasted}\ntest_greedy_smallest()"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr.endswith(
        "AssertionError\n"
    )


@pytest.mark.slow
def test_the_example_techniques(cli, tmp_path):
    (tmp_path / "mine.py").write_text("".join(blocks("docs/techniques.md", "python")))
    run_commands("docs/techniques.md", cli)
    keys = "preset=quick", "ray=serial", "tracking=none", "benchmark.items=20", "ea.budget=20"
    assert "mine.dropping (not black-box)" in cli("sweep", *keys, "strategies=[mine.dropping]").stdout


@pytest.mark.slow
def test_the_examples_with_several_constraints(cli, tmp_path):
    run_commands("docs/multidimensional.md", cli)
    (tmp_path / "items.csv").write_text(blocks("docs/multidimensional.md", "csv")[0])
    [instance] = knapscape.read_instances(tmp_path / "items.csv")
    assert instance.weights.tolist() == [[4, 3, 1], [3, 3, 1]] and instance.capacity.tolist() == [7, 6]


@pytest.mark.slow
def test_the_wins_on_time_of_two_exact_solvers_hold_when_timed_again(cli, tmp_path):
    (tmp_path / "exact.py").write_text(blocks("docs/slow-solvers.md", "python")[0])
    run_commands("docs/slow-solvers.md", cli)
    [run], solvers = finished(tmp_path), runpy.run_path(str(tmp_path / "exact.py"))

    def fastest(row):
        instance = np.array(row.profits), np.array(row.weights), row.capacity
        calls = {f"exact.{name}": partial(solvers[name], *instance) for name in ("branching", "dynamic")}
        return min(calls, key=lambda name: min(timeit.repeat(calls[name], number=1, repeat=5)))

    table = run.table("instances")
    wins = table[table["seconds_exact.branching"] < 0.05].groupby("target").tail(20)
    assert wins["target"].nunique() == 2
    assert np.mean([fastest(row) == row.target for row in wins.itertuples()]) >= 0.9


@pytest.mark.slow
def test_an_own_problem_gives_the_same_tables_from_a_script_a_notebook_and_in_process(tmp_path, monkeypatch):
    code = blocks("docs/own-problems.md", "python")[0]
    script, notebook, serial = places = [tmp_path / name for name in ("script", "notebook", "serial")]
    for place in places:
        place.mkdir()
    # The browser is a program that notes what it is asked to open.
    (tmp_path / "browser").write_text('#!/bin/sh\necho "$1" > opened\n')
    (tmp_path / "browser").chmod(0o755)
    monkeypatch.setenv("BROWSER", str(tmp_path / "browser"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    untracked = code.replace('"quick"}', '"quick", "tracking": "none"}')
    for place, text in ((script, code), (serial, untracked.replace('"none"}', '"none", "ray": "serial"}'))):
        assert_shown("docs/own-problems.md", run_script(text, place))
    cells = [nbformat.v4.new_code_cell(part) for part in untracked.split("\n\n\n")]
    nbclient.execute(nbformat.v4.new_notebook(cells=cells), cwd=notebook, timeout=600)

    for name in ("partition", "partition-learned"):
        first, *others = runs = [knapscape.Run.open(place / "results/runs" / name) for place in places]
        assert [run.config["ray"]["mode"] for run in runs] == ["local", "local", "serial"]
        assert min(first.summary["wins"].values()) > 0
        for table, other in itertools.product(first.path.glob("*.parquet"), others):
            pd.testing.assert_frame_equal(first.table(table.name), other.table(table.name), check_exact=True)
    for run, place in zip(runs, places, strict=True):
        assert (place / "opened").read_text().strip() == (run.path / "report.html").as_uri()
        assert "learning-curve" in Report(run.path).figures


@pytest.mark.slow
def test_the_python_api(tmp_path):
    run_script(blocks("docs/reference/python-api.md", "python")[0], tmp_path)
    assert len(finished(tmp_path)) == 2


@pytest.mark.slow
def test_the_example_runs(cli):
    run_commands("docs/runs.md", cli)


def test_the_manual_stays_short():
    words = {page: len(page.read_text().split()) for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}
    apart = [
        page
        for page in words
        if page.parent.name == "reference" or page.stem in ("measurements", "architecture")
    ]
    assert sum(words.values()) <= 24_000
    assert sum(count for page, count in words.items() if page not in apart) <= 12_000


def test_each_public_name_is_documented():
    page = (ROOT / "docs/reference/python-api.md").read_text()
    for name in knapscape.__all__:
        assert getattr(knapscape, name).__doc__
        assert f"`{name}" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
