"""Features by which the searches are judged. No default search sees them, and none was tuned on them.

The knapsack's eight follow the instance space analysis of Smith-Miles, Christiansen and Muñoz (2021), in our
own definitions.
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


def _skew(values: np.ndarray) -> np.ndarray:
    offsets = values - values.mean()
    return np.arctan((offsets**3).mean() / max(offsets.std(), 1e-9) ** 3)


PACKING_RANGES = {
    "skew": (-np.pi / 2, np.pi / 2),  # arctan of the sizes' skewness
    "distinct": (0, 0.7),  # different sizes, over the items
    "second neighbours": (-1, 1),  # the autocorrelation at a lag of two
    "turns": (0, 1),  # the share of items that are above both neighbours or below both
    "complements": (0, 1),  # the share of items that another one fills a bin with exactly
    "late spread": (0, 1),  # the second half's share of both halves' standard deviations
}


def of_packing(sizes: np.ndarray, capacity: int) -> list[float]:
    """The features of `PACKING_RANGES`, for one instance."""
    offsets, steps, (early, late) = (
        sizes - sizes.mean(),
        np.diff(sizes),
        map(np.std, np.array_split(sizes, 2)),
    )
    return [
        _skew(sizes),
        len(set(sizes.tolist())) / len(sizes),
        offsets[2:] @ offsets[:-2] / max(offsets @ offsets, 1e-9),
        np.mean(steps[1:] * steps[:-1] < 0),
        np.isin(capacity - sizes, sizes).mean(),
        late / max(early + late, 1e-9),
    ]


TOUR_RANGES = {
    "skew": (-np.pi / 2, np.pi / 2),  # arctan of the distances' skewness
    "flatness": (0, 1),  # the spread across the main axis, over that along it
    "mutual": (0, 1),  # the share of cities that are their nearest neighbour's nearest
    "angle": (-1, 1),  # the mean cosine between a city's two nearest neighbours
    "ring": (0, 1.5),  # the variation of the distances to the centroid
    "distinct": (0, 0.7),  # different distances, over the pairs
}


def of_tour(x: np.ndarray, y: np.ndarray) -> list[float]:
    """The features of `TOUR_RANGES`, for one instance."""
    cities = x + 1j * y
    distances, radii = abs(cities - cities[:, None]), abs(cities - cities.mean())
    nearest = np.argsort(distances + np.diag(np.full(len(x), np.inf)), kind="stable")[:, :2]
    pairs, axes = distances[np.triu_indices(len(x), 1)], abs(np.linalg.eigvalsh(np.cov(x, y)))
    return [
        _skew(pairs),
        np.sqrt(axes[0] / max(axes[1], 1e-9)),
        np.mean(nearest[nearest[:, 0], 0] == np.arange(len(x))),
        np.cos(np.diff(np.angle(cities[nearest] - cities[:, None]))).mean(),
        radii.std() / max(radii.mean(), 1e-9),
        len(np.unique(pairs.round())) / len(pairs),
    ]
