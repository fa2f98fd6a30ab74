"""The linear relaxation of a knapsack with several constraints, in which parts of items may be packed."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Relaxation(NamedTuple):
    """Its solution, by SciPy's HiGHS."""

    bound: float
    """Its profit, rounded up, so that no real solution exceeds it."""
    prices: np.ndarray
    """[constraints]: the profit that one more unit of each capacity would bring (the dual values)."""


def relax(profits: np.ndarray, weights: np.ndarray, capacities: np.ndarray) -> Relaxation:
    """Solve the relaxation of profits[items], weights[constraints, items] and capacities[constraints]."""
    from scipy.optimize import linprog

    # HiGHS's tolerances are absolute, so the largest number of each row is made 1.
    unit, units = max(profits.max(), 1), np.maximum(weights.max(axis=1), 1)
    solved = linprog(-profits / unit, weights / units[:, None], capacities / units, bounds=(0, 1))
    marginals = solved.ineqlin.marginals if solved.success else np.zeros(len(capacities))
    prices = np.maximum(-marginals, 0) * unit / units
    return Relaxation(_bound_at(prices, profits, weights, capacities), prices)


def _bound_at(prices: np.ndarray, profits: np.ndarray, weights: np.ndarray, capacities: np.ndarray) -> float:
    """The price of all capacity, plus what each item's profit exceeds its price by.

    That is a bound at any prices, so HiGHS's tolerances cannot make it wrong. It is added up exactly.
    """
    priced = np.flatnonzero(prices)
    fractions = [Fraction(price) for price in prices[priced].tolist()]
    scale = math.lcm(*(price.denominator for price in fractions))
    whole = np.array([int(price * scale) for price in fractions], object)
    surpluses = profits.astype(object) * scale - whole @ weights[priced]
    bound = Fraction(int(whole @ capacities[priced] + surpluses[surpluses > 0].sum()), scale)
    return float(bound) if float(bound) >= bound else math.nextafter(float(bound), math.inf)
