"""Bin packing's kernels and exact solver, against plain definitions and published values."""

import statistics
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.problems.binpacking.features import features_of
from knapscape.problems.binpacking.optimum import fewest_bins, fullest_bins, lower_bound
from knapscape.problems.binpacking.rules import by_priority
from knapscape.problems.binpacking.settings import FEATURES, RULES
from knapscape.problems.binpacking.solvers import fill, loads_of, packing
from tests.problems.examples import setup_of
from tests.problems.test_contract import family


def plain_packing(rule, sizes, capacity):
    order = sorted(range(len(sizes)), key=lambda item: -sizes[item] * rule.endswith("D"))
    loads, bins = [], {}
    for item in order:
        fitting = [each for each, load in enumerate(loads) if load + sizes[item] <= capacity]
        fitting = [each for each in fitting if rule != "NF" or each == len(loads) - 1]
        sign = {"B": -1, "W": 1}.get(rule[0], 0)
        bins[item] = min(fitting, key=lambda each: sign * loads[each], default=len(loads))
        loads += [0] * (not fitting)
        loads[bins[item]] += sizes[item]
    return [bins[item] for item in range(len(sizes))], loads


def exact_fill(loads, capacity):
    return sum(Fraction(int(load), capacity) ** 2 for load in loads) / len(loads)


def plain_features(sizes, capacity):
    shares, pairs = np.array(sizes) / capacity, list(pairwise(sizes))
    offsets, fitting = shares - shares.mean(), [a + b for a, b in pairs if a + b <= capacity]
    cuts = [(2, 1), (3, 2), (4, 3), (10**9, 4), (10**9, 10)]
    is_flat = len(set(sizes)) == 1
    return [
        *(statistic(shares) for statistic in (np.mean, np.std, statistics.median, max, min)),
        *(np.mean([low * size > capacity >= high * size for size in sizes]) for low, high in cuts),
        0 if is_flat else np.corrcoef(shares, range(len(sizes)))[0, 1],
        0 if is_flat else offsets[1:] @ offsets[:-1] / (offsets @ offsets),
        np.mean([b < a for a, b in pairs]),
        len(fitting) / len(pairs),
        np.mean(fitting) / capacity if fitting else 0,
    ]


@pytest.mark.parametrize(
    ("items", "least", "most", "capacity", "score"),
    [
        (120, 20, 100, 150, "fill"),
        (33, 1, 6, 6, "fill"),
        (2, 1, 2, 3, "bins"),
        (17, 1, 32767, 32767, "fill"),
        (70, 5, 5_000_000, 5_000_000, "fill"),
        (64, 10, 40, 100, "bins"),
    ],
)
def test_the_kernels_equal_their_plain_twins(items, least, most, capacity, score):
    keys = {"items": items, "min_size": least, "max_size": most, "capacity": capacity, "score": score}
    problem = setup_of(problem="binpacking", binpacking=keys).study.problem
    genomes = family(problem, items)[::3]
    instances, values = problem.space.arguments(genomes), problem.space.measurer(FEATURES, RULES)(genomes)
    np.testing.assert_array_equal(features_of(instances, FEATURES), values[:, : len(FEATURES)])
    for (sizes, _), row in zip(instances, values, strict=True):
        assert least <= sizes.min() <= sizes.max() <= most
        assert row[: len(FEATURES)] == pytest.approx(plain_features(sizes.tolist(), capacity), abs=1e-9)
        for rule, value in zip(RULES, row[len(FEATURES) :], strict=True):
            bins, loads = plain_packing(rule, sizes.tolist(), capacity)
            assert packing(rule, sizes, capacity).tolist() == bins
            assert value == problem.score((sizes, capacity), bins)
            assert value == pytest.approx(
                exact_fill(loads, capacity) if score == "fill" else len(loads), 1e-15
            )


def test_equal_fills_are_equal_numbers():
    random = np.random.default_rng(0)
    for capacity, bins in random.integers([2, 1], [5 * 10**6, 14_000], (1000, 2)).tolist():
        squares = int(random.integers(bins * capacity**2))
        assert (
            fill(squares, bins, capacity)
            == fill(7 * squares, 7 * bins, capacity)
            <= fill(squares + 1, bins, capacity)
        )


def all_loads(sizes, capacity, loads=()):
    if not sizes:
        yield loads
        return
    for each, load in enumerate([*loads, 0]):
        if load + sizes[0] <= capacity:
            yield from all_loads(sizes[1:], capacity, (*loads[:each], load + sizes[0], *loads[each + 1 :]))


def test_the_exact_solvers_agree_with_brute_force():
    random, searched = np.random.default_rng(1), 0
    for _ in range(150):
        sizes = random.integers(random.integers(1, 8), random.integers(9, 21), random.integers(1, 9))
        packings = set(all_loads(sizes.tolist(), 20))
        best = fewest_bins(sizes, 20)
        assert len(loads_of(best.solution, sizes, 20)) == best.score == best.bound == min(map(len, packings))
        searched += not fewest_bins(sizes, 20, search=False).proved
        assert lower_bound(sizes, 20) <= best.score
        fullest = loads_of(fullest_bins(sizes, 20), sizes, 20)
        assert exact_fill(fullest, 20) == max(exact_fill(loads, 20) for loads in packings)
    assert searched >= 3


def test_a_large_instance_gets_bounds_and_no_claim():
    sizes = np.random.default_rng(0).integers(10**6, 2 * 10**6, 300)
    best = fewest_bins(sizes, 5 * 10**6)
    assert not best.proved and sizes.sum() / (5 * 10**6) <= best.bound < best.score


def priority(item: float, bins: np.ndarray) -> np.ndarray:
    return -(bins - item)


def test_the_published_values(reference):
    folder = reference / "binpacking"
    expected = pd.read_csv(folder / "index.csv").set_index("name")
    found = knapscape.inspect(folder, problem="binpacking", portfolio=[*RULES, priority])
    table = found.table.set_index("name").loc[expected.index]
    for column, values in expected.drop(columns=["file", "capacity", "total_size"]).items():
        ours = table[column.replace("fill_", "score_")][values.notna()]
        assert ours.tolist() == pytest.approx(values.dropna().tolist(), abs=5.1e-7), column
    assert (table["mean"] * expected["capacity"] * table["items"]).round().tolist() == expected[
        "total_size"
    ].tolist()
    assert table["score_priority"].tolist() == table["score_BF"].tolist()
    labelled = knapscape.inspect(*folder.glob("*.bpp"), problem="binpacking", optimum=False).table
    assert labelled["winner"].tolist() == [name[-6:-4] for name in labelled["name"]]


def test_an_online_rule_sees_every_bin_that_fits_and_the_first_best_wins():
    seen = []

    def emptiest(item, bins):
        seen.append((item, bins.tolist()))
        return bins

    assert by_priority(emptiest, np.array([4, 7, 2]), 10).tolist() == [0, 1, 2]
    assert seen == [(4, [10, 10, 10]), (7, [10, 10]), (2, [6, 3, 10])]
    random = np.random.default_rng(2)
    for sizes in random.integers(1, 11, (50, 30)):
        assert by_priority(priority, sizes, 10).tolist() == packing("BF", sizes, 10).tolist()


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        (lambda sizes, capacity: [0] * len(sizes), "its bin 0 holds .* and the capacity is 150"),
        (lambda sizes, capacity: [0], "1 bins for 120 items"),
        (lambda sizes, capacity: np.arange(len(sizes)) - 1, "item 0 in bin -1"),
        (lambda sizes, capacity: 52, "52, but no solution scores more.*binpacking.score=bins"),
        (lambda item, bins: 1.0, "a priority for each of the 120 bins"),
        (lambda item: 0, r"must take \(item, bins\)"),
        (lambda sizes: 0, r"must take \(sizes, capacity\), .* or \(item, bins\)"),
    ],
)
def test_a_wrong_solver_is_named_before_any_work(tmp_path, solver, message):
    with pytest.raises(knapscape.InputError, match=f"solver mine .*{message}"):
        knapscape.generate(problem="binpacking", portfolio={"FF": "FF", "mine": solver}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_default_search_gives_every_rule_true_wins_in_many_families(tmp_path, no_reports):
    keys = {"ray": "serial", "tracking": "none", "search": {"repeats": 1}, "seed": 7}
    run = knapscape.generate(problem="binpacking", **keys, out=tmp_path)
    assert min(run.summary["wins"].values()) > 1000 and min(run.summary["families"].values()) > 50
    for row in run.table("instances")[::200].itertuples():
        fills = {rule: exact_fill(plain_packing(rule, row.sizes.tolist(), 150)[1], 150) for rule in RULES[:4]}
        assert fills.pop(row.target) > max(fills.values())


@pytest.mark.slow
def test_a_random_rule_gets_a_seed_for_each_item_or_a_warning(tmp_path, no_reports, caplog):
    def unseeded(item, bins):
        return np.random.default_rng().random(len(bins))

    def seeded(item, bins, seed):
        return -bins if seed % 2 else bins

    keys = {"binpacking": {"score": "bins"}, "search": {"generations": 1, "repeats": 1}, "out": tmp_path}
    run = knapscape.generate(
        "ray=serial", "tracking=none", problem="binpacking", portfolio=["BF", unseeded, seeded], **keys
    )
    assert "unseeded gave different scores" in caplog.text and " seeded gave" not in caplog.text
    table = knapscape.inspect(run.path, portfolio=["BF", seeded], optimum=False).table
    assert len(table) and table["score_seeded"].between(table["score_BF"], 120, "neither").all()
