import numpy as np
import pytest

from knapscape.commands.generate.descriptors import network
from knapscape.commands.generate.passes import Scoring, run_pass, score_pass
from knapscape.commands.generate.preparation import checked_setup
from knapscape.config.compose import configure


@pytest.mark.parametrize("objective", ["bins", "solver_bins", "pair_cells"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_candidates_score_is_the_coverage_of_its_pass(objective, threads):
    config = configure("evolve", ["search.generations=60"])
    setup = checked_setup(config)
    scoring = Scoring(setup, network(setup, np.zeros(46)), objective, threads)
    for seed, weights in enumerate(np.random.default_rng(0).normal(size=(3, 46))):
        marks = run_pass(setup, network(setup, weights), seed, 1, False)[objective]
        assert score_pass(scoring, weights.tobytes(), seed)["score"][0] == marks.sum() > 50


def test_stochastic_solvers_score_a_candidate_the_same_twice():
    config = configure("evolve", ["portfolio=[MPW,LP]", "ea.budget=100", "search.generations=10"])
    setup, weights = checked_setup(config), np.random.default_rng(0).normal(size=46)
    scoring = Scoring(setup, network(setup, weights), "pair_cells", 1)
    first, second = (score_pass(scoring, weights.tobytes(), 0)["score"][0] for _ in range(2))
    assert first == second > 0
