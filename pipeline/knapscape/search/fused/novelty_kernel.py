"""`methods/novelty.py` and its loop as one kernel. Read that file first: this one is written for speed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Floats
from knapscape.kernels.jit import helper, kernel
from knapscape.kernels.pointers import caller_of
from knapscape.kernels.rng import Stream, random_below, random_unit
from knapscape.kernels.vectors import (
    BLOCK,
    filled,
    lane_numbers,
    load,
    narrowed,
    store,
    store_past_cache,
    where,
)
from knapscape.problems.compiled.domain import MOVE, Genomes
from knapscape.search.fused.bench import Workbench, evaluate_children
from knapscape.search.fused.variation import copy_genome, recombine, redraw
from knapscape.search.neighbours import Index, clear_index, find_nearest, insert
from knapscape.search.projection import LANES, Projection
from knapscape.search.spacing import SpacedSet, admit, clear_spaced_set

_call_move = caller_of(MOVE)


class Numbers(NamedTuple):
    """The `SearchParameters` that the kernel reads, in a form that numba takes."""

    generations: int
    min_gap: float
    gap_cap: float
    gap_unit: float
    phi: float
    crossover_rate: float
    move_rate: float
    archive_threshold: float
    archive_rate: float
    refresh_novelty: bool


class Population(NamedTuple):
    """The members, or one generation's children. The last axis of the matrices runs over individuals."""

    genomes: Genomes
    gaps: Floats
    fitness: Floats
    descriptors: Floats
    nearest: Floats
    """The squared distances to the k nearest neighbours, rising."""


class Solutions(NamedTuple):
    """The wins that are kept, or *solution set*. At most one of the two arrays of genomes has rows."""

    spaced: SpacedSet
    genomes: Genomes
    short_genomes: NDArray[np.int16]
    values: Floats


@kernel
def run_loop(
    projection: Projection,
    target: int,
    move: int,
    bench: Workbench,
    numbers: Numbers,
    members: Population,
    children: Population,
    archive: Index,
    solutions: Solutions,
) -> int:
    """Run one search, whatever the arrays hold from the last, and return the size of its solution set."""
    stream, found = bench.stream, 0
    clear_index(archive)
    clear_spaced_set(solutions.spaced)
    for member in range(len(members.fitness)):
        members.fitness[member] = -np.inf
    for generation in range(numbers.generations + 1):
        for child in range(len(children.genomes)):
            if generation == 0:
                for gene in range(len(bench.bounds)):
                    redraw(children.genomes, child, gene, bench.bounds, stream)
            else:
                parent = recombine(
                    members.genomes, members.fitness, children.genomes, child, numbers.crossover_rate, stream
                )
                if random_unit(stream) < numbers.move_rate and members.gaps[parent] >= numbers.min_gap:
                    _call_move(move, (children.genomes[child], bench.settings, stream))
                else:
                    gene = random_below(stream, len(bench.bounds))
                    redraw(children.genomes, child, gene, bench.bounds, stream)
        evaluate_children(bench, children.genomes, projection, target)  # it fills their gaps and descriptors
        # The branches do the same. In the first, the compiler knows that there are two dimensions and three
        # neighbours, as in the paper, and unrolls the loops over them.
        if _has_shape(members, 2, 3) & _has_shape(children, 2, 3) & (archive.corners.shape[2] == 2):
            found = _select(members, children, bench.values, numbers, archive, solutions, found, stream)
        else:
            found = _select(members, children, bench.values, numbers, archive, solutions, found, stream)
    return found


@helper
def _has_shape(population: Population, dimensions: int, k: int) -> bool:
    return (len(population.descriptors) == dimensions) & (len(population.nearest) == k)


@helper
def _select(
    members: Population,
    children: Population,
    values: Floats,
    numbers: Numbers,
    archive: Index,
    solutions: Solutions,
    found: int,
    stream: Stream,
) -> int:
    """Decide which children are archived, kept and made members. Return the solution set's new size."""
    _archive(children, numbers, archive, stream)
    if numbers.refresh_novelty and members.fitness[0] > -np.inf:
        _refresh(members, children, numbers)
    _replace(members, children)
    return _keep_wins(children, values, numbers, solutions, found)


@helper
def _update_nearest(population: Population, children: Population, child: int, first: int, end: int) -> None:
    """Merge the distance to `child` into the nearest of individuals first..end-1, one in each lane."""
    for start in range(first - first % LANES, end, LANES):
        distances = filled(0.0, LANES)
        for axis in range(len(children.descriptors)):
            offsets = load(population.descriptors, (axis, start), LANES) - children.descriptors[axis, child]
            distances = distances + offsets * offsets
        individuals = lane_numbers(np.int64, LANES) + start
        distances = where((individuals >= first) & (individuals < end), distances, np.inf)
        for place in range(len(population.nearest)):
            held = load(population.nearest, (place, start), LANES)
            store(population.nearest, (place, start), min(held, distances))
            distances = max(held, distances)


@helper
def _score(population: Population, individual: int, numbers: Numbers) -> float:
    """Set an individual's fitness, and return its novelty."""
    novelty = 0.0
    for place in range(len(population.nearest)):
        novelty += math.sqrt(population.nearest[place, individual])
    novelty /= len(population.nearest)
    gap = min(population.gaps[individual], numbers.gap_cap) / numbers.gap_unit
    population.fitness[individual] = numbers.phi * gap + (1 - numbers.phi) * novelty
    return novelty


@helper
def _archive(children: Population, numbers: Numbers, archive: Index, stream: Stream) -> None:
    """Score the children, and archive the novel ones and a few of the rest.

    A child is archived right after its query, whose descent finds its leaf. So a child meets its later
    siblings directly, and its earlier ones through the archive, unless they stayed out.
    """
    size = len(children.genomes)
    for place in range(len(children.nearest)):
        for start in range(0, size, LANES):
            store(children.nearest, (place, start), filled(np.inf, LANES))
    for child in range(1, size):
        _update_nearest(children, children, child, 0, child)
    for child in range(size):
        find_nearest(archive, children.descriptors, child, children.nearest)
        novelty = _score(children, child, numbers)
        if novelty > numbers.archive_threshold or random_unit(stream) < numbers.archive_rate:
            insert(archive, children.descriptors, child)
        else:
            _update_nearest(children, children, child, child + 1, size)


@helper
def _keep_wins(
    children: Population, values: Floats, numbers: Numbers, solutions: Solutions, found: int
) -> int:
    for child in range(len(children.genomes)):
        if children.gaps[child] >= numbers.min_gap and admit(
            solutions.spaced, found, children.descriptors, child
        ):
            for row in range(len(values)):
                solutions.values[found, row] = values[row, child]
            # Megabytes of genomes would push the archive out of the cache.
            for start in range(0, children.genomes.shape[1], BLOCK):
                genes = load(children.genomes, (child, start), BLOCK)
                if len(solutions.genomes):
                    store_past_cache(solutions.genomes, (found, start), genes)
                elif len(solutions.short_genomes):
                    store_past_cache(solutions.short_genomes, (found, start), narrowed(genes))
            found += 1
    return found


@helper
def _refresh(members: Population, children: Population, numbers: Numbers) -> None:
    """Score the members again. Only the children can be new neighbours, so the archive is not searched."""
    for child in range(len(children.genomes)):
        _update_nearest(members, children, child, 0, len(members.genomes))
    for member in range(len(members.genomes)):
        _score(members, member, numbers)


@helper
def _replace(members: Population, children: Population) -> None:
    for child in range(len(children.genomes)):
        if children.fitness[child] >= members.fitness[child]:
            copy_genome(children.genomes, child, members.genomes, child)
            members.gaps[child], members.fitness[child] = children.gaps[child], children.fitness[child]
            for axis in range(len(children.descriptors)):
                members.descriptors[axis, child] = children.descriptors[axis, child]
            for place in range(len(children.nearest)):
                members.nearest[place, child] = children.nearest[place, child]
