"""The tasks that follow the searches: a race of noisy finds, solutions, what lasts, and conditions."""

import numpy as np

from knapscape.analysis.conditions import PRECISION, conditions, measures_of_lists
from knapscape.commands.worst.tasks import WorstSetup, packed
from knapscape.execution.results import Result
from knapscape.kernels.rng import Random
from knapscape.problems.plain import plain
from knapscape.search.worst.climbing import Patience, sample
from knapscape.search.worst.confirming import remeasured
from knapscape.search.worst.finds import Find
from knapscape.search.worst.lasting import Scaling
from knapscape.search.worst.racing import raced
from knapscape.search.worst.recipes import Recipe
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.caller import Options


def race_task(shared: WorstSetup, finds: list[Find], budget: int, seed: int) -> Result:
    """The `finds`, of which the worst have had many more runs."""
    assessor, runs = shared.new_assessor(), shared.setup.config.search.confirmation_runs
    return packed(assessor, finds=raced(assessor, finds, runs, budget, Random(seed)))


def measure_task(shared: WorstSetup, finds: list[Find], runs: list[int], seed: int) -> Result:
    """The `finds` on so many fresh `runs` each, with the standard `errors` of their severities."""
    assessor, random = shared.new_assessor(), Random(seed)
    fresh = [remeasured(assessor, find, count, random) for find, count in zip(finds, runs, strict=True)]
    finds = [find._replace(verdict=verdict) for find, (verdict, _) in zip(finds, fresh, strict=True)]
    return packed(assessor, finds=finds, errors=[error for _, error in fresh])


def solutions_task(shared: WorstSetup, finds: list[Find], seed: int) -> Result:
    """The two `solutions` of each find. Each is None unless it has the find's score."""
    assessor, found = shared.new_assessor(), []
    cases = [assessor.case_of(find.instance, find.solution) for find in finds]
    calls = [] if assessor.is_noisy else cases
    made = assessor.solved(
        calls, [find.verdict.seed for find in finds][: len(calls)], Options(solutions=True)
    )
    for row, (case, (_, verdict, better)) in enumerate(zip(cases, finds, strict=True)):
        answers = [(outcome.score, outcome.solution) for outcome in made[row]] if made else [(np.nan, None)]
        if assessor.against == "optimum":
            is_at_hand = better is not None or not verdict.proved
            answers.append((verdict.better, better) if is_at_hand else assessor.best_solution(case))
        solutions = [
            plain_solution(solution) if score == stored and not isinstance(solution, str) else None
            for (score, solution), stored in zip(answers, verdict[2:4], strict=False)
        ]
        found.append([*solutions, None][:2])
    return packed(assessor, solutions=found)


def lasting_task(
    shared: WorstSetup, finds: list[Find], recipes: list[Recipe], runs: int, seed: int
) -> Result:
    """The `ladders` from the worst case, which is the first of the `finds`, and from the rest."""
    assessor = shared.new_assessor()
    ladders = Scaling(assessor, runs, Random(seed)).ladders(finds[0], finds[1:], recipes)
    return packed(assessor, ladders=ladders)


def conditions_task(shared: WorstSetup, count: int, seed: int) -> Result:
    """The `conditions` under which the solver falls behind or fails, from so many random instances."""
    assessor, problem = shared.new_assessor(), shared.problem
    drawn = list(sample(assessor, count, Patience(assessor), Random(seed)))
    drawn = [(case, verdict) for case, verdict in drawn if verdict.failure[:1] != (1,)]  # the rival's
    is_behind = np.array([bool(verdict.failure) or verdict.severity > 1 for _, verdict in drawn])
    found = []
    if 0 < is_behind.sum() < PRECISION * len(drawn):
        measures = dict(zip(shared.axes, shared.describe([plain(case) for case, _ in drawn]).T, strict=True))
        if fields := problem.fields:
            rows = [measures_of_lists(fields, problem.keyed(case)) for case, _ in drawn]
            measures |= {name: np.array([row[name] for row in rows], float) for name in rows[0]}
        found = conditions(measures, is_behind)
    return packed(assessor, conditions=found, tried=len(drawn), behind=int(is_behind.sum()))
