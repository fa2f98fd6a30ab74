"""Making genomes: at random, and from two parents."""

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats
from knapscape.kernels.jit import helper
from knapscape.kernels.rng import Stream, random_below, random_bits, random_unit
from knapscape.kernels.vectors import BLOCK, load, mask_of, store, where
from knapscape.problems.compiled.domain import Genomes


@helper
def redraw(genomes: Genomes, row: int, gene: int, bounds: NDArray[np.int32], stream: Stream) -> None:
    """Give one gene a uniform value within its bounds."""
    genomes[row, gene] = bounds[gene, 0] + random_below(stream, bounds[gene, 1] - bounds[gene, 0] + 1)


@helper
def recombine(
    members: Genomes, fitness: Floats, children: Genomes, child: int, crossover_rate: float, stream: Stream
) -> int:
    """Make `child` the uniform crossover of two tournament winners, or a copy of the first.

    Returns the first winner's row.
    """
    first, second = _tournament(fitness, stream), _tournament(fitness, stream)
    # Crossing a parent with itself copies it, and saves a branch that cannot be predicted.
    second = second if random_unit(stream) < crossover_rate else first
    for start in range(0, members.shape[1], BLOCK):
        genes = load(members, (first, start), BLOCK)
        genes = where(mask_of(random_bits(stream)), load(members, (second, start), BLOCK), genes)
        store(children, (child, start), genes)
    return first


@helper
def _tournament(fitness: Floats, stream: Stream) -> int:
    first, second = random_below(stream, len(fitness)), random_below(stream, len(fitness))
    return first + (second - first) * (fitness[second] > fitness[first])


@helper
def copy_genome(source: Genomes, source_row: int, target: Genomes, target_row: int) -> None:
    """Copy one row, a block at a time."""
    for start in range(0, source.shape[1], BLOCK):
        store(target, (target_row, start), load(source, (source_row, start), BLOCK))
