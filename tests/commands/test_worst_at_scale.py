"""`worst` in blocks: it reaches proved limits, and what it says of why, when and how long is true."""

import itertools
import time

import numpy as np
import pytest

import knapscape
from benchmarks import known_limits, suspects
from benchmarks.worst import precisions
from knapscape.analysis.conditions import conditions
from knapscape.commands.common.reports import report
from knapscape.commands.worst.scale import by_size_rows, recipe_function
from knapscape.commands.worst.text import headline, worst_finding
from knapscape.problems.binpacking.explaining import first_mistake
from knapscape.problems.binpacking.solvers import packing
from knapscape.problems.blocks import Niche
from knapscape.problems.checked import problem_named
from knapscape.problems.fields.blocks import FieldBlocks
from knapscape.problems.tsp.optimum import first_edge_off_every_optimum
from knapscape.search.worst.blocks.annealing import SOLVER
from knapscape.search.worst.blocks.probing import probe
from knapscape.search.worst.finds import Verdict
from knapscape.search.worst.lasting import Ladder, Rung
from knapscape.search.worst.recipes import Recipe
from tests.problems.binpacking.test_packing import plain_packing
from tests.reporting.pages import Report

pytestmark = pytest.mark.usefixtures("no_reports")

HERE = ("tracking=none", "ray=serial", "search.repeats=1", "search.generations=20")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bins_of(row, column):
    loads = np.bincount(row[column], row["sizes"])
    assert loads.max() <= row["capacity"]
    return np.count_nonzero(loads)


def recipes_of(run):
    return {own["kind"]: own for own in run.summary["lasting"]}


def assert_recipes_make_the_stored_instances(run):
    for row in run.table("lasting").to_dict("records"):
        exec(recipe_function(recipes_of(run)[row["recipe"]]), names := {})
        for key, value in names[f"{row['recipe']}_case"](row["k"]).items():
            assert np.array_equal(value, row[key])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "limit", "lasting"),
    [("FF", lambda k: 17 * k // 10, (1.685, 1.7)), ("FFD", lambda k: (11 * k + 6) // 9, (1.22, 1.225))],
)
def test_packing_rules_reach_their_proved_limits(rule, limit, lasting):
    run = knapscape.worst(rule, *HERE, "blocks.evaluations=3000000", problem="binpacking")
    most = {}
    for row in run.table("instances").dropna(subset="better_solution").to_dict("records"):
        used, fewest = bins_of(row, "solution"), bins_of(row, "better_solution")
        assert used == len(plain_packing(rule, row["sizes"].tolist(), row["capacity"])[1])
        assert row["severity"] == used / fewest and used <= limit(fewest)
        most[fewest] = max(most.get(fewest, 0), used)
    assert sum(most[k] == limit(k) for k in range(2, 13)) >= 9
    assert {row["size"]: row["score"] for row in run.summary["by_size"]["optimum"]} == most

    row = run.table("lasting").query("recipe == 'lasting'").iloc[-1]
    assert row["items"] >= 6000 and recipes_of(run)["lasting"]["trend"] == "holds"
    assert (
        lasting[0]
        <= row["severity"]
        == bins_of(row, "solution") / bins_of(row, "better_solution")
        <= lasting[1]
    )
    assert_recipes_make_the_stored_instances(run)
    report(run.path)
    page = Report(run.path)
    assert {"by-size", "examples", "examples-2"} <= set(page.figures)
    assert all(text in page.text for text in ("no proof", "out of reach after step", "def lasting_case(k)"))
    assert len(knapscape.inspect(run, optimum=False).table) == run.summary["instances"]


@pytest.mark.slow
@pytest.mark.parametrize("solver", [known_limits.harmonic_50, "FF"])
def test_keys_that_are_given_hold_for_blocks_too(solver):
    keys = {"items": 15, "capacity": 60, "min_size": 7, "max_size": 40}
    run = knapscape.worst(solver, *HERE, "blocks.evaluations=3000", problem="binpacking", binpacking=keys)
    table, sizes = run.table("instances"), np.concatenate(run.table("instances")["sizes"])
    assert set(table["capacity"]) == {60} and table["items"].max() == 15
    assert sizes.min() >= 7 and sizes.max() <= 40 and run.summary["block_evaluations"] >= 3000
    assert_recipes_make_the_stored_instances(run)


@pytest.mark.slow
def test_a_ratio_that_grows_with_the_range_is_told_from_one_that_fades():
    run = knapscape.worst("MPW", *HERE, "search.generations=200")
    assert recipes_of(run)["range"]["trend"] == "grows" and "grows with the numbers' range" in worst_finding(
        run
    )
    assert "Before any case is scaled up" in worst_finding(run) and "when scaled up" in headline(run)
    assert_recipes_make_the_stored_instances(run)
    row = run.table("lasting").query("recipe == 'range'").iloc[-1]
    assert row["profits"] @ row["better_solution"] > 1000 * (row["profits"] @ row["solution"])
    run = knapscape.worst(suspects.greedy_or_single, *HERE, "search.generations=200")
    assert "grows" not in {own["trend"] for own in run.summary["lasting"]}
    assert "scaled up" not in worst_finding(run) + headline(run)


@pytest.mark.slow
def test_fields_alone_reach_known_limits():
    run = knapscape.worst(
        known_limits.longest_first,
        *HERE,
        "blocks.evaluations=10000",
        "fields.machines=[2,3]",
        problem=known_limits.Scheduling,
    )
    assert [row["severity"] for row in run.summary["by_size"]["machines"]] == [7 / 6, 11 / 9]
    last = recipes_of(run)["worst"]["sizes"][-1]
    assert last["items"] >= 6000 and last["severity"] == 11 / 9 and not last["proved"]


@pytest.mark.slow
def test_a_recipe_repeats_the_case_that_is_shown_and_keeps_a_fixed_number():
    def at_random(times, machines, seed):
        return np.random.default_rng(seed).integers(machines, size=len(times))

    def repeated(solver, machines):
        keys = "blocks.evaluations=500", f"fields.machines={machines}", "fields.times.count=[2,7]"
        run = knapscape.worst(solver, *HERE, *keys, problem=known_limits.Scheduling)
        assert recipes_of(run)["worst"]["instance"] == run.summary["examples"][-1]["instance"]
        return recipes_of(run)["worst"]["trend"], set(run.table("lasting")["machines"]), worst_finding(run)

    trend, machines, _ = repeated(known_limits.longest_first, 2)
    assert trend == "fades" and machines == {2}
    trend, machines, finding = repeated(at_random, [2, 4])  # the fullest of n machines has about log n jobs
    assert trend == "rises" and "with machines = " in finding and max(machines) > 1000


def test_a_probe_is_kept_as_an_item_only_within_the_fields_count():
    blocks, rng = (
        FieldBlocks(problem_named("mine", known_limits.VectorPacking()), 4),
        np.random.default_rng(0),
    )
    genomes = [blocks.start(Niche("optimum", 2), None, rng) for _ in range(30)]
    assert {len(genome.case[0]) for genome in genomes} == {2, 3, 4}
    for genome in genomes:
        kept, probed = blocks.keeping_probe(genome, 1 / 3), [[*own, 34] for own in genome.case]
        assert np.array_equal(blocks.with_probe(genome, 1 / 3), probed)
        assert np.array_equal(kept.case, probed) if len(probed[0]) <= 4 else kept is None


@pytest.mark.slow
def test_a_probe_leads_to_a_count_that_no_single_step_changes():
    problem, solver = known_limits.VectorPacking(), known_limits.by_falling_sum
    blocks, niche, rng = (
        FieldBlocks(problem_named("mine", problem), 8),
        Niche("optimum", 2),
        np.random.default_rng(0),
    )

    def peak():
        climb, answer = probe(blocks, blocks.start(niche, None, rng), niche, 20_000, 0.02, rng), None
        while True:
            try:
                ask = climb.send(answer)
            except StopIteration as end:
                return end.value
            instance = dict(zip(problem.fields, ask.case, strict=True))
            count = max(solver(*ask.case) if ask.scores == SOLVER else problem.optimum(instance)) + 1
            answer = [(Verdict(1, 0, count, count, True, 0), None)]

    case = next(own for own in (peak() for _ in range(15)) if own and own.height == 4).genome.case
    instance = dict(zip(problem.fields, case, strict=True))
    assert [problem.score(instance, own) for own in (solver(*case), problem.optimum(instance))] == [4, 2]
    run = knapscape.worst(solver, *HERE, "blocks.evaluations=2000", problem=problem)
    assert run.summary["by_size"]["optimum"][0]["size"] == 2


@pytest.mark.slow
def test_an_expectation_is_reported_as_fresh_runs_give_it():
    solver = known_limits.best_fit_shuffled
    run = knapscape.worst(solver, *HERE, "blocks.evaluations=20000", "blocks.items=20", problem="binpacking")
    example = run.summary["examples"][-1]
    row = example | example["instance"]
    used = np.mean([max(solver(np.array(row["sizes"]), row["capacity"], seed)) + 1 for seed in range(10_000)])
    assert run.summary["standard_error"] < 0.01 and run.summary["severity"] == row["severity"] > 1.45
    assert row["severity"] == pytest.approx(used / bins_of(row, "better_solution"), abs=0.01)


@pytest.mark.slow
def test_noise_is_no_trend_and_a_lucky_mean_is_no_headline():
    def either(profits, weights, capacity, heads):
        packed = np.zeros(len(profits), bool)
        for item in np.argsort(-profits / (weights if heads else 1), kind="stable").tolist():
            packed[item] = weights[item] <= capacity
            capacity -= weights[item] * packed[item]
        return packed

    def coin(profits, weights, capacity, seed):
        """In expectation, it has half of the optimum or more."""
        return either(profits, weights, capacity, np.random.default_rng(seed).integers(2))

    def assert_true(said, row):
        profits, weights = np.array(row["profits"]), np.array(row["weights"])
        mean = np.mean([profits @ either(profits, weights, row["capacity"], heads) for heads in (0, 1)])
        assert said["severity"] == pytest.approx(
            said["better"] / mean, abs=3.5 * said["standard_error"] + 1e-9
        )

    run = knapscape.worst(coin, *HERE, "search.generations=400", "blocks.evaluations=0")
    example, table = run.summary["examples"][-1], run.table("instances").set_index("name")
    assert_true(run.summary | {"better": example["better"]}, example["instance"])
    for said in run.summary["by_size"]["items"]:
        assert_true(said, table.loc[said["name"]])
    assert recipes_of(run) and "grows" not in {own["trend"] for own in recipes_of(run).values()}
    assert "two standard errors" in worst_finding(run)
    report(run.path)
    assert " ± " in Report(run.path).text


@pytest.mark.slow
def test_a_rare_fault_does_not_fade_where_few_runs_miss_it():
    class Cheapest(knapscape.Problem):
        maximise = False
        fields = {"costs": knapscape.Numbers(1, 20, count=(2, 4))}

        def score(self, instance, taken):
            return instance["costs"][taken].sum() if len(set(taken)) == len(instance["costs"]) // 2 else None

        def optimum(self, instance):
            return np.sort(instance["costs"])[: len(instance["costs"]) // 2].sum()

    def slips(costs, seed):
        is_large = len(costs) > 6000
        time.sleep(0.3 * is_large)  # so that it gets ten runs, which all miss the fault
        is_wrong = np.random.default_rng(seed).random() < 0.1 and not is_large
        return np.argsort(-costs if is_wrong else costs)[: len(costs) // 2].tolist()

    run = knapscape.worst(slips, *HERE, "search.generations=100", "blocks.evaluations=0", problem=Cheapest)
    ladder = recipes_of(run)["worst"]
    assert ladder["sizes"][-1]["severity"] == 1 and ladder["trend"] == "unknown"


@pytest.mark.parametrize(
    ("severities", "error", "trend"),
    [
        ((2, 1.7, 4.8), 0, "grows"),
        ((2, 1.7, 4.8), 1, "unknown"),
        ((2, 2, 1.88), 0, "fades"),
        ((2, 2, 1.88), 0.03, "holds"),
        ((2, 2, 1.5), 0.03, "fades"),
        ((2, 1.004, 1.005), 0.001, "fades"),
    ],
)
def test_a_trend_must_be_beyond_the_errors(severities, error, trend):
    rungs = [Rung(10**at, (), own, 0, 0, True, None, None, error) for at, own in enumerate(severities)]
    assert Ladder("worst", Recipe(()), rungs, None).trend == trend


@pytest.mark.slow
def test_a_case_is_not_said_to_fade_when_the_way_that_lasts_cannot_be_judged():
    class OnlyTheScore(known_limits.Scheduling):
        def optimum(self, instance):
            times, machines = instance["times"], instance["machines"]
            if machines > 12:
                raise MemoryError
            if len(times) > 7:  # copies of the worst case can be shared out evenly
                return -(-times.sum() // machines)
            return self.score(instance, super().optimum(instance))

    keys = (
        "blocks.evaluations=0",
        "search.generations=100",
        "fields.machines=[3,4]",
        "fields.times.count=[2,7]",
    )
    run = knapscape.worst(known_limits.longest_first, *HERE, *keys, problem=OnlyTheScore)
    assert "Whether it lasts on large instances is not known" in worst_finding(run)


@pytest.mark.slow
@pytest.mark.parametrize("looks_ahead", [False, True])
def test_only_a_solver_that_takes_the_items_as_they_come_has_a_first_mistake(looks_ahead):
    def next_fit(sizes, capacity):
        bins, room = np.zeros(len(sizes), int), capacity
        for item in np.argsort(-sizes * looks_ahead, kind="stable"):
            bins[item] = bins.max() + (sizes[item] > room)
            room = (capacity if sizes[item] > room else room) - sizes[item]
        return bins

    run = knapscape.worst(next_fit, *HERE, "blocks.evaluations=0", problem="binpacking", seed=2)
    assert {example["mistake"] is None for example in run.summary["examples"]} == {looks_ahead}


@pytest.mark.slow
def test_a_slow_solver_gets_the_sizes_that_fit_and_is_told_so():
    def slow(sizes, capacity):
        time.sleep(0.07 if len(sizes) > 100 else 0)
        time.sleep(5 if len(sizes) > 1500 else 0)
        return known_limits.harmonic_50(sizes, capacity)

    run = knapscape.worst(slow, *HERE, "solver.timeout=0.3", "minutes=0.1", problem="binpacking")
    assert run.config["blocks"]["items"] == 60 and "at most 60 items" in " ".join(run.summary["warnings"])
    assert "too slow" in recipes_of(run)["worst"]["end"] and not run.summary["failures"]


@pytest.mark.slow
def test_ties_rounding_and_conditions_are_named():
    def causes(solver):
        run = knapscape.worst(solver, *HERE, "search.generations=400", "blocks.evaluations=0")
        return run, (run.summary["examples"][0]["depends_on"] or {}).get("kind")

    def in_hundreds(profits, weights, capacity):
        return suspects.correct(profits, -(-weights // 100), capacity // 100)

    assert causes(suspects.tie)[1] == "tie" and causes(in_hundreds)[1] == "rounding"
    assert causes(suspects.never_fits)[1] is None
    shares = list(precisions(causes(suspects.overflow)[0], suspects.overflow, 2000))
    assert shares and min(shares) >= 0.9


def test_a_condition_is_found_if_there_is_one_and_never_in_noise():
    rng = np.random.default_rng(0)
    measures = dict(zip("abcdef", rng.random((6, 4000)), strict=True))
    (found, *_) = conditions(measures, (measures["b"] > 0.6) & (measures["e"] < 0.5))
    assert sorted(name for name, _, _ in found["limits"]) == ["b", "e"] and found["instances"] > 330
    assert not any(conditions(measures, rng.random(4000) < share) for share in (0.1, 0.5, 0.8, 0.87))


def test_the_first_mistake_in_a_packing_agrees_with_brute_force():
    rng, tried = np.random.default_rng(0), 0
    every = np.array(list(itertools.product(range(3), repeat=8)))
    while tried < 25:
        sizes, rule = rng.integers(3, 12, 8), ("FF", "NF", "FFD")[tried % 3]
        own = packing(rule, sizes, 20)
        fitting = every[((every[:, None] == np.arange(3)[:, None]) @ sizes).max(axis=1) <= 20]
        if len(fitting) and own.max() >= 3 and sizes.sum() > 40:
            order = np.argsort(-sizes, kind="stable") if rule == "FFD" else np.arange(8)
            followed = (fitting == own)[:, order].cumprod(axis=1).sum(axis=1).max()
            assert first_mistake(sizes, 20, own, 3, rule == "FFD").step == followed + 1
            tried += 1


def test_the_first_edge_off_every_shortest_tour_agrees_with_brute_force():
    rng = np.random.default_rng(0)
    tours = np.array([(0, *rest) for rest in itertools.permutations(range(1, 6))])
    for _ in range(50):
        distances = np.triu(rng.integers(1, 4, (6, 6)), 1)
        distances, own = distances + distances.T, tours[rng.integers(len(tours))]
        lengths = distances[tours, np.roll(tours, 1, axis=1)].sum(axis=1)
        followed = (tours[lengths == lengths.min()] == own).cumprod(axis=1).sum(axis=1).max()
        edges = list(zip(own.tolist(), np.roll(own, -1).tolist(), strict=True))
        assert first_edge_off_every_optimum(distances, edges) == (None if followed == 6 else followed - 1)


def test_the_terminal_hides_no_size():
    rows = [{"size": size, "severity": 1.81 if size == 99 else 1.0019} for size in range(1, 101)]
    rows = [row | {"proved": True, "standard_error": 0} for row in rows]
    assert "1.81" in "".join(by_size_rows({"items": rows}, "items"))
