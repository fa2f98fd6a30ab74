"""`runs`, and starting from a run's settings."""

import json
import shutil

import pandas as pd
import pytest

import knapscape
from knapscape.commands.common.text import describe
from knapscape.config.compose import configure
from knapscape.errors import InputError
from tests.reporting.pages import QUIET

pytestmark = pytest.mark.usefixtures("no_reports")
SMALL = (*QUIET, "method=paper", "search.generations=20", "search.repeats=1", "knapsack.items=20")


@pytest.fixture(scope="module")
def home(tmp_path_factory, no_reports):
    home = tmp_path_factory.mktemp("runs")
    first = knapscape.generate(*SMALL, seed=3, out=home / "first")
    knapscape.generate(like=first, seed=4, out=home / "grid/second")
    knapscape.sweep(*QUIET, "preset=quick", "benchmark.items=20", "ea.budget=100", out=home / "swept")
    return home


def test_runs_are_listed_by_age_with_their_results_and_differences(home):
    first, second, swept = knapscape.runs(home, home / "first")
    assert [first["settings"], second["settings"], swept["settings"]] == [{"seed": 3}, {"seed": 4}, {}]
    assert (second["path"], second["status"]) == (str(home / "grid/second"), "finished")
    assert first["headline"].startswith(
        f"{len(knapscape.Run(home / 'first').table('instances')):,} instances"
    )
    assert f"A{swept['headline'][1:]}." in describe(knapscape.Run(home / "swept"))


def test_a_filter_asks_for_settings_and_for_text(home):
    def names(*conditions):
        return [record["path"].rpartition("/")[2] for record in knapscape.runs(home, filter=conditions)]

    assert names("command=generate") == names("portfolio=mpw") == ["first", "second"]
    assert names("status=finished", "seed=4.0") == names("GRID") == ["second"]
    assert names("strategies=[LP, QP, FR, BO]") == ["swept"] and names("seed=5") == []
    with pytest.raises(InputError, match="Did you mean seed"):
        names("sed=4")


def test_a_note_stays_with_its_run(home, tmp_path, caplog):
    shutil.copytree(home, tmp_path / "runs")
    with pytest.raises(InputError, match="for one run"):
        knapscape.runs(tmp_path, note="mine")
    knapscape.runs(tmp_path, filter="seed=4", note="Für Tabelle 2")
    (found,) = knapscape.runs(tmp_path, filter="tabelle")
    assert (found["note"], found["path"]) == ("Für Tabelle 2", str(tmp_path / "runs/grid/second"))
    with caplog.at_level("INFO", "knapscape"):
        assert knapscape.runs(found["path"], note="")[0]["note"] == ""
    assert "Für Tabelle 2" in caplog.text


def test_the_descriptor_is_the_one_that_ran(home, tmp_path):
    knapscape.generate(*SMALL, method="spread", out=tmp_path)
    kinds = [record["settings"]["descriptor.kind"] for record in knapscape.runs(home / "first", tmp_path)]
    assert kinds == ["network", "scaled"]


def test_the_command_skips_a_damaged_run_and_names_it(home, cli, tmp_path):
    assert "There is no run" in cli("runs").stderr
    assert "is not a folder" in cli("runs", "nowhere", status=2).stderr
    shutil.copytree(home, tmp_path / "results/runs")
    (tmp_path / "results/runs/swept/summary.json").write_text("{")
    listed = cli("runs")
    assert "swept" in listed.stderr and "swept" not in listed.stdout and "    seed=4\n" in listed.stdout
    assert [run["settings"] for run in json.loads(cli("runs", "--json").stdout)] == [
        {"seed": 3},
        {"seed": 4},
    ]


def test_a_run_like_another_repeats_it(home, tmp_path):
    first, again = knapscape.Run(home / "first"), knapscape.generate(like=home / "first", out=tmp_path)
    assert again.config == first.config | {"out": str(tmp_path)}
    pd.testing.assert_frame_equal(again.table("instances"), first.table("instances"), check_exact=True)


def test_what_carries_over_to_other_options_commands_and_problems(home):
    def like(command, *words):
        return configure(command, words, like=home / "first")

    config = like("generate", "method=spread", "search.k=5")
    assert (config.search.algorithm, config.search.k, config.search.generations) == ("spread", 5, 20)
    config = like("evolve")
    assert (config.seed, config.knapsack.items, config.search.cap_gap, config.out) == (3, 20, False, None)
    config = like("worst", "portfolio=[MPW]")
    assert (config.seed, config.knapsack.items, config.portfolio) == (3, 20, ["MPW"])
    assert config.search.generations > 20
    config = like("generate", "problem=tsp")
    assert (config.seed, config.search.generations, config.search.algorithm) == (3, 20, "spread")
    assert config.portfolio == configure("generate", ["problem=tsp"]).portfolio


def test_what_cannot_carry_over_is_refused(home, tmp_path):
    def none(profits, weights, capacity):
        return 0

    with pytest.raises(InputError, match="is a run of sweep"):
        knapscape.generate(like=home / "swept")
    with pytest.raises(InputError, match="nowhere"):
        knapscape.generate(like=home / "nowhere")
    own = knapscape.generate(*SMALL, portfolio=["MPW", none], out=tmp_path / "own")
    with pytest.raises(InputError, match="give portfolio again"):
        knapscape.generate(like=own)
    again = knapscape.generate(like=own, portfolio=["MPW", none], out=tmp_path / "again")
    assert again.summary["wins"] == own.summary["wins"]


@pytest.mark.slow
def test_what_a_run_worked_out_is_worked_out_again(tmp_path):
    def skew(profits, weights, capacity):
        return float(profits.sum() - weights.sum())

    own = knapscape.generate(*SMALL, method="spread", features=["mean", skew], out=tmp_path / "own")
    assert own.config["descriptor"]["kind"] == "scaled"
    larger = knapscape.generate(
        "knapsack.items=80", like=own, features=["mean", skew], out=tmp_path / "larger"
    )
    assert larger.summary["ranges"]["skew"] != own.summary["ranges"]["skew"]
    plain = knapscape.generate(like=own, features=["mean", "std"], out=tmp_path / "plain")
    assert list(plain.summary["ranges"]) == ["mean", "std"]
    assert configure("evolve", like=plain).descriptor.kind == "network"


def test_other_keys_bring_their_own_defaults(home, tmp_path):
    assert configure("generate", ["method=spread"], like=home / "first").features == (
        configure("generate", ["method=spread"]).features
    )
    several = configure("sweep", ["benchmark.constraints=5"], like=home / "swept")
    assert several.benchmark.capacity_ratios == [0.25, 0.5, 0.75]
    with pytest.raises(InputError, match="goes with problem=tsp"):
        configure("generate", ["tsp.cities=5"], like=home / "first")
    keys = "search.generations=1", "search.population=4", "out=" + str(tmp_path)
    program = knapscape.generate(*SMALL, *keys, portfolio={"MPW": "MPW", "mine": "sh -c 'echo 1' {instance}"})
    assert configure("generate", ["portfolio=[MPW,Def]"], like=program).solver.commands == {}


def test_a_key_that_an_older_run_lacks_counts_as_its_default(home, tmp_path):
    for name, line in (("older", ""), ("timed", "measure: seconds\n")):
        config = shutil.copytree(home / "first", tmp_path / name) / "config.yaml"
        config.write_text(config.read_text().replace("measure: score\n", line))
    assert [run["settings"] for run in knapscape.runs(tmp_path)] == [
        {"measure": "score"},
        {"measure": "seconds"},
    ]
