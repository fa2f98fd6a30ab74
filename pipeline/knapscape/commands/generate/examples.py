"""The clearest win of each solver, solved once more by it and by its closest rival, for the page."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from knapscape.analysis.margins import clearest_wins
from knapscape.analysis.stored_instances import arguments_in, names_in, read_table
from knapscape.commands.common.answers import MOST_NUMBERS, worked_example
from knapscape.folders.folder import Run
from knapscape.problems.checked import CheckedProblem
from knapscape.solvers.outcome import Outcome
from knapscape.solvers.solver import Arguments

Solve = Callable[[str, Arguments, int], Outcome | None]
"""What the named solver gives for an instance and a seed, with its solution. None for no call."""

_MOST_SEEDS = 5


class Scoring(NamedTuple):
    """How a run's solvers compete."""

    portfolio: Sequence[str]
    prefix: str
    """Of the columns with their scores."""
    maximise: bool
    stochastic: Collection[str]


def worked_wins(run: Run, problem: CheckedProblem, scoring: Scoring, solve: Solve) -> list[dict[str, Any]]:
    """For examples.json, in the order of the portfolio."""
    portfolio, prefix, maximise, _ = scoring
    columns = [f"{prefix}_{name}" for name in portfolio]
    stored = read_table(run, "instances", ["target", "gap", *columns], read_dictionary=["target"])
    if not len(table := stored.to_pandas(split_blocks=True)):
        return []
    clearest, examples = clearest_wins(table, prefix, maximise), {}
    rows = clearest.to_numpy(int)
    wins = zip(
        clearest.index, rows, names_in(run, rows), arguments_in(run, rows, problem.parameters), strict=True
    )
    for winner, row, name, values in wins:
        if sum(map(np.size, values)) <= MOST_NUMBERS:
            scores = dict(zip(portfolio, table.loc[row, columns].tolist(), strict=True))
            rivals = [other for other in portfolio if other != winner and not math.isnan(scores[other])]
            pair = [winner, *sorted(rivals, key=scores.__getitem__, reverse=maximise)[:1]]
            instance = problem.restored(values)
            outcomes = _outcomes(instance, {solver: scores[solver] for solver in pair}, scoring, solve)
            examples[winner] = worked_example(problem, name, instance, outcomes)
    return [examples[solver] for solver in portfolio if solver in examples]


def _outcomes(
    instance: Arguments, scores: Mapping[str, float], scoring: Scoring, solve: Solve
) -> dict[str, Outcome]:
    """`scores` are the stored ones, the winner's first. Stochastic solvers get a few seeds to show it."""
    for seed in range(_MOST_SEEDS if scores.keys() & scoring.stochastic else 1):
        outcomes = {}
        for solver, score in scores.items():
            outcome = solve(solver, instance, seed)
            if outcome is None or outcome.failure:
                outcome = Outcome(score)
            outcomes[solver] = outcome._replace(score=score) if scoring.prefix == "seconds" else outcome
        own, *others = (
            outcome.score if scoring.maximise else -outcome.score for outcome in outcomes.values()
        )
        if all(own > other for other in others):
            break
    return outcomes
