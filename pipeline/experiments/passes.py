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
from pipeline.knapsack.domain import knapsack_domain
from pipeline.knapsack.parameters import HEURISTICS, KnapsackParameters
from pipeline.knapsack.plugins import Plugin, load_plugin
from pipeline.novelty.coverage import Grid
from pipeline.novelty.descriptor import Descriptor
from pipeline.novelty.domain import Domain, Floats
from pipeline.novelty.parameters import SearchParameters
from pipeline.novelty.search import Found, search

Result = dict[str, np.ndarray]
_Outcome = TypeVar("_Outcome")

_DOMAINS: dict[str, Domain] = {}


@dataclass(frozen=True)
class Setup:
    """What all passes of a run share. It names the solvers, because compiled ones do not travel."""

    knapsack: KnapsackParameters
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


def score_pass(setup: Setup, descriptor: Descriptor, seed: int, threads: int, objective: str) -> Result:
    """One measure of a pass's coverage, and the CPU seconds that its searches took."""
    mark = setup.grid.pairs if objective == "pair_cells" else setup.grid.filled
    marks, seconds = _run_searches(setup, descriptor, seed, threads, False, lambda found: mark(found.values))
    fitness = np.sum(marks) if objective == "solver_bins" else np.any(marks, axis=0).sum()
    return {"score": np.array([fitness, seconds])}


def run_pass(setup: Setup, descriptor: Descriptor, seed: int, threads: int, keep_instances: bool) -> Result:
    """A pass's footprint, and its wins per target. If asked, also its genomes and values, by target."""
    sets, _ = _run_searches(setup, descriptor, seed, threads, keep_instances, lambda found: found)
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

    return {"values": np.concatenate(_run_searches(setup, descriptor, seed, threads, False, sample)[0])}


def _run_searches(
    setup: Setup,
    descriptor: Descriptor,
    seed: int,
    threads: int,
    keep_genomes: bool,
    digest: Callable[[Found], _Outcome],
) -> tuple[list[_Outcome], float]:
    domain = setup.domain()

    def run(target: int) -> tuple[_Outcome, float]:
        own_seed = seed_for(seed, target)
        began = time.thread_time()
        found = search(domain, descriptor, target, setup.search, own_seed, keep_genomes)
        seconds = time.thread_time() - began
        return digest(found), seconds

    targets = range(len(domain.solvers))
    outcomes = list(map(run, targets) if threads == 1 else _pool(threads).map(run, targets))
    return [outcome for outcome, _ in outcomes], sum(seconds for _, seconds in outcomes)


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="search")
