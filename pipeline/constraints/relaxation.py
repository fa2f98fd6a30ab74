"""The linear relaxation of a knapsack with several constraints, in which parts of items may be packed."""

from typing import NamedTuple

import numpy as np


class Relaxation(NamedTuple):
    """Its solution, by SciPy's HiGHS."""

    bound: float
    """Its profit, which no real solution exceeds."""
    prices: np.ndarray
    """[constraints]: the profit that one more unit of each capacity would bring (the dual values)."""


def relax(profits: np.ndarray, weights: np.ndarray, capacities: np.ndarray) -> Relaxation:
    """Solve the relaxation of profits[items], weights[constraints, items] and capacities[constraints]."""
    from scipy.optimize import linprog

    # HiGHS's tolerances are absolute, so the largest number of each row is made 1.
    unit, units = max(profits.max(), 1), np.maximum(weights.max(axis=1), 1)
    solved = linprog(-profits / unit, weights / units[:, None], capacities / units, bounds=(0, 1))
    prices = np.maximum(-solved.ineqlin.marginals, 0) * unit / units
    # Worked out from the prices, the bound holds however they were rounded.
    return Relaxation(float(prices @ capacities + np.maximum(profits - prices @ weights, 0).sum()), prices)
