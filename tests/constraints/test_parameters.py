import math

import pytest

from knapscape.constraints.parameters import budgets
from knapscape.errors import InputError
from tests.constraints.examples import ea_parameters


def test_the_default_budgets_are_the_papers():
    early, late = [10, 18, 32, 57, 100, 178, 317, 563, 1000], [1779, 3163, 5624, 10000, 17783, 31623, 56235]
    assert budgets(ea_parameters()) == [*early, *late, 100_000]


@pytest.mark.parametrize(
    ("population", "budget", "expected"), [(10, 10, [10]), (2, 5, [5]), (20, 120, [32, 57, 100, 120])]
)
def test_budgets_run_from_the_population_to_the_budget(population, budget, expected):
    assert budgets(ea_parameters(population=population, budget=budget)) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"variant": "other"}, "ea.variant must be paper or fitted"),
        ({"population": 1}, "ea.population"),
        ({"population": 65}, "ea.population"),
        ({"budget": 9}, "at least ea.population"),
        ({"budget": 10**7 + 1}, "ea.budget"),
        ({"runs": 0}, "ea.runs"),
        ({"auto": {"start": 0}}, "ea.auto.start"),
        ({"auto": {"window": math.nan}}, "ea.auto.window"),
        ({"auto": {"gain": -1}}, "ea.auto.gain"),
        ({"auto": {"patience": 0}}, "ea.auto.patience"),
    ],
)
def test_bad_values_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        ea_parameters(**change)
