"""Ranking strategies on one instance by the CEC 2010 rules (Liefooghe and Malan 2023, Section 3.3)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Standing(NamedTuple):
    """How strategies did over their runs. Every array has the shape [..., strategies]."""

    success: np.ndarray  # share of runs that are feasible
    profit: np.ndarray  # mean over the feasible runs; NaN if there is none
    violation: np.ndarray  # mean over all runs
    rank: np.ndarray


def rank(success: ArrayLike, profit: ArrayLike, violation: ArrayLike) -> np.ndarray:
    """Ranks int64[..., strategies] along the last axis, from 1. Ties share the lowest rank.

    The higher success rate wins. At equal rates the higher profit wins, or, where no run is feasible,
    the lower violation.
    """
    success = np.asarray(success)
    merit = np.where(success > 0, profit, np.negative(violation))
    own_success, rival_success = success[..., :, None], success[..., None, :]
    ahead = (rival_success > own_success) | (
        (rival_success == own_success) & (merit[..., None, :] > merit[..., :, None])
    )
    return 1 + ahead.sum(axis=-1)


def standing(profit: np.ndarray, violation: np.ndarray) -> Standing:
    """Summarise and rank the results of runs, given as int64[..., strategies, runs]."""
    runs = profit.shape[-1]
    feasible = violation == 0
    successes = feasible.sum(axis=-1)
    # Profits are compared at equal numbers of successes only, so totals rank as means do. As Python
    # integers they neither overflow nor round, and a tie is a true tie.
    total_profit = np.where(feasible, profit, 0).sum(axis=-1, dtype=object)
    total_violation = violation.sum(axis=-1, dtype=object)
    mean_profit = (total_profit / np.maximum(successes, 1)).astype(np.float64)
    return Standing(
        success=successes / runs,
        profit=np.where(successes > 0, mean_profit, np.nan),
        violation=(total_violation / runs).astype(np.float64),
        rank=rank(successes, total_profit, total_violation),
    )
