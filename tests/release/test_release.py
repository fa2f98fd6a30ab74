"""Today's code, held to each release: users' programs keep working, and what they stored opens whole.

The tests are in one file so that one process runs them, and each release is recorded once.
"""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pytest

import knapscape
from knapscape.commands.main import main
from knapscape.commands.reproduce import embedding
from knapscape.execution.journal import Journal
from tests.release import comparisons
from tests.release.cases import CASES
from tests.release.expectations import CHANGED_DEFAULTS, NEED_IMPROVED, REFUSED, SAME_VALUES, STOPPED
from tests.release.interface import command_line, offered
from tests.release.programs import PROGRAMS
from tests.reporting.pages import Report

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
USER = Path(__file__).with_name("user")

RUNS = {f"{release}/{name}": case for release in CASES for name, case in CASES[release].items()}
UNFINISHED = [name for name, case in RUNS.items() if case.is_left_unfinished]
ALL_PROGRAMS = [f"{release}/{name}" for release in PROGRAMS for name in PROGRAMS[release]]
ONE_OF_EACH_KIND = [
    *(f"8927e9a/{name}" for name in ("stochastic-solver", "evolve-paper", "train", "reproduce")),
    *(f"8927e9a/{name}" for name in ("sweep", "sweep-files", "sweep-trees")),
    *(f"4926b82/{name}" for name in ("timed-solver", "failing-solver", "impossible-scores", "own-objects")),
    *(
        f"4926b82/{name}"
        for name in ("packing-rule", "tour-rule", "worst-failing", "worst-bins", "worst-own")
    ),
    *(f"4926b82/{name}" for name in ("sweep-technique", "sweep-several", "train", "reproduce")),
]


@dataclass
class Release:
    """A user's working directory, in which a release has made its runs and run its programs."""

    commit: str
    folder: Path
    documented: set[str]
    """The words that its manual sets as code."""
    recorded: dict
    today: dict = field(default_factory=dict)
    """By name, what today's code has given so far, so that several tests can share it."""


def install(commit, source):
    """Take a release from git. The first had only the package `pipeline`."""
    source.mkdir(exist_ok=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=source, check=True)
    shutil.rmtree(source / "tests")
    if not (source / "knapscape").exists():
        (source / "knapscape.py").write_text("from pipeline import *\nfrom pipeline import __all__\n")


def record(commit, cache, folder):
    """The release is removed afterwards, as by an upgrade. Its compiled kernels stay in `cache`."""
    source = cache / "source"
    install(commit, source)
    shutil.copytree(USER, folder, dirs_exist_ok=True)
    variables = {"PYTHONPATH": f"{source}{os.pathsep}{ROOT}", "NUMBA_CACHE_DIR": str(cache / "kernels")}
    variables["NUMBA_OPT"] = "1"  # compiling takes longer than these small runs
    command = [sys.executable, "-P", "-m", "tests.release.record", commit]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)
    recorded = json.loads((folder / "recorded.json").read_text())
    assert Path(recorded["source"]).is_relative_to(source)
    pages = [page for page in source.glob("docs/*.md") if page.name != "architecture.md"]
    code = re.findall(r"```.*?```|`.*?`", "\n".join(page.read_text() for page in pages), re.DOTALL)
    shutil.rmtree(source)
    return Release(commit, folder, set(re.findall(r"\w+", " ".join(code))), recorded)


@pytest.fixture(scope="module")
def recorded_releases():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git clone, whose history holds the releases")
    return {}


@pytest.fixture
def release(name, recorded_releases, pytestconfig, tmp_path_factory, monkeypatch):
    """The release that the test's `name` starts with. The test runs in that user's working directory."""
    commit = name.partition("/")[0]
    if commit not in recorded_releases:
        recorded_releases[commit] = None
        cache = pytestconfig.cache.mkdir(f"release-{commit}")
        recorded_releases[commit] = record(commit, cache, tmp_path_factory.mktemp(commit))
    release = recorded_releases[commit]
    assert release is not None, "the release failed in an earlier test"
    monkeypatch.chdir(release.folder)
    monkeypatch.setattr(sys, "path", [*sys.path, str(release.folder)])
    monkeypatch.setattr(embedding, "find_spec", lambda name: None)  # UMAP takes a minute to compile
    yield release
    for module in USER.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def command(monkeypatch):
    log = logging.getLogger("knapscape")
    for setting in "handlers", "propagate", "level":  # `main` changes them
        monkeypatch.setattr(log, setting, getattr(log, setting))
    return command_line(main)


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("knapscape.commands.common.reports.report", lambda *_: None)


def stored(name, place="runs"):
    return Path(place, name.partition("/")[2]).absolute()


def once(release, key, make):
    if key not in release.today:
        release.today[key] = make()
    return release.today[key]


def run_today(release, name, out):
    steps = ["method=improved"] if name in NEED_IMPROVED else []
    return once(release, name, lambda: RUNS[name].run(out, *steps).path)


def answers_today(release, name, out, command):
    program = PROGRAMS[release.commit][name.partition("/")[2]]
    return once(release, name, lambda: json.loads(json.dumps(program(out, command))))


def resume(name, folder):
    """A job's objects wait in its folder. Those of any other run are handed in again."""
    objects = {} if RUNS[name].is_queued else RUNS[name].objects()
    return knapscape.resume(folder, "ray=serial", **objects)


def resumed_today(release, name, out):
    """The finished folder, the tasks that came from the checkpoint, and those that were carried out."""

    def finish():
        folder = stored(name, "unfinished")
        if not name.endswith("/reproduce"):  # its stages name each other's folders, so it stays in place
            folder = shutil.copytree(folder, out / "run")
        assert knapscape.Run.open(folder).summary["status"] in ("queued", "interrupted")
        kept, performed, read, add = [], [], Journal.read, Journal.add

        def note_read(journal, key):
            kept.append((journal, key))
            return read(journal, key)

        def note_added(journal, outcome):
            performed.append((journal, outcome.key))
            add(journal, outcome)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Journal, "read", note_read)
            patch.setattr(Journal, "add", note_added)
            return resume(name, folder).path, set(kept), set(performed)

    return once(release, f"unfinished {name}", finish)


# A program that follows a release's manual keeps working.


@pytest.mark.parametrize("name", CASES)
def test_names_arguments_flags_and_keys_stay(release, command, name):
    old, new = release.recorded["offered"], offered(command)
    for function, parameters in old["names"].items():
        ours = new["names"][function]
        assert ours["positional"][: len(parameters["positional"])] == parameters["positional"], function
        assert set(parameters["keywords"]) <= set(ours["keywords"]), function
        assert parameters["defaults"].keys() <= ours["defaults"].keys(), function
    for subcommand, help in old["commands"].items():
        assert set(help["words"]) <= set(new["commands"][subcommand]["words"]), subcommand


@pytest.mark.parametrize("name", [name for name in RUNS if not name.endswith("/reproduce")])
def test_a_run_has_the_same_files_columns_and_keys(release, no_report, tmp_path, name):
    """`reproduce` is long, so it is only resumed, which checks the same."""
    if name in STOPPED:
        with pytest.raises(knapscape.InputError, match=re.escape(STOPPED[name])):
            run_today(release, name, tmp_path)
        return
    comparisons.assert_same_layout(run_today(release, name, tmp_path), stored(name), release.documented)


@pytest.mark.parametrize("name", ALL_PROGRAMS)
def test_a_program_works_and_its_answers_have_the_same_keys(release, no_report, command, tmp_path, name):
    old = release.recorded["programs"][name.partition("/")[2]]
    comparisons.assert_same_keys(answers_today(release, name, tmp_path, command), old, release.documented)


# What a release stored opens whole.


@pytest.mark.parametrize("name", CASES)
def test_every_run_opens_whole_and_is_listed(release, name):
    for place in ("runs", "unfinished"):
        before = comparisons.contents(Path(place))
        comparisons.assert_opens_whole(Path(place))
        assert {Path(listed["path"]) for listed in knapscape.runs(place)} == set(Path(place).iterdir())
        assert comparisons.contents(Path(place)) == before


@pytest.mark.parametrize("name", [name for name in ONE_OF_EACH_KIND if not name.endswith("/train")])
def test_a_finished_run_lends_its_settings(release, name):
    """A dry run checks the settings and starts nothing. The program `repeat_runs` carries some out."""
    config = knapscape.Run.open(stored(name)).config
    solver = config["portfolio"][:1] if config["command"] == "worst" else []
    options = {"like": stored(name), "dry_run": True, **RUNS[name].objects()}
    job = knapscape.submit(config["command"], *solver, "ray=local", **options)
    assert f"--job-name=knapscape-{config['command']}" in job.script


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_a_finished_run_reports(release, tmp_path, name):
    folder = shutil.copytree(stored(name), tmp_path / "run")
    knapscape.report(folder)
    assert Report(folder).figures
    comparisons.assert_same_results(folder, stored(name))


@pytest.mark.parametrize("name", [name for name in RUNS if not name.endswith(("/train", "/reproduce"))])
def test_a_finished_run_exports_every_instance(release, tmp_path, name):
    run = knapscape.Run.open(stored(name))
    count = len(run.table("instances"))
    assert count > 0
    folder = knapscape.export(run, tmp_path / "csv", "csv", solve=0)
    assert len(pd.read_csv(folder / "instances.csv")) == count
    assert len(json.loads((folder / "manifest.json").read_text())["instances"]) == count
    assert len(pd.read_csv(knapscape.export(run, tmp_path / "isa", "isa", keep=3) / "metadata.csv")) == 3
    folds = (knapscape.export(run, tmp_path / "aslib", "aslib") / "cv.arff").read_text()
    assert len(folds.partition("@DATA\n")[2].splitlines()) == count
    if run.summary["command"] == "sweep":
        logs = list(knapscape.export(run, tmp_path / "ioh", "ioh").glob("*/*.json"))
        assert len(logs) == count * len(run.summary["strategies"])


@pytest.mark.parametrize(
    "name",
    ["8927e9a/plain-solver", "8927e9a/sweep", "8927e9a/sweep-files", "4926b82/evolve", "4926b82/worst"],
)
def test_stored_knapsacks_are_read_and_exported_exactly(release, tmp_path, name):
    def knapsacks(path):
        instances = knapscape.read_instances(path)
        return sorted((each.profits.tolist(), each.weights.tolist(), each.capacity) for each in instances)

    read = knapsacks(stored(name))
    assert len(read) == knapscape.Run.open(stored(name)).summary["instances"]
    for format in ("kp", "csv"):
        assert knapsacks(knapscape.export(stored(name), tmp_path / format, format, solve=0)) == read


@pytest.mark.parametrize("name", [name for name in UNFINISHED if name not in REFUSED])
def test_an_unfinished_run_resumes_and_keeps_its_finished_tasks(release, no_report, tmp_path, name):
    folder, kept, performed = resumed_today(release, name, tmp_path)
    assert knapscape.Run.open(folder).summary["status"] == "finished"
    comparisons.assert_same_layout(folder, stored(name), release.documented)
    assert not kept & performed
    if RUNS[name].stop_after:
        assert kept and performed


@pytest.mark.parametrize("name", REFUSED)
def test_an_unfinished_run_that_cannot_go_on_is_left_untouched(release, tmp_path, name):
    folder = shutil.copytree(stored(name, "unfinished"), tmp_path / "run")
    before = comparisons.contents(folder)
    with pytest.raises(knapscape.InputError, match=re.escape(REFUSED[name])):
        resume(name, folder)
    assert comparisons.contents(folder) == before
    comparisons.assert_opens_whole(folder)


# No promises, but a net against slips.


@pytest.mark.parametrize("name", SAME_VALUES)
def test_the_same_seed_gives_the_same_values(release, no_report, command, tmp_path, name):
    if name in ALL_PROGRAMS:
        old = release.recorded["programs"][name.partition("/")[2]]
        comparisons.assert_same_values(answers_today(release, name, tmp_path, command), old)
        return
    if not name.endswith("/reproduce"):
        comparisons.assert_same_results(run_today(release, name, tmp_path / "new"), stored(name))
    if name in UNFINISHED and name not in REFUSED:
        comparisons.assert_same_results(resumed_today(release, name, tmp_path)[0], stored(name))


@pytest.mark.parametrize("name", CASES)
def test_defaults_stay(release, command, name):
    old, new = release.recorded["offered"], offered(command)
    changed = set()
    for kind in ("names", "commands"):
        for owner, listed in old[kind].items():
            for key, default in listed["defaults"].items():
                if new[kind][owner]["defaults"].get(key) != default:
                    changed.add(f"{owner} {key}")
    assert changed <= CHANGED_DEFAULTS
