"""An example as it is shown: one call that shows its fault, made in a process that has run nothing before."""

import math
from typing import Any, NamedTuple

import numpy as np

from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.finds import Find, Verdict
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.caller import Options

TEST_SEEDS = 30
"""A pasted test of a stochastic solver takes the mean over the seeds from 0 up to this."""

_TIMINGS = 5
_FURTHER_SEEDS = 1000


class Shown(NamedTuple):
    """One call of the solver, and one of its rival or of the optimum."""

    seed: int
    score: float
    better: float
    solution: Any
    better_solution: Any
    is_tested_by_mean: bool = False
    """Whether its test takes the mean over `TEST_SEEDS`, and not this one call."""
    failure: tuple[Any, ...] = ()
    """As `Verdict.failure`."""
    allowance: float = 0.0
    """What its test of a mean concedes to a rival's luck: half of the shortfall."""


def shown(assessor: Assessor, find: Find) -> Shown | None:
    """What to show of `find`, or None if its fault does not appear in a new process."""
    case, verdict, caller = assessor.problem.restored(find.instance), find.verdict, assessor.caller
    is_repeatable = not any(solver.habits.varies for solver in caller.solvers)
    if assessor.timed and not verdict.failure:
        seeds = [verdict.seed] * _TIMINGS
    elif assessor.stochastic and not (verdict.failure and is_repeatable):
        seeds = list(range(TEST_SEEDS))
    else:
        seeds = [verdict.seed]

    def calls(seeds: list[int]) -> list[tuple[Verdict, Any]]:
        caller.renew()
        return assessor.with_outcomes([case] * len(seeds), seeds, Options(solutions=True))

    # A pasted test makes each call in a new process. That matters where a seed does not decide the answer.
    if is_repeatable or assessor.timed:
        made = calls(seeds)
    else:
        made = [pair for seed in seeds for pair in calls([seed])]
    if verdict.failure:
        again = next((one for one, _ in made if one.fault == verdict.fault), None)
        return again and Shown(again.seed, math.nan, math.nan, None, None, failure=again.failure)

    def better_than(one: Verdict) -> float:
        return verdict.better if assessor.against == "optimum" else one.better

    def is_faulty(one: Verdict) -> bool:
        if one.failure:
            return False
        if assessor.against != "none":
            return assessor.scale.severity(one.score, better_than(one)) > 1
        return assessor.is_noisy or not assessor.scale.tolerance.difference(one.score, verdict.score)

    scores = [one.score for one, _ in made if not one.failure]
    do_scores_vary = assessor.stochastic and not assessor.timed
    needs_mean = do_scores_vary and not is_repeatable
    if do_scores_vary and assessor.against != "none" and len(scores) == len(made):
        needs_mean = needs_mean or assessor.scale.severity(float(np.mean(scores)), verdict.better) > 1
    faulty = [pair for pair in made if is_faulty(pair[0])]
    if not faulty and do_scores_vary:  # a rare fault
        more = calls([verdict.seed, *range(TEST_SEEDS, _FURTHER_SEEDS)])
        faulty = [pair for pair in more if is_faulty(pair[0])]
    if not faulty or (assessor.timed and 2 * len(faulty) <= len(made)):
        return None
    # A usual call. But the test of a mean cost takes this one as its limit, so that is the cheapest.
    place = 0 if needs_mean and assessor.against == "none" else len(faulty) // 2
    one, outcomes = sorted(faulty, key=lambda pair: pair[0].severity)[place]
    if not assessor.is_noisy and assessor.scale.tolerance.difference(one.score, verdict.score):
        return None
    rivals = plain_solution(outcomes[1].solution) if assessor.has_rival else None
    is_lenient = needs_mean and is_repeatable and assessor.has_rival and caller.solvers[1].stochastic
    allowance = abs(float(np.mean(scores)) - verdict.better) / 2 if is_lenient else 0.0
    solution = plain_solution(outcomes[0].solution)
    return Shown(one.seed, one.score, better_than(one), solution, rivals, needs_mean, (), allowance)
