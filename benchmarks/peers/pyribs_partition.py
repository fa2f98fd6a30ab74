"""Time a search of `Partition` round pyribs' archives. Reads a job from standard input, and prints JSON."""

import json
import sys
import time
from importlib.metadata import version

import numpy as np
from partition import Stopwatch
from ribs.archives import ProximityArchive

SIZE = 10


def search(target: int, ranges: list, seed: int, generations: int) -> dict[str, float]:
    """The paper's search. Only the time in `add` counts: that of the archive, and of the solution set."""
    watch, rng, in_archive, in_solutions = Stopwatch(), np.random.default_rng(seed), 0.0, 0.0
    problem, (low, high) = watch.problem, np.array(ranges).T
    archive = ProximityArchive(solution_dim=20, measure_dim=2, k_neighbors=3, novelty_threshold=1e-4)
    solutions = ProximityArchive(solution_dim=20, measure_dim=2, k_neighbors=1, novelty_threshold=1e-4)
    children = np.array([problem.random(rng)["numbers"] for _ in range(SIZE)])
    members, fitness = children.copy(), np.full(SIZE, -np.inf)
    for _ in range(generations + 1):
        features = np.array([list(problem.features({"numbers": child}).values()) for child in children])
        scores = np.array([[solver(child) for solver in watch.solvers.values()] for child in children])
        gaps, points = scores[:, 1 - target] - scores[:, target], 2 * (features - low) / (high - low) - 1
        began = time.perf_counter()
        novelty = archive.add(children, gaps, points)["novelty"]
        in_archive += time.perf_counter() - began
        if (wins := gaps >= 1).any():
            began = time.perf_counter()
            solutions.add(children[wins], gaps[wins], points[wins])
            in_solutions += time.perf_counter() - began
        merit = 0.85 * np.minimum(gaps, 1) + 0.15 * novelty
        better = merit >= fitness
        members[better], fitness[better] = children[better], merit[better]
        first, second = rng.integers(SIZE, size=(2, SIZE))
        parents = members[np.where(fitness[first] >= fitness[second], first, second)]
        children = np.array([problem.mutate({"numbers": parent}, rng)["numbers"] for parent in parents])
    return {"archive": in_archive, "archive and solution set": in_archive + in_solutions}


job = json.load(sys.stdin)
search(**job, generations=5)
print(json.dumps(search(**job, generations=1000) | {"version": version("ribs")}))
