"""Eight knapsack features by which the searches are judged. No default search sees them, and none was tuned
on them. They follow the instance space analysis of Smith-Miles, Christiansen and Muñoz (2021), in our own
definitions.
"""

import numpy as np

RANGES = {
    "dominance": (0, 1),  # the share of pairs in which one item is no worse in both profit and weight
    "greedy gap": (-5, 0),  # log10 of the share by which MPW's profit falls short of the linear bound
    "break place": (0, 1),  # the share of the items that come before the first one that MPW cannot pack
    "unused capacity": (0, 1),  # what MPW leaves, over the greatest weight
    "first profit": (0, 1),  # the most efficient item's profit, over the greatest
    "first weight": (0, 1),
    "cardinality": (0, 1),  # the greatest share of the items that fits
    "curvature": (-np.pi / 2, np.pi / 2),  # arctan of the square's factor in a fit of profit on weight
}


def held_out(profits: np.ndarray, weights: np.ndarray, capacities: np.ndarray) -> np.ndarray:
    """Shape (instances, 8), from profits and weights of shape (instances, items), which must not all fit."""
    count, items = profits.shape
    order, rows = np.argsort(-profits / weights, axis=1, kind="stable"), np.arange(count)
    profits, weights = (np.take_along_axis(each, order, axis=1) for each in (profits, weights))

    dominated = np.zeros(count)
    room, packed = capacities.copy(), np.zeros(count)
    for profit, weight in zip(profits.T[:, :, None], weights.T[:, :, None], strict=True):
        is_same = (profits == profit) & (weights == weight)
        dominated += ((profits <= profit) & (weights >= weight) & ~is_same).sum(axis=1)
        fits = weight[:, 0] <= room
        room, packed = room - fits * weight[:, 0], packed + fits * profit[:, 0]

    before = weights.cumsum(axis=1) <= capacities[:, None]
    place, rest = before.sum(axis=1), capacities - (weights * before).sum(axis=1)
    bound = (profits * before).sum(axis=1) + rest * profits[rows, place] / weights[rows, place]

    x, y = weights / weights.max(axis=1, keepdims=True), profits / profits.max(axis=1, keepdims=True)
    square = (np.linalg.pinv(np.stack([x * x, x, np.ones_like(x)], axis=2)) @ y[:, :, None])[:, 0, 0]
    return np.column_stack(
        [
            dominated / (items * (items - 1) / 2),
            np.log10(np.maximum(1 - packed / bound, 1e-5)),
            place / items,
            room / weights.max(axis=1),
            y[:, 0],
            x[:, 0],
            (np.sort(weights).cumsum(axis=1) <= capacities[:, None]).mean(axis=1),
            np.arctan(square),
        ]
    )
