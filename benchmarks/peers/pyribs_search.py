"""Time one search as a NumPy loop round pyribs' archive. Reads a job from standard input, and prints JSON."""

import json
import sys
import time
from importlib.metadata import version

import numpy as np
from network import network_of
from ribs.archives import ProximityArchive

SIZE, ITEMS = 10, 50


def evaluate(genes: np.ndarray, target: int) -> tuple[np.ndarray, np.ndarray]:
    """The features and the gaps of a generation, with all its greedy packings side by side."""
    profits, weights = genes[:, :ITEMS], genes[:, ITEMS:]
    capacity = weights.sum(axis=1) * 4 // 5
    order = np.argsort([np.zeros_like(profits), -profits, weights, -profits / weights], axis=2, kind="stable")
    ordered_profits, ordered_weights = (
        np.take_along_axis(each[None], order, 2) for each in (profits, weights)
    )
    room, total = np.tile(capacity, (4, 1)), np.zeros((4, SIZE))
    for place in range(ITEMS):
        fits = ordered_weights[..., place] <= room
        room -= fits * ordered_weights[..., place]
        total += fits * ordered_profits[..., place]
    extremes = [profits.max(axis=1), weights.max(axis=1), profits.min(axis=1), weights.min(axis=1)]
    features = [
        capacity,
        *extremes,
        (profits / weights).mean(axis=1) / 2,
        genes.mean(axis=1),
        genes.std(axis=1),
    ]
    return np.column_stack(features), total[target] - np.delete(total, target, axis=0).max(axis=0)


def search(target: int, descriptor: dict, seed: int, generations: int) -> None:
    """The paper's search, except that novelty leaves out the other children."""
    random, network = np.random.default_rng(seed), network_of(descriptor)
    shape = {"solution_dim": 2 * ITEMS, "measure_dim": 2, "novelty_threshold": 1e-4}
    archive, solutions = ProximityArchive(k_neighbors=3, **shape), ProximityArchive(k_neighbors=1, **shape)
    children = random.integers(1, 1001, (SIZE, 2 * ITEMS))
    members, fitness = children.copy(), np.full(SIZE, -np.inf)
    for _ in range(generations + 1):
        features, gaps = evaluate(children, target)
        points = network(features)
        scores = 0.85 * gaps + 0.15 * archive.add(children, gaps, points)["novelty"]
        if (wins := gaps >= 1).any():
            solutions.add(children[wins], gaps[wins], points[wins])
        better = scores >= fitness
        members[better], fitness[better] = children[better], scores[better]

        rivals = random.integers(SIZE, size=(2, 2, SIZE))
        first, second = members[np.where(fitness[rivals[0]] >= fitness[rivals[1]], *rivals)]
        crossed = (random.random((SIZE, 1)) < 0.8) & (random.random(first.shape) < 0.5)
        children = np.where(crossed, second, first)
        children[np.arange(SIZE), random.integers(2 * ITEMS, size=SIZE)] = random.integers(1, 1001, SIZE)


job = json.load(sys.stdin)
search(**job, generations=5)
began = time.perf_counter()
search(**job, generations=1000)
print(json.dumps({"seconds": time.perf_counter() - began, "version": version("ribs")}))
