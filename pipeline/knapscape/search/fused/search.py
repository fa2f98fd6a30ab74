"""Searches by a fused loop: setting up its workbench, running it, and confirming stochastic wins."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from knapscape.arrays import Floats
from knapscape.errors import InputError, RunError
from knapscape.kernels import heartbeat
from knapscape.kernels.rng import new_stream
from knapscape.kernels.seeds import seed_for
from knapscape.problems.compiled.domain import Domain, Genomes
from knapscape.search.descriptor import Descriptor
from knapscape.search.evaluator import Evaluator
from knapscape.search.fused.bench import Loop, Workbench
from knapscape.search.fused.novelty import NoveltyLoop
from knapscape.search.fused.spread import SpreadLoop
from knapscape.search.method import Found
from knapscape.search.parameters import SearchParameters
from knapscape.search.projection import LANES, Projection, new_projection
from knapscape.solvers.confirmation import Confirmation

LOOPS: dict[str, Callable[..., Loop]] = {"novelty": NoveltyLoop, "spread": SpreadLoop}
"""The algorithms that have a fused loop."""


class FusedSearcher:
    """As `PlainSearcher`, one search at a time, under any descriptor of these `Descriptor.sizes`.

    It keeps its arrays from one search to the next, because setting them up takes a tenth as long as a
    search. `evaluator` says which columns are wanted, and explains a solver's failure.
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
        size = parameters.population
        width = -(-size // LANES) * LANES
        self._bench = Workbench(
            *domain.addresses,
            domain.bounds,
            domain.settings,
            workspace=domain.new_workspace(),
            first_score=len(domain.features),
            sign=evaluator.sign,
            whole_scores=evaluator.problem.whole_scores,
            stream=new_stream(0),
            solver_stream=new_stream(0),
            seeds=np.zeros((size, parameters.solver_runs if domain.stochastic else 0), np.int64),
            values=np.zeros((len(domain.columns), width)),
            units=np.zeros((sum(sizes), width)),
            gaps=np.zeros(width),
            heartbeat=heartbeat.new_heartbeat(),
        )
        needs_genomes = keep_genomes or domain.stochastic
        self._loop = LOOPS[parameters.algorithm](domain, self._bench, sizes[-1], parameters, needs_genomes)

    def projection_of(self, descriptor: Descriptor) -> Projection:
        """`descriptor` in the form that `run` takes."""
        return new_projection(
            descriptor, self._domain.columns, self._domain.ranges, self._parameters.clip_features
        )

    def run(self, projection: Projection, target: int, seed: int) -> Found:
        """As `PlainSearcher.run`. The next run overwrites the result."""
        domain, bench = self._domain, self._bench
        bench.stream[0] = seed
        if domain.stochastic:
            bench.solver_stream[0] = seed_for(seed, "solvers")
        try:
            genomes, values = self._loop.run(projection, bench.first_score + target)
        except Exception as error:
            self._explain(error, self._loop.children, bench.seeds, bench.values)
            raise
        if domain.stochastic and len(values):
            genomes, values = self._confirmed(genomes, values, target, seed_for(seed, "confirm"))
        kept = len(values) if self._keep_genomes else 0
        return Found(genomes[:kept, : len(domain.bounds)], values[:, self._columns])

    def _confirmed(self, genomes: Genomes, values: Floats, target: int, seed: int) -> tuple[Genomes, Floats]:
        """Those of the wins that hold on fresh seeds, with their mean scores there."""
        domain, features = self._domain, len(self._domain.features)
        test = Confirmation(len(values), self._evaluator.claim(target, self._parameters), seed)
        for rows, seeds in test.rounds():
            samples = np.repeat(values[rows].T[None], len(seeds), axis=0)  # (runs, values, instances)
            for start in range(0, len(rows), heartbeat.BATCH):
                part = slice(start, start + heartbeat.BATCH)
                chosen = domain.new_genomes(len(rows[part]))
                chosen[:] = genomes[rows[part]]
                for sample, run in zip(samples, seeds[:, part, None].copy(), strict=True):
                    sample[:, part] = self._solved(chosen, run, sample[:, part].copy())
            test.add(rows, samples[:, features:].transpose(0, 2, 1))
        return genomes[test.holds], np.column_stack([values[:, :features], test.middles])[test.holds]

    def _solved(self, genomes: Genomes, seeds: np.ndarray, values: Floats) -> Floats:
        self._bench.heartbeat[0] += 1
        try:
            self._domain.solve(genomes, self._domain.settings, seeds, values)
        except Exception as error:
            self._explain(error, genomes, seeds, values)
            raise
        self._bench.heartbeat[0] += 1
        return values

    def _explain(self, error: Exception, genomes: Any, seeds: np.ndarray, values: Floats) -> None:
        """If `error` came from a compiled solver, call that solver from Python, for a full message."""
        failed = np.argwhere(np.isnan(values[len(self._domain.features) :]))
        if len(failed) and not isinstance(error, InputError | RunError):
            place, row = int(failed[0, 0]), slice(failed[0, 1], failed[0, 1] + 1)
            self._evaluator.solve(place, genomes[row], seeds[row])
            solver = self._evaluator.solvers[place]
            raise InputError(
                f"solver {solver.name} failed, though not when called again: {error!r}"
            ) from error
