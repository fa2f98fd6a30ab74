"""Choosing a few instances that lie far apart. Most neighbours in a search differ by a single item."""

import itertools

import numpy as np
from scipy.spatial import KDTree

BLOCK = 128
TAKEN = -1.0


def spread(features: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """`count` row numbers of float64[rows, features], by farthest-point sampling, in the order chosen.

    The groups, int[rows], take turns until they run out. Each takes its row that is farthest from all
    the rows taken so far, with every feature scaled to 0..1. The first row is the farthest from the mean.
    """
    extent = np.ptp(features, axis=0)
    scaled = (features - features.min(axis=0)) / np.where(extent > 0, extent, 1)

    # Neighbours share a block, so a new row changes few blocks, which their bounding boxes reveal.
    blocks = [_blocks(np.flatnonzero(groups == group), scaled) for group in np.unique(groups)]
    turns = list(itertools.pairwise(np.cumsum([0, *map(len, blocks)])))
    rows = np.concatenate(blocks)
    points = scaled[rows]
    lowest, highest = points.min(axis=1), points.max(axis=1)

    # Squared distances to the nearest row taken. They start above any that the unit cube holds.
    nearest = scaled.shape[1] + _squared_length(points - scaled.mean(axis=0))
    nearest[:, 1:][rows[:, 1:] == rows[:, :-1]] = TAKEN
    farthest = nearest.max(axis=1)

    chosen: list[int] = []
    while len(chosen) < count:
        first, last = turns.pop(0)
        block = first + farthest[first:last].argmax()
        if farthest[block] == TAKEN:
            continue
        turns.append((first, last))
        place = nearest[block].argmax()
        chosen.append(rows[block, place])
        nearest[block, place] = TAKEN
        point = points[block, place]
        near = np.flatnonzero(_squared_length(point.clip(lowest, highest) - point) <= farthest)
        nearest[near] = np.minimum(nearest[near], _squared_length(points[near] - point))
        farthest[near] = nearest[near].max(axis=1)
    return np.array(chosen)


def _blocks(rows: np.ndarray, scaled: np.ndarray) -> np.ndarray:
    """`rows` as int[blocks, BLOCK], neighbours together, the last row repeated to fill the last block."""
    ordered = rows[KDTree(scaled[rows], leafsize=BLOCK // 4).indices]
    return np.pad(ordered, (0, -len(rows) % BLOCK), mode="edge").reshape(-1, BLOCK)


def _squared_length(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", vectors, vectors)
