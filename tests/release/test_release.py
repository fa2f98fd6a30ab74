"""Today's code, held to each release: its values, its run folders and its interface."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import pipeline
from pipeline.reports.build import report
from pipeline.reports.reproduction import embedding
from pipeline.runtime.journal import Journal
from tests.release import cases
from tests.reports.pages import Report

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]

ROOT = Path(__file__).parents[2]
RELEASES = ["8927e9a"]
NOT_RESULTS = {"format", "id", "created", "provenance", "seconds", "timing", "kernel_seconds"}
PATH_KEYS = {"out", "source", "policy"}


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    """A working directory in which the release, taken from git, has run the cases."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git clone, whose history holds the release")
    # Kept between test runs, and with it the release's compiled kernels.
    source = request.config.cache.mkdir(f"release-{request.param}")
    archive = subprocess.run(["git", "archive", request.param], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=source, check=True)
    folder = tmp_path_factory.mktemp("released")
    environment = os.environ | {"PYTHONPATH": str(source)}
    subprocess.run([sys.executable, "-P", cases.__file__], cwd=folder, env=environment, check=True)
    assert Path(json.loads((folder / "answers.json").read_text())["source"]).is_relative_to(source)
    return folder


@pytest.fixture(autouse=True)
def _in_the_users_folder(released, monkeypatch):
    monkeypatch.chdir(released)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(embedding, "find_spec", lambda name: None)  # UMAP takes a minute to compile
    yield
    for module in ("theirs", "packing"):
        sys.modules.pop(module, None)


def assert_holds(new, old, skipped=(), place=""):
    """`new` has all that `old` has. It may have more keys."""
    if isinstance(old, dict):
        for key in old.keys() - skipped:
            assert key in new, f"{place}/{key} is gone"
            assert_holds(new[key], old[key], skipped, f"{place}/{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, skipped, f"{place}/{index}")
    else:
        assert new == old, place


def assert_same_results(new, old):
    """The run folder `new` has every value of `old`, in its stages too. It may have more."""
    files = [file for file in sorted(old.rglob("*")) if file.suffix in (".parquet", ".json", ".yaml")]
    assert len(files) >= 4
    for file in files:
        ours = new / file.relative_to(old)
        if file.suffix == ".parquet":
            table = pd.read_parquet(file)
            pd.testing.assert_frame_equal(pd.read_parquet(ours)[table.columns], table, check_exact=True)
        else:
            parse = json.loads if file.suffix == ".json" else yaml.safe_load
            assert_holds(parse(ours.read_text()), parse(file.read_text()), NOT_RESULTS | PATH_KEYS, str(file))


@pytest.mark.parametrize("name", [name for name in cases.RUNS if name != "reproduce"])
def test_the_same_seed_gives_the_same_values(released, tmp_path, name):
    old = pipeline.Run.open(released / "runs" / name)
    assert old.summary.get("instances", 1) > 0
    assert_same_results(cases.run(name, tmp_path, released).path, old.path)


@pytest.mark.parametrize("name", cases.INTERRUPTED)
def test_an_interrupted_run_resumes_and_keeps_its_finished_tasks(released, tmp_path, monkeypatch, name):
    folder = shutil.copytree(released / "interrupted" / name, tmp_path / "run")
    if name == "reproduce":  # its stages name each other's folders, so it is resumed in place
        folder = released / "interrupted" / name
    assert pipeline.Run.open(folder).summary["status"] == "interrupted"
    performed, add = [], Journal.add
    monkeypatch.setattr(Journal, "add", lambda journal, outcome: (performed.append(1), add(journal, outcome)))
    whole = pipeline.Run.open(released / "runs" / name)
    assert_same_results(pipeline.resume(folder).path, whole.path)
    assert 0 < len(performed) == whole.summary["timing"]["tasks"] - cases.INTERRUPTED[name]


@pytest.mark.parametrize(
    "name", ["stochastic-solver", "evolve-paper", "sweep", "sweep-files", "sweep-trees", "train", "reproduce"]
)
def test_a_finished_run_reports(released, tmp_path, name):
    folder = shutil.copytree(released / "runs" / name, tmp_path / "run")
    report(folder)
    assert Report(folder).figures
    assert_same_results(folder, released / "runs" / name)


@pytest.mark.parametrize("name", ["plain-solver", "evolve-improved", "sweep", "sweep-files"])
def test_a_finished_run_exports(released, tmp_path, name):
    def contents(instances):
        return sorted((each.profits.tolist(), each.weights.tolist(), each.capacity) for each in instances)

    run = pipeline.Run.open(released / "runs" / name)
    stored, count = pipeline.read_instances(run.path), run.summary["instances"]
    assert len(stored) == count
    for format in ("kp", "csv"):
        assert contents(pipeline.read_instances(pipeline.export(run, tmp_path / format, format))) == contents(
            stored
        )
    assert len(pd.read_csv(pipeline.export(run, tmp_path / "isa", "isa", keep=3) / "metadata.csv")) == 3
    folds = (pipeline.export(run, tmp_path / "aslib", "aslib") / "cv.arff").read_text()
    assert len(folds.partition("@DATA\n")[2].splitlines()) == count
    if run.summary["command"] == "sweep":
        logs = list(pipeline.export(run, tmp_path / "ioh", "ioh").glob("*/*.json"))
        assert len(logs) == count * len(run.summary["strategies"])


def test_names_arguments_flags_keys_defaults_and_answers_stay(released):
    old, new = json.loads((released / "answers.json").read_text()), cases.answers(released)
    assert_holds(new, old, {"source", "help", "parameters"})
    for name, parameters in old["parameters"].items():
        positional = [each for each in parameters if "POSITIONAL" in each[1]]
        assert new["parameters"][name][: len(positional)] == positional
        assert all(each in new["parameters"][name] for each in parameters), name

    def offered(text):
        flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", text.partition("\n\n")[0])
        keys = re.findall(r"(?m)^  ([\w.]+)=(\S*)", text)
        return {*flags, *((key, option) for key, options in keys for option in options.split("|"))}

    # This default is now spelled null. What it comes to is compared in the runs' config.yaml.
    respelled = {each for each in offered(old["help"]["generate"]) if each[0] == "descriptor.inputs"}
    for command, text in old["help"].items():
        assert offered(text) - respelled <= offered(new["help"][command]), command
