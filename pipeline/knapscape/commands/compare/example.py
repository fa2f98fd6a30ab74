"""The instance that the page of a comparison works through."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from knapscape.arrays import Floats
from knapscape.commands.common.answers import MOST_NUMBERS, worked_example
from knapscape.commands.common.session import Session
from knapscape.commands.compare.calls import Calls
from knapscape.commands.compare.dispatch import Comparison
from knapscape.commands.compare.tasks import answer_task, in_order
from knapscape.execution.results import Task, from_plain
from knapscape.solvers.outcome import Outcome


def pair_to_show(scores: Floats, mean_ranks: Floats, mine: int) -> list[int]:
    """`mine` and the best rival that scores otherwise somewhere, or else the best, in the order of rank."""
    ranked = np.argsort(mean_ranks, kind="stable").tolist()
    rivals = [place for place in ranked if place != mine]
    differing = (place for place in rivals if (abs(scores[:, place] - scores[:, mine]) > 0).any())
    rival = next(differing, rivals[0] if rivals else mine)
    return [place for place in ranked if place in (mine, rival)]


def worked_instance(
    session: Session, comparison: Comparison, pair: Sequence[Calls], scores: Floats
) -> list[dict[str, Any]]:
    """For examples.json: the first call of each of the `pair`, the better solver first, on a small instance.

    It is one on which the better solver leads, if there is any. `scores` has shape (instances, pair).
    """
    given, setup = comparison.given, comparison.setup
    leads = (scores[:, 0] - scores[:, -1]) * (1 if given.problem.maximise else -1)
    has_failed = np.any([calls.by_instance(calls.failures)[:, 0] for calls in pair], axis=0)
    rows = np.flatnonzero(~has_failed & ~np.isnan(leads) & (given.sizes <= MOST_NUMBERS))
    if not len(rows):
        return []
    leads, sizes = leads[rows], given.sizes[rows]
    row = int(rows[np.lexsort((-leads, sizes, leads == 0, leads <= 0))[0]])
    instance, scale = given.instances[row], int(given.file.factors[row])
    if session.config.compare.shuffles:
        instance = in_order(given.problem, instance, session.config.seed, int(given.identities[row]), 0)
    outcomes = {}
    for calls in pair:
        name, call = calls.solver.name, np.array([row * calls.runs])
        outcomes[name] = Outcome(float(calls.scores[call[0]]) * scale)
        # A user's solver whose results were taken over from an earlier run is promised not to run again.
        if not calls.is_claim[call[0]] and (calls.solver.trusted or not calls.reused):
            arguments = (setup, name, calls.character, instance, int(calls.seeds(call)[0]))
            (result,) = session.tasks.map([Task(f"example/{name}", answer_task, arguments)])
            if answer := from_plain(result):
                outcomes[name] = Outcome(**answer)
    example = worked_example(given.problem, given.names[row], instance, outcomes)
    return [example | {"row": row, "scale": scale}]
