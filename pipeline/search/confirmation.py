"""Confirming the wins of a portfolio with stochastic solvers.

A search keeps the instances on which its target was lucky, so its own scores prove nothing.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any

import numpy as np

from pipeline.problems.protocol import Floats
from pipeline.search.parameters import SearchParameters

_CONFIDENCE = 0.999  # one-sided, against each rival: a search offers thousands of candidates
_ROUNDS_IF_UNVARYING = 16

Solve = Callable[[np.ndarray, np.ndarray], Generator[Any, Any, Floats]]
"""From candidates' numbers and seeds of shape (runs, candidates) to scores of (runs, solvers, candidates).

It may yield to have solvers called, and `confirm` passes that on.
"""


def confirm(
    solve: Solve,
    candidates: int,
    seeded: Sequence[bool],
    target: int,
    parameters: SearchParameters,
    seed: int,
) -> Generator[Any, Any, tuple[np.ndarray, Floats]]:
    """Which candidates win on fresh seeds, and each one's mean scores there, of shape (candidates, solvers).

    A win needs a mean lead of `search.min_gap` over each rival, and must pass a paired t-test against each.
    `seeded` says which solvers are stochastic.
    """
    from scipy.special import stdtrit

    runs, least, random = parameters.confirmation_runs, parameters.min_gap, np.random.default_rng(seed)

    def scores_of(rows: np.ndarray) -> Generator[Any, Any, Floats]:
        return solve(rows, random.integers(2**31, size=(runs, len(rows))))

    scores = yield from scores_of(np.arange(candidates))
    leads, means = _leads(scores, target, least), scores.mean(axis=0)
    margins = stdtrit(runs - 1, _CONFIDENCE) * leads.std(axis=0, ddof=1) / np.sqrt(runs)
    confirmed = ((leads.mean(axis=0) > margins) & (_leads(means[None], target, least)[0] >= least)).all(
        axis=0
    )

    # A lead that was the same in every run always passes the t-test, though the runs may only have missed a
    # rare outcome. So its mean must hold through many more runs.
    could_vary = np.delete(np.logical_or(seeded, seeded[target]), target)
    unvarying = could_vary[:, None] & (np.ptp(leads, axis=0) == 0)
    surprises = np.zeros(unvarying.shape)
    for rounds in range(2, _ROUNDS_IF_UNVARYING + 1):
        rows = np.flatnonzero(confirmed & unvarying.any(axis=0))
        if not len(rows):
            break
        first = leads[0][:, rows]
        surprises[:, rows] += (_leads((yield from scores_of(rows)), target, least) - first).sum(axis=0)
        fell = (surprises[:, rows] < 0) & (first + surprises[:, rows] / (rounds * runs) < least)
        confirmed[rows] = ~(unvarying[:, rows] & fell).any(axis=0)
    return confirmed, means.T


def _leads(scores: Floats, target: int, least: float) -> Floats:
    """The target's lead over each rival, from scores of shape (runs, solvers, candidates).

    A call that failed is behind by the largest difference seen in the other runs, or by `least`. An infinite
    lead would make the variance infinite too, and so prove nothing.
    """
    failed = np.isnan(scores).astype(int)
    leads, sides = (np.delete(each[:, target, None] - each, target, axis=1) for each in (scores, -failed))
    return np.where(np.isnan(leads), sides * np.fmax.reduce(np.abs(leads), axis=0, initial=least), leads)
