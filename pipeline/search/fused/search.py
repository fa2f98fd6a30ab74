"""Searches by the fused loop: allocating what it needs, running it, and confirming stochastic wins."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from pipeline.errors import InputError, RunError
from pipeline.kernels.jit import Compiled
from pipeline.kernels.rng import new_stream
from pipeline.kernels.seeds import seed_for
from pipeline.problems.domain import Domain, Floats, Genomes
from pipeline.search.confirmation import confirm
from pipeline.search.descriptor import Descriptor
from pipeline.search.evaluator import Evaluator
from pipeline.search.fused.kernel import Numbers, Population, Solutions, Workbench, run_loop
from pipeline.search.method import Found
from pipeline.search.neighbours import new_index
from pipeline.search.parameters import SearchParameters
from pipeline.search.projection import LANES, Projection, new_projection
from pipeline.search.spacing import new_spaced_set

_entry_point: Compiled = None


class FusedSearcher:
    """As `PlainSearcher`, one search at a time, under any descriptor of these `Descriptor.sizes`.

    It keeps its memory: between two searches Python runs on cold caches, where setting all this up costs a
    tenth of a search. `evaluator` says which columns are wanted, and explains a solver's failure.
    """

    def __init__(
        self,
        domain: Domain,
        evaluator: Evaluator,
        sizes: Sequence[int],
        parameters: SearchParameters,
        keep_genomes: bool,
    ) -> None:
        self._evaluator = evaluator
        is_all = evaluator.columns == domain.columns
        self._columns = slice(None) if is_all else [domain.columns.index(name) for name in evaluator.columns]
        self._domain, self._parameters, self._keep_genomes = domain, parameters, keep_genomes
        size, dimensions = parameters.population, sizes[-1]
        width = -(-size // LANES) * LANES
        evaluations = size * (parameters.generations + 1)

        def population(descriptors: Floats) -> Population:
            nearest = np.zeros((parameters.k, width))
            return Population(domain.new_genomes(size), np.zeros(width), np.empty(size), descriptors, nearest)

        self._numbers = [_numbers(parameters, len(domain.features), at) for at in range(len(domain.solvers))]
        self._bench = Workbench(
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
        self._children = population(units[-dimensions:])
        self._memory = (
            units,
            population(np.zeros((dimensions, width))),
            self._children,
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

    def projection_of(self, descriptor: Descriptor) -> Projection:
        """`descriptor` in the form that `run` takes."""
        return new_projection(
            descriptor, self._domain.columns, self._domain.ranges, self._parameters.clip_features
        )

    def run(self, projection: Projection, target: int, seed: int) -> Found:
        """As `PlainSearcher.run`. The next run overwrites the result."""
        domain, bench = self._domain, self._bench
        self._stream[0] = seed
        if domain.stochastic:
            self._solver_stream[0] = seed_for(seed, "solvers")
        arguments = (domain.addresses, bench, self._numbers[target], projection, *self._memory)
        try:
            count = _compiled_loop(arguments)(*arguments)
        except Exception as error:
            self._explain(error, self._children.genomes, bench.seeds, bench.values)
            raise
        genomes: Any = self._genomes[:count]
        values = self._values[:count]
        if domain.stochastic and count:
            genomes, values = self._confirmed(genomes, values, target, seed_for(seed, "confirm"))
        kept = len(values) if self._keep_genomes else 0
        return Found(genomes[:kept, : len(domain.bounds)], values[:, self._columns])

    def _confirmed(self, genomes: Genomes, values: Floats, target: int, seed: int) -> tuple[Genomes, Floats]:
        """Those of the wins that hold on fresh seeds, with their mean scores there."""
        domain, features = self._domain, len(self._domain.features)

        def solve(rows: np.ndarray, seeds: np.ndarray) -> Floats:
            chosen = domain.new_genomes(len(rows))
            chosen[:] = genomes[rows]
            samples = np.repeat(values[rows].T[None], len(seeds), axis=0)  # (runs, values, instances)
            for sample, run in zip(samples, seeds, strict=True):
                try:
                    domain.solve(chosen, domain.settings, run[:, None], sample)
                except Exception as error:
                    self._explain(error, chosen, run[:, None], sample)
                    raise
            return samples[:, features:]

        holds, means = confirm(solve, len(values), domain.seeded, target, self._parameters, seed)
        return genomes[holds], np.column_stack([values[:, :features], means])[holds]

    def _explain(self, error: Exception, genomes: Any, seeds: np.ndarray, values: Floats) -> None:
        """If `error` came from a compiled solver, call that solver from Python, for a full message."""
        failed = np.argwhere(np.isnan(values[len(self._domain.features) :]))
        if len(failed) and not isinstance(error, InputError | RunError):
            solver, row = self._evaluator.solvers[failed[0, 0]], slice(failed[0, 1], failed[0, 1] + 1)
            self._evaluator.solve(solver, genomes[row], seeds[row])
            raise InputError(
                f"solver {solver.name} failed, though not when called again: {error!r}"
            ) from error


def _numbers(parameters: SearchParameters, features: int, target: int) -> Numbers:
    return Numbers(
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
