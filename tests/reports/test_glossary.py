import pytest

from pipeline.constraints.parameters import STRATEGIES
from pipeline.problems import registry
from pipeline.reports import glossary


@pytest.mark.parametrize("problem", registry.BUILT_IN)
def test_each_built_in_solver_and_feature_has_a_meaning(problem):
    meanings, parameters = registry.part(problem, "glossary"), registry.part(problem, "parameters")
    assert set(meanings.SOLVERS) == set(parameters.SOLVERS) - {"optimum", *STRATEGIES}
    assert set(meanings.FEATURES) == set(parameters.FEATURES)


def test_each_strategy_has_a_meaning():
    assert set(glossary.STRATEGIES) == set(STRATEGIES)


def test_a_page_gets_the_terms_that_it_uses():
    assert list(glossary.terms_in("Two passes fill bins; families raise coverage.")) == [
        "Bin",
        "Coverage",
        "Family",
        "Pass",
    ]
    assert list(glossary.terms_in("First fit needs three bins, by a compass and a seed.")) == ["Seed"]
