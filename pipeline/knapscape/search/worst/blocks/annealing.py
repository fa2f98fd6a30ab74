"""One climb by simulated annealing. It is a generator, so that the calls of several can be made together."""

import math
import statistics
from collections.abc import Generator as Steps
from typing import Any, NamedTuple

from numpy.random import Generator

from knapscape.problems.blocks import LASTING, OPTIMUM, Blocks, Niche
from knapscape.search.worst.finds import Verdict
from knapscape.solvers.solver import Arguments

BOTH, SOLVER, BETTER = range(3)
MOST_RUNS = 256


class Ask(NamedTuple):
    """Assess `case` so many times: by `BOTH` scores, or only by the `SOLVER`'s or by the `BETTER` one."""

    case: Arguments
    runs: int = 1
    scores: int = BOTH


Answer = list[tuple[Verdict, Any]]
"""For each run, its verdict and the solver's solution. A score that was not asked for is NaN."""


class Peak(NamedTuple):
    """The highest point of a climb."""

    genome: Any
    height: float


Climb = Steps[Ask, Answer, Peak | None]


def anneal(
    blocks: Blocks, genome: Any, niche: Niche, steps: int, heat: float, is_noisy: bool, rng: Generator
) -> Climb:
    """It makes about so many `steps` of calls, and cools from `heat`, the usual loss that a step may bring.

    Where scores vary, a step must hold in more runs the further the climb has come. Most fail in a few.
    """
    peak, height, spent, tried = None, -math.inf, 0, genome
    while spent < steps:
        least = height + heat * (1 - spent / steps) * math.log(1 - rng.random())
        case, heights = blocks.case(tried, niche), list[float]()
        runs = most_runs(niche) ** (spent / steps) if is_noisy else 1
        while len(heights) < runs:
            answer = yield Ask(case, max(len(heights), 1))
            heights += [height_of(blocks, tried, niche, case, *run, is_noisy) for run in answer]
            spent += len(answer)
            found = statistics.fmean(heights)
            if found < least - (heat if len(heights) < runs else 0):
                break
        if found >= least and found > -math.inf:
            genome, height = tried, found
            if peak is None or height >= peak.height or is_noisy:  # an early peak may have been luck
                peak = Peak(genome, height)
        tried = blocks.vary(genome, niche, rng)
    return peak


def most_runs(niche: Niche) -> int:
    """Of one case, where scores vary. On a large case a run is slow, but its ratio varies less."""
    return MOST_RUNS // 8 if niche.key == LASTING else MOST_RUNS


def height_of(
    blocks: Blocks,
    genome: Any,
    niche: Niche,
    case: Arguments,
    verdict: Verdict,
    solution: Any,
    is_noisy: bool,
) -> float:
    """What a climb maximises, from one run on the `case` of a `genome`."""
    if verdict.failure:
        return -math.inf
    # A finer measure leads towards a worse score. But where scores vary, their mean is fine enough.
    is_finer = solution is not None and (niche.key == LASTING or (niche.key == OPTIMUM and not is_noisy))
    finer = blocks.height(genome, niche, case, solution) if is_finer else None
    if finer is not None:
        return finer
    return verdict.severity if is_noisy else math.exp(verdict.height)
