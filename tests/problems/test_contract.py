"""What the space of every problem must do. `knapscape.check` holds the problems themselves to theirs."""

import numpy as np
import pyarrow as pa
import pytest

import knapscape
from knapscape.execution.results import decode, encode
from knapscape.kernels.rng import Random
from knapscape.problems import registry
from tests.problems.examples import PROBLEMS, setup_of


@pytest.fixture(scope="module", params=PROBLEMS)
def setup(request):
    return setup_of(**PROBLEMS[request.param])


@pytest.fixture
def problem(setup):
    return setup.study.problem


def features_of(problem):
    return problem.definition.default_features or problem.features


def plain(problem, genomes):
    return [[np.asarray(value).tolist() for value in each] for each in problem.space.arguments(genomes)]


def family(problem, seed):
    """Random instances, and then children of every kind."""
    random = Random(seed)
    genomes = [problem.space.random(random) for _ in range(10)]
    for parent in range(30):
        genomes.append(problem.space.mutate(genomes[parent], random))
        genomes.append(problem.space.move(genomes[parent], random))
        genomes.append(problem.space.crossover(genomes[parent], genomes[parent + 1], random))
        genomes.append(problem.space.reshape(genomes[-2], genomes[parent], random))
    return genomes


def evaluate(setup, genomes):
    return setup.study.evaluator.evaluate(genomes, np.zeros((len(genomes), 1), int))


def test_the_seed_decides_the_instances(problem):
    assert plain(problem, family(problem, 1)) == plain(problem, family(problem, 1))
    assert plain(problem, family(problem, 1)) != plain(problem, family(problem, 2))


def test_variation_makes_new_instances_and_leaves_the_parents_alone(problem):
    random, parents = Random(0), family(problem, 0)
    before = plain(problem, parents)
    for vary in (
        problem.space.mutate,
        problem.space.move,
        lambda parent, _: problem.space.reshape(parent, parents[0], random),
    ):
        children = plain(problem, [vary(parent, random) for parent in parents])
        assert np.mean([child != parent for child, parent in zip(children, before, strict=True)]) > 0.9
    assert plain(problem, [problem.space.crossover(parent, parent, random) for parent in parents]) == before
    for parent in parents:
        problem.space.crossover(parent, parents[0], random)
    assert plain(problem, parents) == before


def test_a_solver_gets_copies_in_the_order_of_the_parameters(problem):
    genomes = family(problem, 0)
    before = plain(problem, genomes)
    for arguments in problem.space.arguments(genomes):
        assert len(arguments) == len(problem.parameters)
        arguments[0][...] = 0
    assert plain(problem, genomes) == before


def test_values_are_finite_and_do_not_depend_on_the_batch(setup, problem):
    genomes = family(problem, 0)
    values = evaluate(setup, genomes)
    assert values.shape == (130, len(setup.study.evaluator.columns)) and np.isfinite(values).all()
    np.testing.assert_array_equal(
        np.vstack([evaluate(setup, [each]) for each in genomes[::-1]])[::-1], values
    )
    np.testing.assert_array_equal(
        problem.space.measurer(features_of(problem)[::-1], [])(genomes)[:, ::-1],
        values[:, : len(features_of(problem))],
    )


def test_the_ranges_hold_most_random_instances(setup, problem):
    random = Random(5)
    features = evaluate(setup, problem.space.sample(200, random))[:, : len(features_of(problem))]
    low, high = setup.grid.ranges.T
    assert (low < high).all() and ((low <= features) & (features <= high)).mean(axis=0).min() > 0.9


def test_instances_survive_the_checkpoint_and_the_table(problem):
    genomes = family(problem, 0)
    full, empty = (
        pa.table(problem.space.columns(decode(encode(problem.space.pack(each))))) for each in (genomes, [])
    )
    assert full.schema == empty.schema and tuple(full.column_names) == problem.parameters
    assert [list(row.values()) for row in full.to_pylist()] == plain(problem, genomes)


@pytest.mark.parametrize("nonsense", [None, "text", [0.5], [[1, 2], [3]]])
def test_nonsense_is_no_solution(problem, nonsense):
    with pytest.raises(ValueError, match=r"\w"):
        problem.score(problem.space.arguments(family(problem, 0))[0], nonsense)


@pytest.mark.parametrize("name", [name for name in PROBLEMS if name != "least"])
def test_no_solver_beats_the_optimum(name):
    portfolio = ["optimum", *setup_of(**PROBLEMS[name]).portfolio[:2]]
    setup = setup_of(**PROBLEMS[name], portfolio=portfolio)
    gaps = setup.study.evaluator.gaps(evaluate(setup, family(setup.study.problem, 0)), 0)
    assert gaps.min() > -1e-12 and gaps.max() > 1e-6


@pytest.mark.parametrize("name", PROBLEMS)
def test_it_keeps_the_contract(name):
    passed = knapscape.check(PROBLEMS[name]["problem"], instances=40)
    assert len(passed) >= 4 and ("read gives back what write wrote" in passed) == (name in registry.BUILT_IN)
