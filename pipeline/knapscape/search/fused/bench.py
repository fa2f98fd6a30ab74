"""What the fused loops share: the arrays on which a generation is evaluated, and that evaluation."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import helper
from knapscape.kernels.pointers import caller_of
from knapscape.kernels.rng import Stream, random_bits
from knapscape.kernels.vectors import filled, load, store
from knapscape.problems.compiled.domain import EVALUATE, SOLVE, Genomes
from knapscape.search.projection import LANES, Projection, project

_call_evaluate, _call_solve = caller_of(EVALUATE), caller_of(SOLVE)


class Workbench(NamedTuple):
    """The domain's kernels and data, and the arrays that they work on. The last axis runs over children."""

    evaluate: int
    """The address of `Domain.evaluate`."""
    solve: int
    bounds: NDArray[np.int32]
    settings: Integers
    workspace: NDArray[np.int32]
    first_score: int
    """The row of `values` at which the solvers' scores begin."""
    sign: float
    """As `Evaluator.sign`."""
    whole_scores: bool
    stream: Stream
    solver_stream: Stream
    seeds: Integers
    """Shape (children, runs of a stochastic solver)."""
    values: Floats
    units: Floats
    """The descriptor's inputs, and then each layer's outputs. The last rows are the children's points."""
    gaps: Floats
    heartbeat: Integers
    """See `kernels.heartbeat`."""


class Loop(Protocol):
    """One method as a kernel. `FusedSearcher` makes one from `LOOPS`, and runs it for each search."""

    @property
    def children(self) -> Genomes:
        """The generation that was evaluated last."""

    def run(self, projection: Projection, target: int) -> tuple[np.ndarray, Floats]:
        """The genomes, if kept, and the values of one search's wins. `target` is the row of its scores."""


@helper
def evaluate_children(bench: Workbench, children: Genomes, projection: Projection, target: int) -> None:
    """Fill the bench's `values`, `units` and `gaps`. `target` is the row of the target's scores."""
    for child in range(len(children)):
        for run in range(bench.seeds.shape[1]):
            bench.seeds[child, run] = random_bits(bench.solver_stream) >> np.uint64(33)
    values = bench.values
    _call_evaluate(bench.evaluate, (children, bench.settings, bench.workspace, values))
    bench.heartbeat[0] += 1
    _call_solve(bench.solve, (children, bench.settings, bench.seeds, values))
    bench.heartbeat[0] += 1
    project(projection, values, bench.units)
    for start in range(0, values.shape[1], LANES):
        best_other = filled(-np.inf, LANES)
        for row in range(bench.first_score, len(values)):
            if row != target:
                best_other = max(best_other, load(values, (row, start), LANES) * bench.sign)
        store(bench.gaps, (start,), load(values, (target, start), LANES) * bench.sign - best_other)
