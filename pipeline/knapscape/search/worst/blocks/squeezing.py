"""A climb for scores that are small counts, such as bins. Nearly every step leaves such a score as it is.

So it asks how near an instance is to a worse score. It holds a *stretched* instance, on which the solver
already has that score, and a factor that brings its numbers back to where the optimum is as good as wanted.
It changes both at random, and favours factors near 1. At 1, the two instances are one.
"""

import math
from collections.abc import Generator as Steps

from numpy.random import Generator

from knapscape.problems.blocks import Niche
from knapscape.problems.fields.blocks import FieldBlocks, Stack
from knapscape.search.worst.blocks.annealing import BETTER, SOLVER, Answer, Ask, Climb, Peak

_STRETCHES = [0.0, *(0.02 * 1.5**power for power in range(12))]  # logarithms of factors
_FINEST = 1e-3


def squeeze(
    blocks: FieldBlocks,
    genome: Stack,
    niche: Niche,
    wanted: float,
    sign: int,
    steps: int,
    heat: float,
    rng: Generator,
) -> Climb:
    """Seek an instance whose optimum is that of the `niche`, and on which the solver scores `wanted`.

    Args:
        blocks: The problem's.
        genome: Where to start.
        niche: Has the optimum. A better one will do too.
        wanted: A worse score will do too.
        sign: 1 if a higher score is worse, and otherwise -1.
        steps: The most calls.
        heat: The usual share by which a step may take the factor away from 1.
        rng: Its only source of chance.
    """

    def holds(stack: Stack | None, scores: int) -> Steps[Ask, Answer, bool]:
        if stack is None:
            return False
        ((verdict, _),) = yield Ask(stack.case, 1, scores)
        return sign * (verdict.score - wanted if scores == SOLVER else niche.value - verdict.better) >= 0

    # Larger numbers mostly make a score higher, whether that is better or worse.
    for stretch in _STRETCHES:
        if (yield from holds(stretched := blocks.scaled(genome, math.exp(sign * stretch)), SOLVER)):
            break
    else:
        return None
    assert stretched is not None
    for gap in _STRETCHES:
        if (yield from holds(blocks.scaled(stretched, math.exp(-sign * gap)), BETTER)):
            break
    else:
        return None

    spent = 0
    while gap and spent < steps:
        tried, change = stretched, _FINEST * (max(gap, 0.02) / _FINEST) ** rng.random()
        if rng.random() < 0.2:
            other = max(gap - change, 0.0)
        else:
            tried, spent = blocks.vary(stretched, niche, rng), spent + 1
            if not (yield from holds(tried, SOLVER)):
                continue
            other = gap - heat * (1 - spent / steps) * math.log(1 - rng.random())
        spent += 1
        if (yield from holds(blocks.scaled(tried, math.exp(-sign * other)), BETTER)):
            stretched, gap = tried, other
            while gap and (
                yield from holds(blocks.scaled(tried, math.exp(-sign * max(gap - change, 0))), BETTER)
            ):
                gap, change, spent = max(gap - change, 0.0), 2 * change, spent + 1
    # It is given as it meets the optimum, and as high as a share of the way to the wanted score.
    met = blocks.scaled(stretched, math.exp(-sign * gap))
    return met and Peak(met, sign * wanted - min(gap, 0.999))
