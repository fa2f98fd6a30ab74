import numpy as np

from knapscape.config.compose import configure
from knapscape.search.learning.evolution import evolve_weights


class Scorer:
    """Scores by `function`, taking the oldest or the newest generation first."""

    def __init__(self, function, position=0):
        self.function, self.position, self.pending, self.most_pending = function, position, [], 0

    def submit(self, repetition, generation, candidates):
        self.pending.append((repetition, np.array([self.function(row) for row in candidates], float)))
        self.most_pending = max(self.most_pending, len(self.pending))

    def completed(self):
        while self.pending:
            yield self.pending.pop(self.position)


def evolve(scorer, *overrides, seed=0):
    return evolve_weights(6, configure("evolve", overrides).meta, seed, scorer, lambda generation: None)


def hill(weights):
    return -((weights - 3) ** 2).sum()


def test_it_climbs_and_names_its_finalists():
    (run,) = evolve(Scorer(hill), "meta.generations=80")
    assert len(run.finalists) == 5
    np.testing.assert_allclose(run.finalists["mean"], 3, atol=0.01)
    assert max(map(hill, list(run.finalists.values())[1:])) == np.max(run.fitness)


def test_flat_fitness_never_stops_it():
    (run,) = evolve(Scorer(lambda weights: 100), "meta.generations=120")
    assert np.shape(run.fitness) == (120, 16)


def test_repetitions_run_side_by_side_whatever_the_order():
    scorers = Scorer(hill, 0), Scorer(hill, -1)
    first, second = (evolve(scorer, "meta.generations=5", "meta.repetitions=3") for scorer in scorers)
    assert scorers[0].most_pending == 3
    np.testing.assert_array_equal([run.fitness for run in first], [run.fitness for run in second])
    assert not np.array_equal(first[0].fitness, first[1].fitness)


def test_seed_0_repeats_and_the_global_generator_is_left_alone():
    state = np.random.get_state()[1].copy()
    runs = [evolve(Scorer(hill), "meta.generations=2", seed=seed)[0].fitness for seed in (0, 0, 1)]
    assert np.array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[0], runs[2])
    np.testing.assert_array_equal(np.random.get_state()[1], state)
