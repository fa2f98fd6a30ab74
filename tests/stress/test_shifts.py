"""Resampling keeps what a user's data is like, and each shift changes what it names."""

import networkx
import numpy as np
import pytest
from scipy import stats
from scipy.spatial import KDTree

import knapscape
from benchmarks.packers import weibull
from knapscape.config.compose import configure
from knapscape.io.stored import identity
from knapscape.problems.checked import find_problem, problem_named
from knapscape.problems.shifts.home import Home, random_instance


def home_of(problem, instances):
    checked = problem_named(problem if isinstance(problem, str) else "Own", problem)
    return Home(checked, [checked.typed(own)[0] for own in instances], [""] * len(instances), False)


def samples(home, count=20, **shifts):
    return [home.sample(tuple(shifts.items()), seed) for seed in range(count)]


def sizes(home, **shifts):
    return np.array([own[0] for own in samples(home, **shifts)])


def trend(values):
    return stats.spearmanr(np.arange(len(values)), values).statistic


@pytest.mark.parametrize("count", [1, 10])
def test_samples_are_fresh_and_distributed_as_the_given_ones(count):
    given = weibull(count, 1000, np.random.default_rng(0))
    drawn = sizes(home_of("binpacking", given))
    assert drawn.shape == (20, 1000) and len(np.unique(np.sort(drawn), axis=0)) == 20
    assert stats.ks_2samp(drawn.ravel(), np.ravel([own["sizes"] for own in given])).statistic < 0.015
    assert abs(np.mean([np.corrcoef(own[1:], own[:-1])[0, 1] for own in drawn])) < 0.03


def test_steps_sorting_and_batches_stay_and_unlike_instances_are_not_mixed():
    rng = np.random.default_rng(0)

    def drawn(*lists):
        return sizes(home_of("binpacking", [{"sizes": own, "capacity": 10**4} for own in lists]))

    assert not (drawn(7 * rng.integers(1, 1000, 200)) % 7).any()
    assert (np.diff(drawn(*-np.sort(-rng.integers(1, 5000, (4, 200))))) <= 0).all()
    assert (np.diff(drawn(np.repeat(rng.integers(1, 5000, 40), 5))) == 0).mean() > 0.7
    apart = drawn(rng.integers(1, 100, 50), rng.integers(1000, 2000, 50))
    assert {(own.min() < 100, own.max() < 100) for own in apart} == {(True, True), (False, False)}


def test_knapsacks_keep_their_correlation_and_their_tightness():
    weights = np.random.default_rng(0).integers(1, 1001, 60)
    home = home_of(
        "knapsack", [{"profits": weights + 100, "weights": weights, "capacity": weights.sum() // 4}]
    )
    for profits, own, capacity in samples(home) + samples(home, items=200):
        assert (profits == own + 100).all() and capacity / own.sum() == pytest.approx(0.25, abs=0.001)
    assert all(stats.spearmanr(*own[:2]).statistic < -0.99 for own in samples(home, correlation=-1.0))


def test_cities_do_not_begin_to_coincide_and_keep_their_clusters():
    rng = np.random.default_rng(0)
    uniform = rng.integers(0, 10_000, (2, 200))
    clustered = np.repeat(rng.integers(0, 10_000, (2, 8)), 25, axis=1) + rng.integers(0, 300, (2, 200))

    def spacing(x, y):
        return KDTree(np.column_stack([x, y])).query(np.column_stack([x, y]), 2)[0][:, 1]

    for x, y in (uniform, rng.permutation(clustered, axis=1)):
        drawn = np.array([spacing(*own) for own in samples(home_of("tsp", [{"x": x, "y": y}]))])
        assert drawn.min() > 0 and drawn.mean() == pytest.approx(spacing(x, y).mean(), rel=0.15)
    matrix = np.hypot(*(np.subtract.outer(axis, axis) for axis in uniform))
    x, y = samples(home_of("tsp", [{"distances": np.rint(matrix)}]), 1)[0]
    assert stats.variation(np.hypot(x - x[:, None], y - y[:, None]).ravel()) == pytest.approx(
        stats.variation(matrix.ravel()), rel=0.1
    )


def test_each_packing_shift_does_what_it_says():
    home = home_of("binpacking", weibull(5, 1000, np.random.default_rng(0)))
    usual = sizes(home)
    assert sizes(home, items=300).shape == (20, 300)
    assert np.array_equal(sizes(home, capacity=200), usual) and samples(home, capacity=50) == [None] * 20
    assert sizes(home, scale=0.5).mean() == pytest.approx(usual.mean() / 2, rel=0.01)
    narrow = sizes(home, spread=0.5)
    assert (narrow.mean(), narrow.std()) == pytest.approx((usual.mean(), usual.std() / 2), rel=0.01)
    assert {len(set(own)) for own in sizes(home, kinds=4)} <= {3, 4}
    assert abs(sizes(home, step=6) - usual).max() <= 5 and not (sizes(home, step=6) % 6).any()
    for value in (-1.0, -0.5, 0.3):
        assert np.mean(list(map(trend, sizes(home, order=value)))) == pytest.approx(value, abs=0.03)
    finer = sizes(home, unit=10)
    assert abs(finer - 10 * usual).max() == 5 and samples(home, 1, unit=10)[0][1] == 1000
    assert (sizes(home, small=0.2) <= 9).mean() == pytest.approx(0.2, abs=0.02)


class Mixed(knapscape.Problem):
    maximise = True
    fields = {
        "graph": knapscape.Graph((6, 20)),
        "prizes": knapscape.Numbers(-1.0, 1.0, "graph"),
        "sites": knapscape.Points((3, 12), 1.0),
        "costs": knapscape.Numbers(0, 50, "sites"),
        "budget": knapscape.Number(0.0, 9.0),
    }

    def valid(self, instance):
        assert isinstance(instance["graph"], networkx.Graph)
        return True


class Bare:
    """It has no fields, and a matrix."""

    maximise = False

    def random(self, rng):
        return {"flows": rng.integers(0, 9, (5, 5)), "sizes": rng.integers(1, 50, 5).tolist()}

    def mutate(self, instance, rng):
        instance["sizes"][rng.integers(5)] = int(rng.integers(1, 50))
        return instance

    def features(self, instance):
        return {"total": sum(instance["sizes"])}


def several_constraints():
    rng = np.random.default_rng(0)
    return [(rng.integers(1, 99, 30), rng.integers(0, 99, (3, 30)), np.array([400, 500, 600]))]


@pytest.mark.parametrize("problem", ["knapsack", "binpacking", "tsp", Mixed, Bare, "several"])
def test_every_shift_changes_instances_and_leaves_the_given_ones_alone(problem):
    if isinstance(problem, str):
        checked = find_problem(
            configure("worst", [f"problem={problem.replace('several', 'knapsack')}", "portfolio=[optimum]"])
        )
    else:
        checked = problem_named("Own", problem)
    given = (
        several_constraints() if problem == "several" else [random_instance(checked, row) for row in range(4)]
    )
    before, home = list(map(identity, given)), Home(checked, given, [""] * 4, False)
    plain = set(map(identity, samples(home, 6)))
    assert len(plain) == 6 and len(home.shifts) > 4
    for name, shift in home.shifts.items():
        drawn = [own for value in shift.values for own in samples(home, 2, **{name: value}) if own]
        assert {*map(identity, drawn)} - plain, name
        assert all(shift.phrase(name, value) for value in shift.values)
    assert list(map(identity, given)) == before


def test_a_users_fields_bound_the_shifts_and_a_depot_stays():
    checked = problem_named("Mixed", Mixed)
    given = random_instance(checked, 3)
    home = Home(checked, [given], [""], False)
    assert home.shifts["items"].values[0] >= 6 and home.shifts["items"].values[-1] <= 20
    for _, prizes, sites, costs, _ in samples(home, prizes_spread=1.2, costs_order=1.0, sites_count=12):
        assert abs(prizes).max() <= 1 and len(sites) == 12 and (np.diff(costs[1:]) >= 0).all()
        assert (sites[0] == given[2][0]).all() and costs[0] == given[3][0]
