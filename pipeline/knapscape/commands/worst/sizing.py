"""Fitting the search over blocks to the time that it may take."""

import logging
import statistics
import time
from datetime import timedelta

from knapscape.cautions import caution
from knapscape.commands.worst.tasks import WorstSetup
from knapscape.errors import require
from knapscape.kernels.rng import Random
from knapscape.problems.blocks import Blocks, Niche
from knapscape.problems.steps import blocks_of
from knapscape.search.worst.blocks.schedule import is_compiled

log = logging.getLogger(__name__)

_LONGEST_CALL, _TRIAL_SECONDS, _BATCH, _BATCHES = 0.05, 1.5, 5, 12
_FEWEST_ITEMS, _MUCH_FEWER = 8, 5


def fit_blocks(shared: WorstSetup) -> None:
    """Settle the `blocks` keys, so that the run records them, and compile what the workers need.

    Sizes are only ever halved, so small differences between machines mostly change nothing.
    """
    config, problem, assessor = shared.setup.config, shared.problem, shared.assessor
    keys, name = config.blocks, config.portfolio and config.portfolio[0]
    allowed, keys.seconds = keys.seconds, None
    if not (blocks := keys.evaluations and not assessor.measures_cost and blocks_of(problem, keys.items)):
        keys.evaluations = 0
        return
    assert problem.sizes
    least, items = problem.sizes[0], (most := keys.items or problem.sizes[1])
    require(items >= least, f"blocks.items={items} is below the least size of an instance, {least}")
    if is_compiled(assessor, blocks):
        if (genome := blocks.start(blocks.largest, None, rng := Random(0).numpy)) is not None:
            blocks.case(blocks.climb(str(name), genome, blocks.largest, 1, 0.0, rng)[0], blocks.largest)
        return
    if allowed is None:
        return
    while _seconds(shared, blocks, [blocks.largest]) > _LONGEST_CALL and items // 2 >= max(
        least, _FEWEST_ITEMS
    ):
        keys.items = items = items // 2
        blocks = blocks_of(problem, items) or blocks
    if items < most:
        caution(f"Calls on large instances are slow, so the cases in blocks have at most {items} items.")
    each, asked = _seconds(shared, blocks, blocks.niches(10)), keys.evaluations
    while keys.evaluations * each > allowed:
        keys.evaluations //= 2
    if keys.evaluations < asked:
        (caution if _MUCH_FEWER * keys.evaluations < asked else log.info)(
            f"An evaluation takes about {1000 * each:.2g} ms, so there is time for "
            f"blocks.evaluations={keys.evaluations}. For more, raise blocks.seconds."
        )
    if (seconds := config.search.repeats * keys.evaluations * each) > 120:
        log.info("The search over blocks takes about %s on one CPU.", timedelta(seconds=round(seconds)))


def _seconds(shared: WorstSetup, blocks: Blocks, niches: list[Niche]) -> float:
    """About what an evaluation takes in these `niches`. Calls that fail are left to the search."""
    random, times, deadline = Random(0), [], time.monotonic() + _TRIAL_SECONDS
    for batch in range(_BATCHES):
        began, cases = time.perf_counter(), []
        for niche in (niches[(batch * _BATCH + place) % len(niches)] for place in range(_BATCH)):
            if (genome := blocks.start(niche, None, random.numpy)) is not None:
                cases.append(blocks.case(genome, niche))
        verdicts = shared.assessor.verdicts(cases, random)
        if cases and not any(verdict.has_timed_out for verdict in verdicts):
            times.append((time.perf_counter() - began) / len(cases))
        if time.monotonic() > deadline and batch:
            break
    return statistics.fmean(times[1:] or times or [2 * _LONGEST_CALL])  # the first may have compiled
