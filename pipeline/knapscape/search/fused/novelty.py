"""Novelty search as a fused `Loop`: the memory that `novelty_kernel` works in."""

import numpy as np

from knapscape.arrays import Floats
from knapscape.kernels.jit import EntryPoint
from knapscape.kernels.pointers import address_of
from knapscape.problems.compiled.domain import MOVE, Domain
from knapscape.search.fused.bench import Workbench
from knapscape.search.fused.novelty_kernel import Numbers, Population, Solutions, run_loop
from knapscape.search.neighbours import new_index
from knapscape.search.parameters import SearchParameters
from knapscape.search.projection import Projection
from knapscape.search.spacing import new_spaced_set

_run_loop = EntryPoint(run_loop)


class NoveltyLoop:
    """Novelty search as a `Loop`. Its arrays are allocated once, and serve every search."""

    def __init__(
        self,
        domain: Domain,
        bench: Workbench,
        dimensions: int,
        parameters: SearchParameters,
        keep_genomes: bool,
    ) -> None:
        size, width, evaluations = parameters.population, len(bench.gaps), parameters.evaluations

        def population(gaps: Floats, descriptors: Floats) -> Population:
            nearest = np.zeros((parameters.k, width))
            return Population(domain.new_genomes(size), gaps, np.empty(size), descriptors, nearest)

        # Short genes halve the memory of a long search.
        short = abs(domain.bounds).max() < 2**15
        self._genomes = domain.new_genomes(evaluations * keep_genomes, np.int16 if short else np.int32)
        self._values = np.empty((evaluations, len(domain.columns)))
        children = population(bench.gaps, bench.units[-dimensions:])
        self.children = children.genomes
        self._arguments = (
            address_of(domain.move, MOVE),
            bench,
            _numbers(parameters, bench.whole_scores),
            population(np.zeros(width), np.zeros((dimensions, width))),
            children,
            new_index(evaluations, dimensions),
            Solutions(
                new_spaced_set(evaluations, dimensions, parameters.solution_threshold),
                domain.new_genomes(0) if short else self._genomes,
                self._genomes if short else domain.new_genomes(0, np.int16),
                self._values,
            ),
        )

    def run(self, projection: Projection, target: int) -> tuple[np.ndarray, Floats]:
        count = _run_loop(projection, target, *self._arguments)
        return self._genomes[:count], self._values[:count]


def _numbers(parameters: SearchParameters, whole_scores: bool) -> Numbers:
    cap = float(parameters.least_lead) if parameters.cap_gap else np.inf
    return Numbers(
        generations=parameters.generations,
        min_gap=float(parameters.least_lead),
        gap_cap=cap,
        gap_unit=1.0 if whole_scores else min(cap, 1.0),
        phi=float(parameters.phi),
        crossover_rate=float(parameters.crossover_rate),
        move_rate=float(parameters.move_rate),
        archive_threshold=float(parameters.archive_threshold),
        archive_rate=float(parameters.archive_rate),
        refresh_novelty=parameters.refresh_novelty,
    )
