"""A pass, one search per solver, as a task. This is all that a worker imports for evolve and generate."""

import functools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pipeline.config.schema import Config
from pipeline.kernels.seeds import seed_for
from pipeline.problems.protocol import Floats
from pipeline.runtime.resident import Resident
from pipeline.runtime.results import Result
from pipeline.search.coverage import Grid, Marks
from pipeline.search.descriptor import Descriptor
from pipeline.search.families import founders_of
from pipeline.search.method import Found
from pipeline.search.projection import Projection
from pipeline.search.sampling import random_footprint
from pipeline.search.study import Searcher, Study

_Outcome = TypeVar("_Outcome")


@dataclass(frozen=True, eq=False)
class Setup(Resident):
    """What all passes of a run share."""

    config: Config
    grid: Grid
    run_token: str
    """Tells runs in one worker apart, since a user may edit and reload a solver between them."""

    @classmethod
    def around(cls, study: Study, config: Config, grid: Grid, run_token: str) -> "Setup":
        """A setup whose `study` this process has already built."""
        setup = cls(config, grid, run_token)
        vars(setup)["study"] = study
        return setup

    @functools.cached_property
    def study(self) -> Study:
        """The problem, features and solvers, which each process builds once."""
        return Study.of(self.config)

    @property
    def portfolio(self) -> list[str]:
        """The solvers' names."""
        return self.config.portfolio or []

    @property
    def threads(self) -> int:
        """How many threads a pass can keep busy. Only the fused loop runs without Python's lock."""
        return 1 if self.study.domain is None else len(self.portfolio)

    def searcher(self, descriptor: Descriptor, keep_genomes: bool) -> Searcher:
        """What runs searches under `descriptor`, or under any other of its sizes."""
        return self.study.searcher(self.grid.ranges, descriptor.sizes, self.config.search, keep_genomes)

    def search(self, descriptor: Descriptor, target: int, seed: int, keep_genomes: bool = True) -> Found:
        """One search for instances that solver number `target` wins, and that differ under `descriptor`."""
        searcher = self.searcher(descriptor, keep_genomes)
        return searcher.run(searcher.projection_of(descriptor), target, seed)


@dataclass(frozen=True, eq=False)
class Scoring(Resident):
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


def score_pass(scoring: Scoring, weights: bytes, seed: int) -> Result:
    """One measure of a pass's coverage under the network of `weights`, and its kernels' CPU seconds."""
    grid, searchers = scoring.setup.grid, scoring.searchers
    projection = scoring.projection._replace(parameters=np.frombuffer(weights).copy())
    mark = grid.pairs if scoring.objective == "pair_cells" else grid.filled

    def run(thread: int, target: int, own_seed: int) -> tuple[Marks, float]:
        began = time.thread_time()
        return mark(searchers[thread].run(projection, target, own_seed).values), time.thread_time() - began

    marks, seconds = zip(*_for_targets(run, scoring.setup, seed, scoring.threads), strict=True)
    if scoring.objective != "solver_bins":
        marks = (functools.reduce(np.logical_or, marks),)
    return {"score": np.array([sum(map(np.count_nonzero, marks)), sum(seconds)])}


def run_pass(setup: Setup, descriptor: Descriptor, seed: int, threads: int, keep_instances: bool) -> Result:
    """A pass's footprint, its wins per target, and its `account`. If asked, also its instances and values."""
    problem, has_families = setup.study.problem, keep_instances or setup.config.search.store
    sets = _solution_sets(setup, descriptor, seed, threads, has_families)
    result = setup.grid.footprint([found.values for found in sets])._asdict()
    result["wins"] = np.array([len(found.values) for found in sets])
    packed = [problem.pack(found.genomes) for found in sets if has_families]
    instances = {name: np.concatenate([part[name] for part in packed]) for name in (packed or [{}])[0]}
    result |= account(setup, seed, result["wins"].tolist(), instances)
    if keep_instances:
        return result | instances | {"values": np.concatenate([found.values for found in sets])}
    return {name: array for name, array in result.items() if name != "family"}


def account(setup: Setup, seed: int, wins: list[int], instances: Result) -> Result:
    """What puts the figures of a pass in proportion. `instances` are packed, or empty if none were kept.

    Returns:
        `random_MEASURE`, the footprint of as many random instances as `wins`. With `instances` also the
        number of each target's `families`, and each instance's `family`, numbered through the pass.
    """
    study = setup.study
    footprint = random_footprint(study.problem, study.features, setup.grid, wins, seed_for(seed, "sampling"))
    result = {f"random_{name}": marks for name, marks in footprint._asdict().items()}
    if instances:
        columns, searches = study.problem.columns(instances).values(), np.repeat(range(len(wins)), wins)
        founders = founders_of(columns, searches)
        result["family"] = np.unique(founders, return_inverse=True)[1]
        result["families"] = np.bincount(searches[np.unique(founders)], minlength=len(wins))
    return result


def sample_pass(setup: Setup, descriptor: Descriptor, seed: int, threads: int, per_solver: int) -> Result:
    """The values of at most `per_solver` instances of each target, evenly spaced in order of discovery."""

    def sample(found: Found) -> Floats:
        count = len(found.values)
        return found.values[np.linspace(0, count - 1, min(count, per_solver)).astype(int)]

    sets = _solution_sets(setup, descriptor, seed, threads, False)
    return {"values": np.concatenate([sample(found) for found in sets])}


def _solution_sets(
    setup: Setup, descriptor: Descriptor, seed: int, threads: int, keep_genomes: bool
) -> list[Found]:
    setup.study  # noqa: B018  (built once, before the threads ask for it)

    def run(_: int, target: int, own_seed: int) -> Found:
        return setup.search(descriptor, target, own_seed, keep_genomes)

    return _for_targets(run, setup, seed, threads)


def _for_targets(
    run: Callable[[int, int, int], _Outcome], setup: Setup, seed: int, threads: int
) -> list[_Outcome]:
    """`run(thread, target, its seed)` for each target. Each thread takes the next one as it comes free."""
    waiting = enumerate(_target_seeds(seed, len(setup.portfolio)))

    def work(thread: int) -> dict[int, _Outcome]:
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
def _target_seeds(seed: int, targets: int) -> list[int]:
    """Cached, because the candidates of a generation share their seed."""
    return [seed_for(seed, target) for target in range(targets)]


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="search")
