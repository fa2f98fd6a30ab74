"""One novelty search: allocates what the loop needs, runs it, and confirms stochastic wins."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from pipeline.errors import InputError, RunError
from pipeline.kernels.jit import Compiled
from pipeline.kernels.rng import new_stream
from pipeline.kernels.seeds import seed_for
from pipeline.problems.domain import Domain, Floats, Genomes
from pipeline.search.confirmation import confirm
from pipeline.search.descriptor import Descriptor
from pipeline.search.fused.loop import Population, Problem, Rules, Solutions, run_loop
from pipeline.search.neighbours import new_index
from pipeline.search.parameters import SearchParameters
from pipeline.search.projection import LANES, Projection, new_projection
from pipeline.search.spacing import new_spaced_set

_entry_point: Compiled = None


class Found(NamedTuple):
    """A solution set, in the order of discovery."""

    genomes: np.ndarray
    """Shape (instances, genes), or no rows if they were not asked for."""
    values: Floats
    """Shape (instances, features + solvers), as named by `Domain.columns`."""


def search(
    domain: Domain,
    descriptor: Descriptor,
    target: int,
    parameters: SearchParameters,
    seed: int,
    keep_genomes: bool = True,
) -> Found:
    """Find instances that solver number `target` wins, and that differ under `descriptor`."""
    projection = new_projection(descriptor, domain, parameters.clip_features)
    return Searcher(domain, descriptor.sizes, parameters, keep_genomes).run(projection, target, seed)


class Searcher:
    """The memory for one search at a time, under any descriptor of these `Descriptor.sizes`.

    Between two searches Python runs on cold caches, where setting all this up costs a tenth of a search.
    """

    def __init__(
        self, domain: Domain, sizes: Sequence[int], parameters: SearchParameters, keep_genomes: bool
    ) -> None:
        self._domain, self._parameters, self._keep_genomes = domain, parameters, keep_genomes
        size, dimensions = parameters.population, sizes[-1]
        width = -(-size // LANES) * LANES
        evaluations = size * (parameters.generations + 1)

        def population(descriptors: Floats) -> Population:
            nearest = np.zeros((parameters.k, width))
            return Population(domain.new_genomes(size), np.zeros(width), np.empty(size), descriptors, nearest)

        self._rules = [_rules(parameters, len(domain.features), at) for at in range(len(domain.solvers))]
        self._problem = Problem(
            domain.bounds,
            domain.settings,
            workspace=domain.new_workspace(),
            seeds=np.zeros((size, parameters.solver_runs if domain.stochastic else 0), np.int64),
            values=np.zeros((len(domain.columns), width)),
        )
        # Short genes halve the memory of a long search, but confirmation must hand the domain whole ones.
        rows = evaluations if keep_genomes or domain.stochastic else 0
        short = not domain.stochastic and abs(domain.bounds).max() < 2**15
        self._genomes = domain.new_genomes(rows, np.int16 if short else np.int32)
        self._values = np.empty((evaluations, len(domain.columns)))
        self._stream, self._solver_stream = new_stream(0), new_stream(0)
        units = np.zeros((sum(sizes), width))
        self._memory = (
            units,
            population(np.zeros((dimensions, width))),
            population(units[-dimensions:]),
            new_index(evaluations, dimensions),
            Solutions(
                new_spaced_set(evaluations, dimensions, parameters.solution_threshold),
                domain.new_genomes(0) if short else self._genomes,
                self._genomes if short else domain.new_genomes(0, np.int16),
                self._values,
            ),
            self._stream,
            self._solver_stream,
        )

    def run(self, projection: Projection, target: int, seed: int) -> Found:
        """As `search`. The next run overwrites the result."""
        domain = self._domain
        self._stream[0] = seed
        if domain.stochastic:
            self._solver_stream[0] = seed_for(seed, "solvers")
        arguments = (domain.addresses, self._problem, self._rules[target], projection, *self._memory)
        count = _call_naming_solver(domain, self._problem.values, _compiled_loop(arguments), *arguments)
        genomes, values = self._genomes[:count], self._values[:count]
        if domain.stochastic and count:
            fresh = seed_for(seed, "confirm")
            confirmed, values = _confirm(domain, genomes, values, target, self._parameters, fresh)
            genomes, values = genomes[confirmed], values[confirmed]
        return Found(genomes[: len(values) if self._keep_genomes else 0, : len(domain.bounds)], values)


def gaps_of(scores: Floats, target: int) -> Floats:
    """The target's lead over the best of the others, for `scores` of shape (instances, solvers)."""
    return scores[:, target] - np.delete(scores, target, axis=1).max(axis=1)


def _rules(parameters: SearchParameters, features: int, target: int) -> Rules:
    return Rules(
        generations=parameters.generations,
        first_score=features,
        target=features + target,
        min_gap=float(parameters.min_gap),
        gap_cap=float(parameters.min_gap) if parameters.cap_gap else np.inf,
        phi=float(parameters.phi),
        crossover_rate=float(parameters.crossover_rate),
        move_rate=float(parameters.move_rate),
        archive_threshold=float(parameters.archive_threshold),
        archive_rate=float(parameters.archive_rate),
        refresh_novelty=parameters.refresh_novelty,
    )


def _compiled_loop(arguments: tuple[object, ...]) -> Compiled:
    """The loop's one entry point. Calling it spares numba's typing of the arguments, which never varies."""
    global _entry_point
    if _entry_point is None:
        _entry_point = run_loop.compile(tuple(map(numba.typeof, arguments)))
    return _entry_point


def _confirm(
    domain: Domain, genomes: Genomes, values: Floats, target: int, parameters: SearchParameters, seed: int
) -> tuple[np.ndarray, Floats]:
    """Which instances still win on fresh seeds, and their values with the new mean scores."""
    features = len(domain.features)

    def solve(rows: np.ndarray, seeds: np.ndarray) -> Floats:
        chosen = domain.new_genomes(len(rows))
        chosen[:] = genomes[rows]
        samples = np.repeat(values[rows].T[None], len(seeds), axis=0)  # (runs, values, instances)
        for sample, own_seeds in zip(samples, seeds, strict=True):
            _call_naming_solver(
                domain, sample, domain.solve, chosen, domain.settings, own_seeds[:, None], sample
            )
        return samples[:, features:]

    confirmed, means = confirm(solve, len(values), domain.seeded, target, parameters, seed)
    return confirmed, np.column_stack([values[:, :features], means])


def _call_naming_solver(domain: Domain, values: Floats, function: Compiled, *arguments: object) -> Any:
    """Call `function`, which fills `values`. If a solver fails in it, say which."""
    try:
        return function(*arguments)
    except RunError:
        raise
    except (Exception, SystemExit) as error:
        failed = np.isnan(values[len(domain.features) :]).any(axis=1)
        if not failed.any():
            raise
        name = domain.solvers[failed.argmax()]
        raise InputError(f"solver {name} failed: {type(error).__name__}: {error}") from error
