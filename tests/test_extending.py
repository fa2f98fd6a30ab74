"""A command and a method from outside the package, each with one registration."""

import os
import subprocess
import sys

import pytest

import knapscape

ADDED = """
from knapscape.commands.common.plan import Plan
from knapscape.commands.table import RUN_KEYS, Command, Experiment

DOUBLE = Command(
    "Double the seed.",
    "knapscape double seed=2",
    keys=RUN_KEYS,
    experiment=Experiment("added", "added", "added", "A doubled seed", has_instances=False),
)


def prepare(config):
    return Plan(lambda session: {"doubled": 2 * config.seed})


def headline(run):
    return f"twice the seed is {run.summary['doubled']}"


def closing_parts(run):
    return [headline(run)]


def write(page, run):
    return headline(run)
"""
SHORT = ("ray=serial", "tracking=none", "search.generations=30", "search.repeats=1")


def test_a_package_adds_a_command_by_an_entry_point(tmp_path):
    (tmp_path / "added.py").write_text(ADDED)
    (about := tmp_path / "added-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: added\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[knapscape.commands]\ndouble = added:DOUBLE\n")

    def printed(*words):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True}
        return subprocess.check_output([sys.executable, "-m", "knapscape", *words], **options)

    assert "Double the seed." in printed("--help") and "seed=0" in printed("double", "--help")
    assert "twice the seed is 42" in printed("double", "seed=21", "ray=serial", "tracking=none", "out=run")
    assert "twice the seed is 42" in (tmp_path / "run/report.html").read_text()
    assert "twice the seed is 42" in printed("runs", "run")


class Climbing(knapscape.Method):
    """Changes the instance with the largest lead so far."""

    def start(self):
        self.best, self.lead = None, -float("inf")

    def ask(self, count):
        return [self.new() if self.best is None else self.varied(self.best) for _ in range(count)]

    def tell(self, batch):
        if batch.gaps.max() >= self.lead:
            self.best, self.lead = batch.genomes[batch.gaps.argmax()], batch.gaps.max()


class Sampling(Climbing):
    def tell(self, batch):
        pass


@pytest.mark.usefixtures("no_reports")
def test_method_takes_a_users_class_or_its_dotted_name(tmp_path):
    run = knapscape.generate(*SHORT, method=Climbing, out=tmp_path / "object")
    named = knapscape.generate(*SHORT, f"method={__name__}.Climbing", out=tmp_path / "named")
    sampled = knapscape.generate(*SHORT, method=Sampling, out=tmp_path / "sampled")
    assert run.config["method"] == "Climbing" and run.table("instances").equals(named.table("instances"))
    assert run.table("instances")["gap"].max() > 1.5 * sampled.table("instances")["gap"].max()


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (dict, "must be a subclass of knapscape.Method, with ask"),
        (type("Deaf", (Climbing,), {"tell": lambda self: None}), r"tell\(batch\)"),
        (
            type("Short", (Climbing,), {"ask": lambda self, count: [self.new()]}),
            "must return a list of count",
        ),
        (
            type("Broken", (Climbing,), {"tell": lambda self, batch: 1 / 0}),
            "Broken failed: ZeroDivisionError",
        ),
    ],
)
def test_a_method_of_the_wrong_form_is_refused_before_any_work(tmp_path, method, cause):
    with pytest.raises(knapscape.InputError, match=cause):
        knapscape.generate(*SHORT, method=method, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
