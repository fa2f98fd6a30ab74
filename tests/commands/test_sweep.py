import json
import shutil
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape import InputError
from knapscape.commands.common.session import enqueue
from knapscape.commands.sweep import batches
from knapscape.commands.sweep import run as sweep
from knapscape.commands.sweep import tables as sweep_tables
from knapscape.commands.sweep.participants import Participants
from knapscape.commands.sweep.task import sweep_batch
from knapscape.commands.train import run as train
from knapscape.config.compose import configure
from knapscape.constraints.benchmark import draw, recipes
from knapscape.constraints.ea.run import run_strategy
from knapscape.constraints.parameters import LANDSCAPE, TECHNIQUES
from knapscape.constraints.ranking import rank
from knapscape.constraints.switching.policies import candidates, load_rules
from knapscape.execution.journal import Journal
from knapscape.execution.results import Finished, encode
from knapscape.execution.tasks import Tasks
from knapscape.kernels.seeds import seed_for

pytestmark = pytest.mark.usefixtures("no_reports")

LOCAL = ["ray=serial", "tracking=none"]
SMALL = [
    "benchmark.items=300",
    "benchmark.seeds=2",
    "benchmark.correlations=[-1,0,1]",
    "benchmark.capacity_ratios=[0.05,0.3,0.6]",
    "ea.budget=1000",
    "ea.runs=3",
    "strategies=[RS,LP,QP,FR,BO]",
]
FOUR_INSTANCES = 150_000 * batches.EVALUATION_SECONDS


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:  # several tasks and several row groups, as in a large sweep
        patch.setattr(Tasks, "seconds_a_task", lambda *_: FOUR_INSTANCES)
        patch.setattr(sweep_tables, "BUFFER_BYTES", 60_000)
        return knapscape.sweep(*LOCAL, *SMALL, f"out={tmp_path_factory.mktemp('sweep') / 'run'}")


@pytest.fixture(scope="module")
def policy(run, tmp_path_factory):
    return knapscape.train(run.path, *LOCAL, f"out={tmp_path_factory.mktemp('train') / 'run'}")


def test_every_row_holds_what_the_ea_found_for_its_labels(run):
    config = configure("sweep", SMALL)
    runs = run.table("runs").set_index(["instance", "strategy"]).sort_index()
    instances = run.table("instances").set_index("name")
    solutions = run.table("solutions").set_index(["instance", "strategy", "run"])["solution"]
    assert len(runs) == 18 * 5 * 3 * 9
    for recipe, strategy in product(recipes(config.benchmark, config.seed), ["RS", "BO"]):
        profits, weights, capacity = draw(recipe)
        stored = instances.loc[recipe.name]
        assert (stored["rho"], stored["c"], stored["capacity"]) == (recipe.rho, recipe.c, capacity)
        assert (stored["profits"] == profits).all() and (stored["weights"] == weights).all()
        seed = seed_for(config.seed, "sweep", recipe.name, 2, strategy)
        trace = run_strategy(profits, weights, capacity, strategy, config.ea, [seed])
        rows = runs.loc[recipe.name, strategy].query("run == 2")
        assert rows["budget"].tolist() == run.summary["budgets"]
        assert rows["profit"].tolist() == trace.profit[0].tolist()
        assert rows["violation"].tolist() == trace.violation[0].tolist()
        assert rows["technique"].tolist() == [TECHNIQUES[index] for index in trace.technique[0]]
        assert (rows[list(LANDSCAPE)].to_numpy() == trace.landscape[0]).all()
        gap = np.where(trace.violation[0], np.nan, 1 - trace.profit[0] / stored["optimum"])
        np.testing.assert_allclose(rows["gap"], gap)
        bits = np.unpackbits(np.frombuffer(solutions[recipe.name, strategy, 2], np.uint8), count=300)
        assert (bits == trace.solution[0]).all()


def test_ranks_and_summary_follow_from_the_runs(run):
    runs = run.table("runs")
    runs["success"] = runs["violation"] == 0
    runs["profit"] = runs["profit"].where(runs["success"])
    runs["share_QP"] = runs["technique"] == "QP"
    keys = ["instance", "budget", "strategy"]
    expected = runs.groupby(keys)[["success", "profit", "violation", "gap", "share_QP", *LANDSCAPE]].mean()
    ranks = rank(*(expected[key].to_numpy().reshape(-1, 5) for key in ("success", "profit", "violation")))
    expected["rank"] = ranks.ravel()
    expected["best"] = (ranks == 1).ravel()
    expected["worst"] = (ranks == ranks.max(axis=1, keepdims=True)).ravel()
    pd.testing.assert_frame_equal(run.table("ranks").set_index(keys).sort_index()[expected.columns], expected)

    means = expected.rename(columns={"rank": "mean_rank"}).groupby(["budget", "strategy"]).mean()
    for (budget, strategy), row in means.iterrows():
        found = run.summary["ranks"][str(budget)][strategy]
        assert found == pytest.approx(row[list(sweep_tables.MEASURES)].to_dict())
    assert run.summary["instances"] == run.summary["proved"] == 18


@pytest.mark.parametrize("shared", [True, False])
def test_results_do_not_depend_on_what_else_is_swept(shared):
    config = configure("sweep", [*SMALL, f"ea.shared_seeds={shared}"])
    batch = recipes(config.benchmark, 0)[:3]
    whole = sweep_batch(batch, Participants(replace(config, strategies=["LP", "FR"]), None))[
        "run_profit"
    ].reshape(3, 2, 3, 9)
    alone = sweep_batch(batch[2:], Participants(replace(config, strategies=["FR"]), None))[
        "run_profit"
    ].reshape(3, 9)
    assert (whole[2, 1] == alone).all()
    same_start = (whole[:, 0, :, 0] == whole[:, 1, :, 0]).all()
    assert same_start == shared


def test_by_default_switching_gets_no_ties_from_the_technique_that_it_follows(tmp_path):
    keys = [*SMALL, *LOCAL, "ea.budget=18", "ea.runs=1", "strategies=[LP,QP,FR,BO,RS]"]
    ties = {}
    for name, more in {"default": [], "shared": ["ea.shared_seeds=true"]}.items():
        swept = knapscape.sweep(*keys, *more, out=tmp_path / name)
        results = swept.table("runs").query("budget == 10").assign(sum=lambda t: t["profit"] + t["violation"])
        results = results.pivot(index="instance", columns="strategy", values="sum")
        ties[name] = results[list(TECHNIQUES)].eq(results["RS"], axis=0).any(axis=1).mean()
        assert swept.config["ea"]["shared_seeds"] is (name == "shared")
    assert ties["shared"] == 1 and ties["default"] < 0.2


def test_the_four_techniques_alone_share_their_seeds_as_train_needs(tmp_path, caplog):
    alone = knapscape.sweep(*SMALL, *LOCAL, "strategies=[LP,QP,FR,BO]", out=tmp_path / "alone")
    assert set(alone.table("ranks").query("budget == 10")["rank"]) == {1}
    knapscape.train(alone.path, *LOCAL, out=tmp_path / "trees")
    assert "luck" not in caplog.text
    # What the first sweep worked out for itself does not carry over.
    mixed = knapscape.sweep(like=alone, strategies=[*TECHNIQUES, "auto"], out=tmp_path / "mixed")
    assert mixed.config["ea"]["shared_seeds"] is False
    knapscape.train(mixed.path, *LOCAL, out=tmp_path / "other-trees")
    assert "luck" in caplog.text


@pytest.mark.parametrize("work_after", [1e-9, 0.0025, 0.00625, 50])
def test_a_sweep_resumes_under_another_batch_size_and_redoes_nothing(run, tmp_path, monkeypatch, work_after):
    swept, seconds = [], FOUR_INSTANCES

    def until_the_fourth_batch(batch, *arguments):
        if seconds == FOUR_INSTANCES and len(swept) == 12:
            raise knapscape.RunError("stopped")
        swept.extend(recipe.name for recipe in batch)
        return sweep_batch(batch, *arguments)

    monkeypatch.setattr(batches, "sweep_batch", until_the_fourth_batch)
    monkeypatch.setattr(Tasks, "seconds_a_task", lambda *_: seconds)
    with pytest.raises(knapscape.RunError, match="stopped"):
        knapscape.sweep(*LOCAL, *SMALL, f"out={tmp_path}")
    seconds = work_after
    resumed = knapscape.resume(tmp_path)
    for name in ("instances", "runs", "ranks", "solutions"):
        pd.testing.assert_frame_equal(resumed.table(name), run.table(name))
    assert swept == run.table("instances")["name"].tolist()


def test_a_checkpoint_with_holes_is_filled_in(run, tmp_path):
    config = configure("sweep", [*LOCAL, *SMALL, f"out={tmp_path}"])
    enqueue(config)
    sources = recipes(config.benchmark, config.seed)
    with closing(Journal(tmp_path / "checkpoint")) as journal:
        for first, last in [(2, 4), (5, 5), (11, 17)]:
            result = sweep_batch(sources[first : last + 1], Participants(config, None))
            journal.add(Finished(f"instances-to-{last}", encode(result), "earlier", 1.0, 0.0))
    resumed = knapscape.resume(tmp_path)
    pd.testing.assert_frame_equal(resumed.table("runs"), run.table("runs"))
    assert resumed.summary["timing"]["tasks"] == 3 + 2


def test_files_are_reported_in_their_own_units_and_a_policy_steers(policy, tmp_path):
    (tmp_path / "decimal.kp").write_text("3 2.5\n1.25 1.5\n2.5 1\n3 2.25\n")
    (tmp_path / "nothing_fits.kp").write_text("2 1\n5 7\n6 8\n")
    shutil.copytree(policy.path, tmp_path / "policy")
    (tmp_path / "policy" / "rules.yaml").write_text("format: 1\nrules: {FR: [always]}\n")
    options = ["strategies=[QP,trees]", f"policy={tmp_path / 'policy'}", "ea.budget=200", "ea.runs=2"]
    run = knapscape.sweep(*LOCAL, *options, f"out={tmp_path / 'run'}", files=sorted(tmp_path.glob("*.kp")))
    assert run.table("instances")["optimum"].tolist() == [3.75, 0]
    assert list(knapscape.read_instances(run.path)) == list(
        knapscape.read_instances(*sorted(tmp_path.glob("*.kp")))
    )
    final = run.table("runs").query("budget == 200 and strategy == 'trees'")
    assert final["profit"].tolist() == [3.75, 3.75, 0, 0]
    assert final["gap"].tolist() == [0, 0, 0, 0]
    assert set(final["technique"]) == {"FR"}
    assert run.table("ranks")["rho"].isna().all()
    assert load_rules(run.path / "policy.yaml") == {"FR": ["always"]}


def test_a_changed_file_changes_the_digest_that_guards_a_resume(tmp_path):
    digests = []
    for profit in (5, 6, 5):
        (tmp_path / "a.kp").write_text(f"2 9\n{profit} 7\n6 8\n")
        digests.append(sweep.prepare(configure("sweep", files=[tmp_path / "a.kp"])).inputs)
    assert digests[0] == digests[2] != digests[1]


def test_bad_sweeps_are_refused_before_any_work(run, tmp_path):
    for overrides, message in [
        (["strategies=[trees]", f"policy={run.path}"], "is a run of sweep"),
        (["benchmark.correlations=[2]"], "from -1 to 1"),
        (["benchmark.seeds=100", "ea.runs=10000"], "the limit is"),
    ]:
        with pytest.raises(InputError, match=message):
            knapscape.sweep(*LOCAL, *overrides, f"out={tmp_path / 'run'}")
    assert not any(tmp_path.iterdir())


def test_examples_are_ranked_among_the_four_techniques_alone(run):
    examples = train.read_examples(run)
    assert set(examples["budget"]) == {100, 1000}
    ranks = run.table("ranks").query("strategy != 'RS' and budget in (100, 1000)")
    among_four = rank(
        *(
            ranks[key].to_numpy().reshape(18, 4, 2).swapaxes(1, 2)
            for key in ("success", "profit", "violation")
        )
    )
    assert examples["best"].tolist() == (among_four.swapaxes(1, 2) == 1).ravel().tolist()
    assert examples["best"].sum() > ranks["best"].sum()


def test_saved_rules_have_the_training_accuracy_reported(run, policy):
    rules = load_rules(policy.path / "rules.yaml")
    trees = json.loads((policy.path / "trees.json").read_text())
    for technique, examples in train.read_examples(run).groupby("strategy"):
        predicted = [
            technique in candidates(rules, row, row["budget"]) for row in examples.to_dict("records")
        ]
        figures = policy.summary["trees"][technique]
        assert (examples["best"] == predicted).mean() == figures["training_accuracy"]
        assert figures["root"] == trees[technique].get("feature")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"command": "generate"}, "is a run of generate"),
        ({"status": "interrupted"}, "resume"),
        ({"strategies": ["LP", "QP", "RS"]}, "lacks FR, BO"),
        ({"budgets": [10, 18]}, "no results at 100"),
        ({"instances": 1}, "none to hold out"),
    ],
)
def test_train_refuses_a_run_it_cannot_learn_from(run, tmp_path, change, message):
    shutil.copy(run.path / "config.yaml", tmp_path)
    (tmp_path / "summary.json").write_text(json.dumps(run.summary | change))
    with pytest.raises(InputError, match=message):
        knapscape.train(tmp_path, *LOCAL, f"out={tmp_path / 'run'}")
    assert not (tmp_path / "run").exists()


def test_train_refuses_a_damaged_table(run, tmp_path):
    shutil.copytree(run.path, tmp_path / "sweep")
    (tmp_path / "sweep" / "ranks.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"ranks\.parquet is missing or damaged"):
        knapscape.train(tmp_path / "sweep", *LOCAL, f"out={tmp_path / 'run'}")
