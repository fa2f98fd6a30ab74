"""A climb for scores that are small counts, such as bins. Nearly every step leaves such a score as it is.

So it asks how small one further item, the *probe*, can be and still cost the solver one more. It changes the
instance at random, keeps its optimum, and favours small probes. The score has risen once no probe is needed,
or the optimum has room for it.
"""

import math
from collections.abc import Generator as Steps

from numpy.random import Generator

from knapscape.problems.blocks import Niche
from knapscape.problems.fields.blocks import FieldBlocks, Stack
from knapscape.search.worst.blocks.annealing import BETTER, SOLVER, Answer, Ask, Climb, Peak

_SHRINKINGS = 30
_FINEST = 0.01  # step of the probe, as a share of its fields' range


def probe(blocks: FieldBlocks, genome: Stack, niche: Niche, steps: int, heat: float, rng: Generator) -> Climb:
    """It keeps the optimum at most that of the `niche`. `heat` is how much a probe may usually grow."""
    spent = 0

    def score_of(stack: Stack, share: float, scores: int = SOLVER) -> Steps[Ask, Answer, float]:
        nonlocal spent
        spent += 1
        if (case := blocks.with_probe(stack, share) if share > 0 else stack.case) is None:
            return math.nan
        ((verdict, _),) = yield Ask(case, 1, scores)
        return verdict.score if scores == SOLVER else verdict.better

    for _ in range(_SHRINKINGS):
        if (yield from score_of(genome, 0, BETTER)) <= niche.value:
            break
        genome = blocks.scaled(genome, 0.85) or genome
    else:
        return None
    score, share = (yield from score_of(genome, 0)), 1.0
    peak = Peak(genome, score)
    while spent < steps and not math.isnan(score):
        tried, allowed = blocks.vary(genome, niche, rng), min(share - heat * math.log(1 - rng.random()), 1)
        if not (yield from score_of(tried, allowed)) > score:
            continue
        if not (yield from score_of(tried, 0, BETTER)) <= niche.value:
            continue
        genome, share, fall = tried, allowed, max(allowed - share, _FINEST)
        while share > 0 and (yield from score_of(genome, share - fall)) > score:
            share, fall = share - fall, 2 * fall
        kept = blocks.keeping_probe(genome, share) if share > 0 else None
        if (
            kept
            and (yield from score_of(kept, 0, BETTER)) <= niche.value
            and (yield from score_of(kept, 0)) > score
        ):
            genome, share = kept, 0
        if share <= 0:
            score, share = (yield from score_of(genome, 0)), 1.0
            peak = Peak(genome, score)
    return peak
