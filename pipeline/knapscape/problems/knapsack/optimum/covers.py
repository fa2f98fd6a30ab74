"""Rows that every solution obeys, and that a fractional choice of items breaks: lifted cover inequalities.

A *cover* is a set of items that together exceed a capacity, so one of them must stay out. Rounding decides
only which covers are tried. Each row is worked out from the weights in exact integers.
"""

import numpy as np

from knapscape.arrays import Integers
from knapscape.problems.proofs.branch_and_cut import Cut

_MARGIN = 0.02  # a row that is broken by less would hardly raise the bound


def broken_rows(weights: Integers, capacities: Integers, values: np.ndarray) -> list[Cut]:
    """Rows over the items that their `values` break."""
    lifted = (_lifted_cover(row, capacity, values) for row, capacity in zip(weights, capacities, strict=True))
    return [(row, most) for row, most in lifted if row @ values > most + _MARGIN]


def _lifted_cover(weights: Integers, capacity: int, values: np.ndarray) -> Cut:
    """A row and its highest sum, for one constraint. Each item in turn gets the best factor that is valid."""
    row = np.zeros_like(weights)
    order = np.lexsort((-weights, -values.round(6)))
    order = order[weights[order] > 0]
    fitting = int(np.searchsorted(weights[order].cumsum(), capacity, "right"))
    if fitting == len(order) or values[order[fitting]] < _MARGIN:
        return row, 0
    # At first the cover's wholly packed items are taken as given, and the row counts the cover's others.
    given = order[: np.count_nonzero(values[order[:fitting]] > 1 - 1e-6)]
    counted, outside = order[len(given) : fitting + 1], order[fitting + 1 :]
    room, most = capacity - int(weights[given].sum()), len(counted) - 1
    row[counted] = 1
    lightest = np.append(0, np.sort(weights[counted]).cumsum())  # the least weight that reaches each sum

    def highest_sum(within: int) -> int:
        return int(np.searchsorted(lightest, within, "right")) - 1

    early = [item for item in outside if values[item] > 1e-6 and weights[item] <= room]
    for item in (*early, *given, *(item for item in outside if item not in early)):
        if item in given:
            room += weights[item]
            row[item], most = highest_sum(room) - most, highest_sum(room)
        else:
            row[item] = most - highest_sum(room - weights[item])
        if row[item] > 0:
            with_item = np.append(np.full(row[item], weights[item]), lightest + weights[item])
            lightest = np.minimum(np.append(lightest, with_item[len(lightest) :]), with_item)
    return row, most
