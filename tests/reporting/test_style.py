from knapscape.constraints.parameters import STRATEGIES
from knapscape.problems.knapsack.settings import HEURISTICS
from knapscape.reporting.style import colours


def test_a_built_in_name_keeps_its_colour_in_any_company():
    everyone = colours([*HEURISTICS, *STRATEGIES])
    assert len(set(everyone.values())) == len(everyone)
    assert colours(["mine.solve", "QP", "MiW"])["QP"] == everyone["QP"]


def test_users_solvers_get_colours_of_their_own():
    names = [*HEURISTICS, *(f"mine.solver{number}" for number in range(12))]
    assert len(set(colours(names).values())) == len(names)
