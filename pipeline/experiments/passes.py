"""A pass, one search per solver, as a task. This is all that a worker imports for evolve and generate."""

import functools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pipeline.constraints.parameters import TECHNIQUES, EAParameters
from pipeline.kernels.seeds import seed_for
from pipeline.problems.domain import Domain, Floats
from pipeline.problems.knapsack.domain import knapsack_domain
from pipeline.problems.knapsack.parameters import HEURISTICS, Parameters
from pipeline.problems.knapsack.plugins import Plugin, load_plugin
from pipeline.runtime.resident import Resident
from pipeline.runtime.results import Result
from pipeline.search.coverage import Grid, Marks
from pipeline.search.descriptor import Descriptor
from pipeline.search.fused.search import Found, Searcher, search
from pipeline.search.parameters import SearchParameters
from pipeline.search.projection import Projection, new_projection

_Outcome = TypeVar("_Outcome")

_DOMAINS: dict[str, Domain] = {}


@dataclass(frozen=True)
class Setup:
    """What all passes of a run share. It names the solvers, because compiled ones do not travel."""

    knapsack: Parameters
    portfolio: list[str]
    plugin_dir: str | None
    ea: EAParameters
    search: SearchParameters
    grid: Grid
    run_token: str
    """Tells runs in one process apart, since a user may edit and reload a solver between them."""

    def domain(self) -> Domain:
        """The domain, which each process builds once."""
        if self.run_token not in _DOMAINS:
            solvers = [self._solver(name) for name in self.portfolio]
            _DOMAINS[self.run_token] = knapsack_domain(self.knapsack, self.grid.ranges, solvers)
        return _DOMAINS[self.run_token]

    def _solver(self, name: str) -> str | Plugin:
        if name in TECHNIQUES:
            from pipeline.constraints.solvers import technique_solver

            return Plugin(name, technique_solver(name, self.ea), stochastic=True)
        return name if name in HEURISTICS else load_plugin(name, self.plugin_dir or ".")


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
        return new_projection(self.network, self.setup.domain(), self.setup.search.clip_features)

    @functools.cached_property
    def searchers(self) -> list[Searcher]:
        """One for each thread."""
        domain, parameters = self.setup.domain(), self.setup.search
        return [Searcher(domain, self.network.sizes, parameters, False) for _ in range(self.threads)]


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
    """A pass's footprint, and its wins per target. If asked, also its genomes and values, by target."""
    sets = _solution_sets(setup, descriptor, seed, threads, keep_instances)
    result = setup.grid.footprint([found.values for found in sets])._asdict()
    result["wins"] = np.array([len(found.values) for found in sets])
    if keep_instances:
        narrowest = np.min_scalar_type(setup.domain().bounds.max())
        result["genomes"] = np.concatenate(
            [found.genomes for found in sets], dtype=narrowest, casting="unsafe"
        )
        result["values"] = np.concatenate([found.values for found in sets])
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
    domain = setup.domain()

    def run(_: int, target: int, own_seed: int) -> Found:
        return search(domain, descriptor, target, setup.search, own_seed, keep_genomes)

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
