"""The generations of LP, QP, FR and auto, which differ only in the coefficients of `fitness`."""

import numpy as np

from knapscape.constraints.ea.adaptive import tally
from knapscape.constraints.ea.arithmetic import choose, exceeds
from knapscape.constraints.ea.breeding import Child, breed, draw_pair, random_word, split
from knapscape.constraints.ea.loads import weighed
from knapscape.constraints.ea.population import (
    adopt,
    beats_best,
    fitness,
    keep_best,
    member_fitness,
    settle,
    write_child,
)
from knapscape.constraints.ea.state import Arrays, Run
from knapscape.kernels.jit import helper

UNREACHABLE = 2**63 - 1


@helper
def _tournament(run: Run, word: int) -> tuple[np.int64, int]:
    one, other, word = draw_pair(run, word)
    return np.int64(run.order[min(one, other)]), word


@helper
def next_child(run: Run, arrays: Arrays) -> Child:
    """Choose parents by their places in the order, and evaluate their child."""
    word = random_word(run)
    if run.crossover:
        first, word = _tournament(run, word)
        second, word = _tournament(run, word)
    else:
        rank, word = split(word, run.size)
        first = second = np.int64(run.order[rank])
    return weighed(run, arrays, arrays.loads, breed(run, arrays, first, second, word))


@helper
def evolve_by_fitness(run: Run, arrays: Arrays, evaluations: int) -> None:
    """Evaluate so many children. Each replaces the worst member if it is new and strictly better."""
    worst = member_fitness(run, arrays, run.order[run.size - 1])
    for _ in range(evaluations):
        child = next_child(run, arrays)
        if run.adaptive:
            tally(run, arrays, child)

        # A duplicate faces a bar that nothing clears, so that one branch rejects it with the other losers.
        bar = choose(child.duplicate, UNREACHABLE, worst[0]), worst[1]
        better = exceeds(fitness(run, arrays, child.profit, child.violation, child.cost), bar)
        # Under a penalty, the best solution so far need not be good enough to stay.
        if better | beats_best(run, child.profit, child.violation):
            slot = write_child(run, arrays, child)
            keep_best(run, arrays, slot)
            if better:
                settle(run, arrays, np.int64(run.size))
                adopt(run, arrays, slot)
                worst = member_fitness(run, arrays, run.order[run.size - 1])
