"""What every method must do, on every problem."""

import numpy as np
import pytest

from knapscape.config.catalogue import groups
from knapscape.kernels.rng import Random
from knapscape.search.descriptor import scaled
from knapscape.search.evaluator import Evaluator
from knapscape.search.loop import PlainSearcher
from tests.problems.examples import PROBLEMS, Partition, setup_of


class Counting(Evaluator):
    def values(self, genomes, scores):
        values = super().values(genomes, scores)
        self.seen += values.tolist()
        return values


@pytest.fixture(
    scope="module",
    params=[(method, name) for method in groups()["method"] for name in PROBLEMS],
    ids="-".join,
)
def setup(request):
    method, name = request.param
    return setup_of("search.generations=120", "search.population=8", method=method, **PROBLEMS[name])


def search(setup, target, seed):
    """What the plain loop finds, and the values of all that it evaluated."""
    study = setup.study
    evaluator = Counting(study.problem, study.features, study.solvers)
    evaluator.seen = []
    searcher = PlainSearcher(evaluator, setup.study.method, setup.grid.ranges, setup.config.search)
    projection = searcher.projection_of(scaled(study.feature_names, setup.grid.ranges))
    return searcher.run(projection, target, seed), evaluator.seen


@pytest.mark.slow
def test_it_spends_its_budget_and_keeps_distinct_true_wins(setup):
    problem, features = setup.study.problem, len(setup.study.features)
    for target in range(len(setup.portfolio)):
        found, seen = search(setup, target, seed=1)
        assert len(seen) == 8 * 121
        if setup.config.method == "random" and not len(found.values):  # it misses rare wins
            continue
        assert len(found.genomes) == len(np.unique(found.values, axis=0))
        assert len(found.genomes) >= 10 or setup.config.method == "random"
        again = setup.study.evaluator.evaluate(found.genomes, np.empty((len(found.genomes), 0)))
        np.testing.assert_array_equal(again, found.values)
        for scores in again[:, features:].tolist():
            own = scores.pop(target)
            assert own > max(scores) if problem.maximise else own < min(scores)


def test_the_seed_decides_what_it_finds(setup):
    first, again, other = (search(setup, 1, seed)[1] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("method", [name for name in groups()["method"] if name != "random"])
@pytest.mark.parametrize("name", [name for name in PROBLEMS if name != "fullest"])  # there no win is rare
def test_it_finds_more_of_the_rare_wins_than_random_sampling(method, name):
    setup = setup_of("search.generations=120", "search.population=8", method=method, **PROBLEMS[name])
    study, random = setup.study, Random(3)
    values = study.evaluator.evaluate(
        [study.problem.space.random(random) for _ in range(968)], np.empty((968, 0))
    )
    by_chance = [
        (study.evaluator.gaps(values, target) >= setup.config.search.least_lead).sum()
        for target in range(len(study.solvers))
    ]
    found = [len(search(setup, int(np.argmin(by_chance)), seed)[0].values) for seed in range(3)]
    assert np.mean(found) > min(by_chance)


@pytest.mark.parametrize("method", ["improved", "spread", "dominated"])
def test_it_is_led_to_the_wins_of_a_solver_that_always_scores_zero(method):
    portfolio = {"zero": lambda numbers: 0, "rival": lambda numbers: 2_000 - numbers.sum()}
    setup = setup_of("search.generations=300", method=method, problem=Partition(), portfolio=portfolio)
    assert len(search(setup, 0, seed=0)[0].values) > 10
