"""`methods/spread.py` and its loop as one kernel. Read that file first: this one is written for speed."""

from typing import NamedTuple

import numpy as np

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import EntryPoint, kernel
from knapscape.kernels.pointers import address_of, caller_of
from knapscape.problems.compiled.domain import RESHAPE, Domain, Genomes
from knapscape.search.cells import NEW, Cells, add_batch, choose_couples, clear_cells, new_cells
from knapscape.search.fused.bench import Workbench, evaluate_children
from knapscape.search.fused.variation import copy_genome, redraw
from knapscape.search.parameters import SearchParameters
from knapscape.search.projection import Projection
from knapscape.search.solutions import merit_in_kernel
from knapscape.search.spacing import SpacedSet, admit, clear_spaced_set, new_spaced_set

_call_reshape = caller_of(RESHAPE)


class _Memory(NamedTuple):
    genomes: Genomes
    """Every instance of the search. At its end the wins are moved to the front."""
    first_child: Integers
    """One number: the row of `genomes` at which the latest generation starts."""
    couples: Integers
    merits: Floats
    points: Floats
    spaced: SpacedSet
    win_rows: Integers
    win_values: Floats


class SpreadLoop:
    """`method=spread` as a `Loop`. Its arrays are allocated once, and serve every search."""

    def __init__(
        self,
        domain: Domain,
        bench: Workbench,
        dimensions: int,
        parameters: SearchParameters,
        keep_genomes: bool,
    ) -> None:
        size, evaluations = parameters.population, parameters.evaluations
        self._memory = _Memory(
            genomes=domain.new_genomes(evaluations),
            first_child=np.zeros(1, np.int64),
            couples=np.empty((size, 2), np.int64),
            merits=np.empty(size),
            points=bench.units[-dimensions:],
            spaced=new_spaced_set(evaluations, dimensions, parameters.solution_threshold),
            win_rows=np.empty(evaluations, np.int64),
            win_values=np.empty((evaluations, len(domain.columns))),
        )
        reshape, cells = address_of(domain.reshape, RESHAPE), new_cells(evaluations, dimensions)
        self._arguments = (reshape, bench, cells, self._memory, float(parameters.least_lead), keep_genomes)

    @property
    def children(self) -> Genomes:
        return self._memory.genomes[self._memory.first_child[0] :][: len(self._memory.merits)]

    def run(self, projection: Projection, target: int) -> tuple[np.ndarray, Floats]:
        count = _run_loop(projection, target, *self._arguments)
        return self._memory.genomes[:count], self._memory.win_values[:count]


@EntryPoint
@kernel
def _run_loop(
    projection: Projection,
    target: int,
    reshape: int,
    bench: Workbench,
    cells: Cells,
    memory: _Memory,
    min_gap: float,
    keep_genomes: bool,
) -> int:
    """Run one search, whatever the arrays hold from the last, and return the number of its wins."""
    genomes, size, found = memory.genomes, len(memory.merits), 0
    clear_cells(cells)
    clear_spaced_set(memory.spaced)
    for first in range(0, len(genomes), size):
        memory.first_child[0], children = first, genomes[first : first + size]
        choose_couples(cells, memory.couples, bench.stream)
        # All copies come first, so that the parents are fetched from memory side by side.
        for child in range(size):
            if memory.couples[child, 0] != NEW:
                copy_genome(genomes, memory.couples[child, 0], children, child)
        for child in range(size):
            if memory.couples[child, 0] == NEW:
                for gene in range(len(bench.bounds)):
                    redraw(children, child, gene, bench.bounds, bench.stream)
            else:
                mate = genomes[memory.couples[child, 1]]
                _call_reshape(reshape, (children[child], mate, bench.settings, bench.stream))

        evaluate_children(bench, children, projection, target)
        for child in range(size):
            memory.merits[child] = merit_in_kernel(bench.gaps[child], bench.values[target, child], min_gap)
            if bench.gaps[child] >= min_gap and admit(memory.spaced, found, memory.points, child):
                for row in range(len(bench.values)):
                    memory.win_values[found, row] = bench.values[row, child]
                memory.win_rows[found] = first + child
                found += 1
        add_batch(cells, memory.points, memory.merits)

    for win in range(found * keep_genomes):
        copy_genome(genomes, memory.win_rows[win], genomes, win)
    return found
