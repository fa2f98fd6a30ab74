"""Holding the scores of a comparison to what is known of its instances, and to the tolerance."""

from collections.abc import Sequence

import numpy as np

from knapscape.arrays import Floats
from knapscape.cautions import caution
from knapscape.commands.compare.calls import Calls
from knapscape.commands.compare.given import Given
from knapscape.commands.compare.yardsticks import Measures
from knapscape.reporting.tables import counted
from knapscape.solvers.answers import beyond
from knapscape.solvers.outcome import Failure
from knapscape.solvers.tolerance import Tolerance

_SHOWN = 5
_DOUBTS = {
    "known score": "That score is no optimum, or it is of another instance, or in other units.",
    "optimum": "So the problem's optimum is wrong, or depends on the order of the items.",
    "bound": "So the problem's bound is wrong, or depends on the order of the items.",
}


def beats(scores: Floats, limits: Floats, given: Given, tolerance: Tolerance) -> np.ndarray:
    """Whether each of scores[instances, runs] is better than its instance's limit by more than rounding."""
    lead = tolerance.difference(scores, limits[:, None]) * (1 if given.problem.maximise else -1)
    rounding, problem = np.zeros(len(given)), given.problem
    if problem.can("rounding"):  # decimals that were made whole have lost a little
        for row in np.flatnonzero((given.file.factors > 1) & (lead > 0).any(axis=1)).tolist():
            rounding[row] = problem.call("rounding", problem.instance(given.instances[row]))
    return lead > (rounding / given.file.factors + 1e-12 * abs(limits) * (limits % 1 != 0))[:, None]


def check_known(given: Given, measures: Measures, tolerance: Tolerance) -> None:
    """Name the known scores that no solution can have."""
    rows = np.flatnonzero(beats(given.known[:, None], measures.bounds, given, tolerance))
    if len(rows):
        cases = [
            f"{given.names[row]} ({given.known[row]:.15g} beside {measures.bounds[row]:.15g})"
            for row in rows[:_SHOWN]
        ]
        caution(
            f"No solution reaches the known score of {counted(len(rows), 'instance')}, as it lies beyond the "
            f"bound: {', '.join(cases)}. Those gaps are too large."
        )


def check_scores(calls: Calls, given: Given, measures: Measures, tolerance: Tolerance) -> None:
    """Turn the claims that beat a limit into failures, and name the checked solutions that do."""
    limits = {"optimum": measures.optima, "bound": measures.bounds, "known score": given.known}
    for noun, values in limits.items():
        found = np.flatnonzero(beats(calls.by_instance(calls.scores), values, given, tolerance))
        for call in found[calls.is_claim[found]].tolist():
            score, limit = calls.scores[call], values[call // calls.runs]
            cause = beyond(score, limit)
            if noun == "known score":
                cause = f"it returned {score:.15g}, which beats the known score of {limit:.15g}"
            calls.fail(call, Failure("invalid", f"{cause}. Return the solution, so that it can be checked"))
        rows, firsts = np.unique(found // calls.runs, return_index=True)
        if len(rows):
            verb = "claims to beat" if calls.is_claim[found].all() else "beats"
            cases = [
                given.names[row]
                + ("" if calls.is_claim[call] else f" ({calls.scores[call]:.15g} beside {values[row]:.15g})")
                for row, call in zip(rows[:_SHOWN], found[firsts], strict=False)
            ]
            doubt = "Those calls count as invalid." if calls.is_claim[found].all() else _DOUBTS[noun]
            where = f"{counted(len(rows), 'instance')}: {', '.join(cases)}"
            caution(f"{calls.solver.name} {verb} the {noun} on {where}. {doubt}")


def mean_scores(all_calls: Sequence[Calls], tolerance: Tolerance) -> Floats:
    """Shape (instances, solvers). NaN where any run has failed. Means that tie are made equal."""
    scores = np.column_stack([calls.by_instance(calls.scores).mean(axis=1) for calls in all_calls])
    order = np.argsort(scores, axis=1)
    ordered = np.take_along_axis(scores, order, 1)
    for place in range(1, scores.shape[1]):
        lower, own = ordered[:, place - 1], ordered[:, place]
        # A mean of fractions is itself rounded, even if the scores are exact.
        is_close = (abs(own - lower) <= 1e-14 * abs(own)) & ((own % 1 != 0) | (lower % 1 != 0))
        ordered[:, place] = np.where(is_close | (tolerance.difference(own, lower) == 0), lower, own)
    np.put_along_axis(scores, order, ordered, 1)
    return scores
