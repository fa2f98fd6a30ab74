"""A pass, one search per solver, as a task. This is all that a worker imports for evolve and generate."""

import functools
import hashlib
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from knapscape.analysis.coverage import Marks
from knapscape.analysis.families import founders_of
from knapscape.analysis.sampling import random_footprint
from knapscape.arrays import Floats
from knapscape.commands.common.setup import Setup
from knapscape.execution.results import Result, Task
from knapscape.execution.shared import SharedArgument
from knapscape.kernels.seeds import seed_for
from knapscape.problems.checked import CheckedProblem
from knapscape.search.descriptor import Descriptor, parameter_count
from knapscape.search.method import Found
from knapscape.search.projection import Projection
from knapscape.search.study import Searcher

_Found = TypeVar("_Found")


@dataclass(frozen=True, eq=False)
class Scoring(SharedArgument):
    """What all candidates of a run share: `network` gives their shape and scaling."""

    setup: Setup
    network: Descriptor
    objective: str
    threads: int

    @functools.cached_property
    def projection(self) -> Projection:
        """The network's, in which each candidate replaces the parameters."""
        return self.searchers[0].projection_of(self.network)

    @functools.cached_property
    def searchers(self) -> list[Searcher]:
        """One for each thread."""
        return [self.setup.searcher(self.network, keep_genomes=False) for _ in range(self.threads)]

    @functools.cached_property
    def strategies(self) -> dict[int, Any]:
        """On a coordinator, the CMA-ES of each of its repetitions."""
        return {}

    @property
    def weights(self) -> int:
        """How many the network has."""
        return parameter_count(self.network.sizes)

    def marks(self, found: Found) -> Marks:
        """The bins or cells that one search fills."""
        grid = self.setup.grid
        return (grid.pairs if self.objective == "pair_cells" else grid.filled)(found.values)

    def result(self, marks: Sequence[Marks], seconds: float) -> Result:
        """The `score` of a pass: its coverage, from each search's `marks`, and its kernels' CPU seconds."""
        if self.objective != "solver_bins":
            marks = (functools.reduce(np.logical_or, marks),)
        return {"score": np.array([sum(map(np.count_nonzero, marks)), seconds])}


def score_task(scoring: Scoring, cpus: int, name: str, weights: Floats, seed: int) -> Task:
    """The task that scores a network. With the weights in its key, no checkpoint can answer for another."""
    data = weights.tobytes()
    return Task(f"{name}/{hashlib.sha256(data).hexdigest()[:12]}", score_pass, (scoring, data, seed), cpus)


def candidate_tasks(
    scoring: Scoring, cpus: int, repetition: int, generation: int, candidates: Floats
) -> list[Task]:
    """A task for each candidate of one generation. They share their seed."""
    seed = seed_for(scoring.setup.config.seed, "learn", repetition, generation)
    name = f"learn/{repetition}/{generation}"
    return [score_task(scoring, cpus, f"{name}/{at}", weights, seed) for at, weights in enumerate(candidates)]


def score_pass(scoring: Scoring, weights: bytes, seed: int) -> Result:
    """`Scoring.result` for the network of `weights`."""
    searchers = scoring.searchers
    projection = scoring.projection._replace(parameters=np.frombuffer(weights).copy())

    def run(thread: int, target: int, own_seed: int) -> tuple[Marks, float]:
        began = time.thread_time()
        return scoring.marks(searchers[thread].run(projection, target, own_seed)), time.thread_time() - began

    marks, seconds = zip(*_for_targets(run, scoring.setup, seed, scoring.threads), strict=True)
    return scoring.result(marks, sum(seconds))


def run_pass(setup: Setup, descriptor: Descriptor, seed: int, threads: int, keep_instances: bool) -> Result:
    """`pass_result` for the searches under `descriptor`."""
    sets = solution_sets(setup, descriptor, seed, threads, keep_instances or setup.config.search.store)
    return pass_result(setup, seed, keep_instances, sets)


def pass_result(setup: Setup, seed: int, keep_instances: bool, sets: list[Found]) -> Result:
    """A pass's footprint, wins per target and `baselines`. If asked, also its instances and values."""
    sets = [_thinned(setup, _without_copies(setup, found)) for found in sets]
    result = setup.grid.footprint([found.values for found in sets])._asdict()
    result["wins"] = np.array([len(found.values) for found in sets])
    has_families = keep_instances or setup.config.search.store
    instances = _packed(setup.study.problem, sets) if has_families else {}
    result |= baselines(setup, seed, result["wins"].tolist(), instances)
    if keep_instances:
        return result | instances | {"values": np.concatenate([found.values for found in sets])}
    return {name: array for name, array in result.items() if name != "family"}


def _without_copies(setup: Setup, found: Found) -> Found:
    if setup.origin is None:
        return found
    return _chosen(found, np.flatnonzero(~setup.are_copies(found.genomes)))


def _thinned(setup: Setup, found: Found) -> Found:
    """At most `search.keep` wins: those that are the first in a cell, and then others, evenly spaced."""
    most = setup.config.search.keep
    if most is None or len(found.values) <= most:
        return found
    is_first = setup.grid.pioneers(found.values)
    rows = _evenly(np.flatnonzero(is_first), most)
    return _chosen(found, np.union1d(rows, _evenly(np.flatnonzero(~is_first), most - len(rows))))


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


def _chosen(found: Found, rows: np.ndarray) -> Found:
    """`found` may be without its genomes."""
    genomes: Any = found.genomes
    if len(genomes):
        genomes = [genomes[row] for row in rows.tolist()] if isinstance(genomes, list) else genomes[rows]
    return Found(genomes, found.values[rows])


def _packed(problem: CheckedProblem, sets: list[Found]) -> Result:
    """The genomes of all `sets`. A user's may be large, so a list of them is emptied once it is packed."""
    if all(isinstance(found.genomes, list) for found in sets):
        genomes = [genome for found in sets for genome in found.genomes]
        for found in sets:
            found.genomes.clear()
        return problem.space.pack(genomes)
    parts = [problem.space.pack(found.genomes) for found in sets]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def baselines(setup: Setup, seed: int, wins: list[int], instances: Result) -> Result:
    """Count the families among a pass's wins, and measure the coverage of as many random instances.

    `instances` are packed, or empty if none were kept.

    Returns:
        `random_MEASURE`, the footprint of as many random instances as `wins`. With `instances` also the
        number of each target's `families`, and each instance's `family`, numbered through the pass.
    """
    study = setup.study
    footprint = random_footprint(study.problem, study.features, setup.grid, wins, seed_for(seed, "sampling"))
    result = {f"random_{name}": marks for name, marks in footprint._asdict().items()}
    if instances:
        columns, searches = study.problem.space.columns(instances).values(), np.repeat(range(len(wins)), wins)
        founders = founders_of(columns, searches, setup.origin.view if setup.origin else "order")
        result["family"] = np.unique(founders, return_inverse=True)[1]
        result["families"] = np.bincount(searches[np.unique(founders)], minlength=len(wins))
    return result


def sample_pass(setup: Setup, descriptor: Descriptor, seed: int, threads: int, per_solver: int) -> Result:
    """`sample_of` the searches under `descriptor`."""
    return sample_of(per_solver, solution_sets(setup, descriptor, seed, threads, False))


def sample_of(per_solver: int, sets: list[Found]) -> Result:
    """The values of at most `per_solver` instances of each target, evenly spaced in order of discovery."""
    return {"values": np.concatenate([_evenly(found.values, per_solver) for found in sets])}


def solution_sets(
    setup: Setup, descriptor: Descriptor, seed: int, threads: int, keep_genomes: bool
) -> list[Found]:
    """What each search of one pass finds."""
    setup.study.domain  # noqa: B018  (built once, before the threads ask for it)

    def run(thread: int, target: int, own_seed: int) -> Found:
        return setup.search(descriptor, target, own_seed, keep_genomes, thread)

    return _for_targets(run, setup, seed, threads)


def _for_targets(
    run: Callable[[int, int, int], _Found], setup: Setup, seed: int, threads: int
) -> list[_Found]:
    """`run(thread, target, its seed)` for each target. Each thread takes the next one as it comes free."""
    waiting = enumerate(target_seeds(seed, len(setup.portfolio)))

    def work(thread: int) -> dict[int, _Found]:
        return {target: run(thread, target, own_seed) for target, own_seed in waiting}

    helpers = [_pool(threads - 1).submit(work, thread) for thread in range(1, threads)]
    try:
        outcomes = work(0)
    finally:
        for helper in helpers:
            helper.exception()  # waits even after an error, because the next task reuses the helper's memory
    for helper in helpers:
        outcomes |= helper.result()
    return [outcomes[target] for target in range(len(outcomes))]


@functools.lru_cache
def target_seeds(seed: int, targets: int) -> list[int]:
    """The seed of each search of a pass. Cached, because the candidates of a generation share theirs."""
    return [seed_for(seed, target) for target in range(targets)]


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="search")


os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
