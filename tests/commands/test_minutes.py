"""`minutes`, and the length of a default run. How long runs really take is for the benchmarks."""

import logging
import re
import time

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.commands.common import sizing
from knapscape.commands.common.plan import prepare
from knapscape.commands.common.sizing import Step, fit
from knapscape.config.compose import configure
from knapscape.config.rules import rules_of

pytestmark = pytest.mark.usefixtures("no_reports")

HERE = ("ray=serial", "tracking=none")
LOWER = [Step("search.generations", 100), Step("search.repeats", 2), Step("search.generations", 1)]
HIGHER = [Step("search.generations", 5000), Step("search.repeats", 1000)]
PACKINGS = [{"sizes": [3, 4, 5, row + 1], "capacity": 20} for row in range(10)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sized(each, *words):
    config = configure("generate", words)
    fit(config, lambda: each * config.search.generations * config.search.repeats, LOWER, HIGHER)
    assert config.minutes is None
    return config.search.generations, config.search.repeats


def test_keys_are_taken_in_turn_to_the_largest_round_sizes_that_fit():
    allowed = 0.8 * 120 - 12
    assert sized(allowed / 3456, "minutes=2") == (340, 10)
    assert sized(allowed / 456, "minutes=2") == (100, 4)
    assert sized(allowed / 56.5, "minutes=2") == (28, 2)
    assert sized(allowed / 123_456, "minutes=2") == (5000, 24)
    assert sized(allowed / 456, "minutes=2", "search.repeats=20") == (22, 20)


def test_without_minutes_only_a_long_run_is_changed_and_says_how_to_ask_for_more(caplog):
    assert sized(1e-6) == sized(350 / 10_000) == (1000, 10) and not caplog.text
    assert sized(1500 / 10_000) == (100, 10) and "give minutes=N" in caplog.text


def test_minutes_that_cannot_be_met_are_said_to_be_so(caplog):
    assert sized(1000, "minutes=1") == (1, 2) and "out of reach" in caplog.text
    with pytest.raises(knapscape.InputError, match="minutes has nothing to choose"):
        configure("generate", ["minutes=1", "search.generations=5", "search.repeats=5"])
    with pytest.raises(knapscape.InputError, match="minutes"):
        configure("sweep", ["minutes=0"])


@pytest.mark.parametrize("word", ["preset=quick", "search.generations=1000", "search.repeats=10"])
def test_any_size_that_is_given_holds_them_all(word):
    assert configure("generate").open_sizes and not configure("generate", [word]).open_sizes


def slow(sizes, capacity):
    time.sleep(0.02)
    return np.arange(len(sizes))


def slow_at_random(sizes, capacity, seed):
    return slow(sizes, capacity)


def slow_technique(profits, violations, evaluations, rng):
    time.sleep(0.001)
    return np.argsort(violations.sum(axis=1) - profits, kind="stable")


def planned(command, *arguments, instances=None, **keys):
    words, objects = rules_of(command).from_python([*arguments, *HERE], keys)
    before = configure(command, words, objects=objects, instances=instances)
    prepare(after := configure(command, words, objects=objects, instances=instances))
    return before, after


@pytest.mark.slow
def test_a_default_run_of_a_slow_solver_fits_a_few_minutes():
    budget = 60 * sizing.USUAL_MINUTES
    search = planned("generate", problem="binpacking", portfolio=["FF", slow])[1].search
    assert budget / 8 < 2 * search.repeats * search.evaluations * 0.02 < budget
    config = planned("worst", slow, problem="binpacking")[1]
    assert config.search.repeats * (2 * config.search.evaluations + config.blocks.evaluations) * 0.02 < budget
    config = planned("sweep", strategies=["QP", slow_technique])[1]
    instances = config.benchmark.seeds * len(config.benchmark.rhos) * len(config.benchmark.capacity_ratios)
    assert budget / 8 < instances * config.ea.runs * config.ea.budget * 0.001 < budget


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "arguments", "keys", "section", "name"),
    [
        ("evolve", [], {}, "meta", "generations"),
        ("reproduce", [], {}, "meta", "generations"),
        ("stress", ["FF"], {"problem": "binpacking"}, "stress", "curve_samples"),
        ("worst", ["MPW"], {}, "search", "generations"),
        ("sweep", [], {}, "benchmark", "seeds"),
        (
            "compare",
            [],
            {"problem": "binpacking", "portfolio": ["FF", slow_at_random], "instances": PACKINGS},
            "compare",
            "runs",
        ),
    ],
)
def test_more_minutes_give_a_larger_run(command, arguments, keys, section, name):
    short, long = (planned(command, *arguments, minutes=minutes, **keys)[1] for minutes in (0.5, 120))
    assert getattr(getattr(short, section), name) < getattr(getattr(long, section), name)


@pytest.mark.slow
@pytest.mark.parametrize(("most_samples", "combinations"), [(64, 0), (256, 36), (1024, 0)])
def test_stress_takes_about_the_samples_that_it_expects(caplog, most_samples, combinations):
    """Too many expected, and `minutes` would drop shifts for which there is time."""
    caplog.set_level(logging.INFO)
    efforts = {"most_samples": most_samples, "combinations": combinations}
    run = knapscape.stress("MaP", *HERE, against="MPW", stress=efforts)
    expected = int(re.search(r"takes about ([\d,]+) samples", caplog.text)[1].replace(",", ""))
    assert 2 / 3 < run.summary["calls"] / expected < 3 / 2


@pytest.mark.slow
def test_the_sizes_are_recorded_so_that_a_run_repeats_exactly(caplog):
    caplog.set_level(logging.INFO)
    run = knapscape.generate(*HERE, "minutes=0.1", problem="tsp")
    assert run.config["minutes"] is None and run.config["search"]["generations"] < 1000
    assert f"search.generations={run.config['search']['generations']}" in caplog.text
    again = knapscape.generate(like=run)
    pd.testing.assert_frame_equal(run.table("instances"), again.table("instances"))
    assert again.config["search"] == run.config["search"]


@pytest.mark.slow
def test_a_search_that_keeps_fewer_wins_keeps_its_coverage():
    words = (*HERE, "search.repeats=1", "coverage.bins=5", "portfolio=[MaP,MPW]")
    whole, thinned = knapscape.generate(*words), knapscape.generate(*words, "search.keep=300")
    assert thinned.summary["wins"] == {"MaP": 300, "MPW": 300} and whole.summary["instances"] > 5000
    for measure in ("bins", "solver_bins", "pair_cells"):
        assert thinned.summary["coverage"][measure] == whole.summary["coverage"][measure]
    assert set(map(bytes, thinned.table("instances")["profits"])) < set(
        map(bytes, whole.table("instances")["profits"])
    )
