import importlib

import pytest

from knapscape.constraints.parameters import MEANINGS, STRATEGIES
from knapscape.problems import registry
from knapscape.reporting import glossary


@pytest.mark.parametrize("problem", registry.BUILT_IN)
def test_each_built_in_solver_and_feature_has_a_meaning(problem):
    meanings, definition = registry.glossary(problem), registry.built_in(problem)
    assert set(meanings.solvers) - set(STRATEGIES) == set(definition.solvers)
    assert (
        tuple(meanings.features) == importlib.import_module(f"knapscape.problems.{problem}.settings").FEATURES
    )
    assert meanings.formats == tuple(definition.reader().formats)


def test_each_strategy_has_a_meaning():
    assert set(MEANINGS) == set(STRATEGIES)


def test_a_page_gets_the_terms_that_it_uses():
    assert list(glossary.terms_in("Two passes fill bins; families raise coverage.")) == [
        "Bin",
        "Coverage",
        "Family",
        "Pass",
    ]
    assert list(glossary.terms_in("First fit needs three bins, by a compass and a seed.")) == ["Seed"]
