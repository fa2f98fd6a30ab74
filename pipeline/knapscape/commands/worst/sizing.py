"""How long `worst` takes, and its sizes for its `minutes`."""

import dataclasses
import math
import statistics
import time
from collections.abc import Callable

from knapscape.cautions import caution
from knapscape.commands.common.sizing import Step, cpus_of, fit, is_wanted, will_change
from knapscape.commands.worst.stages import MOST_DRAWN
from knapscape.commands.worst.tasks import WorstSetup
from knapscape.errors import require
from knapscape.kernels.rng import Random
from knapscape.problems.blocks import Blocks, Niche
from knapscape.problems.steps import blocks_of
from knapscape.search.parameters import MAX_EVALUATIONS, MAX_REPEATS
from knapscape.search.worst.band import Band
from knapscape.search.worst.blocks.schedule import BlockSearch, is_compiled
from knapscape.search.worst.climbing import USUAL_COSTS, Patience, band_cost, climb, sample
from knapscape.search.worst.lasting import SECONDS_TO_CHOOSE

_LONGEST_CALL, _TRIAL_SECONDS, _BATCH, _BATCHES = 0.05, 1.5, 5, 12
_FEWEST_ITEMS = 8
_QUICK_CALL = 0.01  # seconds. With slower ones, there is no time for a trial climb
# What the later stages usually take:
_FINDS, _AIMS, _TRIES, _CALLS_TO_CHOOSE, _OTHER_CALLS = 300, 6, 600, 300, 50


def fit_sizes(shared: WorstSetup) -> None:
    """Settle the `blocks` keys and any open sizes, and compile what the workers need."""
    config, assessor = shared.setup.config, shared.assessor
    search, keys, blocks = config.search, config.blocks, _settled_blocks(shared)
    if not is_wanted(config, shared.setup.has_users_solvers):
        return
    call, cpus = sum(shared.setup.trial.seconds.values()), cpus_of(config)
    climbing, sampling, in_blocks = _paces(shared, blocks, call, is_careful=bool(config.minutes))
    runs = (search.timing_runs if assessor.timed else search.confirmation_runs) if assessor.is_noisy else 1

    def seconds() -> float:
        turns = math.ceil(search.repeats / cpus)
        if config.band and assessor.timed:
            return turns * band_cost(Band(*config.band), search) / search.repeats
        finds = min(search.evaluations / 3, _FINDS) * runs * call
        searches = turns * (search.evaluations * (climbing + sampling) + keys.evaluations * in_blocks + finds)
        if assessor.measures_cost:
            return searches
        shrinking = math.ceil(_AIMS / cpus) * min(search.shrink_tries, _TRIES) * min(runs, 8) * sampling
        conditions = min(search.repeats * search.evaluations, MOST_DRAWN) * sampling
        scaling = min(3 * SECONDS_TO_CHOOSE, _CALLS_TO_CHOOSE * call) + _OTHER_CALLS * call
        return searches + shrinking + (max(conditions, scaling) if cpus > 1 else conditions + scaling)

    if not config.minutes and will_change(config, seconds()):  # a glance overrates the cost of blocks
        climbing, sampling, in_blocks = _paces(shared, blocks, call, is_careful=True)
    lower = [
        Step("blocks.evaluations", keys.evaluations // 8),
        Step("search.generations", 100),
        Step("blocks.evaluations", 0),
        Step("search.shrink_tries", 200),
        Step("search.generations", 20),
        Step("search.shrink_tries", 50),
        Step("search.repeats", min(cpus, search.repeats)),
        Step("search.generations", 1),
        Step("search.shrink_tries", 5),
    ]
    higher = [Step("search.repeats", min(cpus, MAX_REPEATS))]
    longest = MAX_EVALUATIONS // search.population // 10
    for factor in (2, 4, 8, 16, 32):  # both kinds of search get their share
        higher.append(Step("blocks.evaluations", factor * keys.evaluations))
        higher.append(Step("search.generations", min(factor * search.generations, longest)))
    fit(config, seconds, lower, [*higher, Step("search.repeats", MAX_REPEATS)])


def _paces(
    shared: WorstSetup, blocks: Blocks | None, call: float, is_careful: bool
) -> tuple[float, float, float]:
    """The seconds of an evaluation in a climb, at random and in `blocks`.

    A `call` takes about so long. To be careful takes a few seconds.
    """
    config, shared = shared.setup.config, WorstSetup(shared.setup, unit=1.0)  # on which no search gives up
    assessor, enough = shared.new_assessor(searches=True), 1.0 if is_careful else 0.1

    def climbs(evaluations: int) -> int:
        parameters = dataclasses.replace(
            config.search, generations=evaluations // config.search.population + 1
        )
        return climb(assessor, shared.new_spots(), parameters, Random(evaluations)).evaluations

    def samples(count: int) -> int:
        return sum(1 for _ in sample(assessor, count, Patience(assessor), Random(count)))

    def in_blocks(evaluations: int) -> int:
        assert blocks
        return (
            BlockSearch(assessor, blocks, shared.new_spots(), evaluations, Random(evaluations))
            .run()
            .evaluations
        )

    climbing = sampling = call
    building = _seconds(shared, blocks, blocks.niches(10)) if blocks else 0.0
    has_failed = any(math.isnan(score) for own in shared.setup.trial.scores.values() for score in own)
    if call < _QUICK_CALL and not (config.band or has_failed):
        climbing, sampling = _pace(climbs, enough), _pace(samples, enough / 4)
    if blocks and (is_compiled(assessor, blocks) or (is_careful and building < _QUICK_CALL)):
        building = _pace(in_blocks, 2 * enough)
    if assessor.measures_cost and config.minutes:  # a climb makes its instances costlier, up to a limit
        climbing = max(climbing, USUAL_COSTS / 2 * call)
    return climbing, sampling, building


def _pace(evaluate: Callable[[int], int], enough: float) -> float:
    """From ever longer tries, up to `enough` seconds. `evaluate(count)` says how many it has made."""
    count = 10
    while True:
        began, made = time.perf_counter(), max(evaluate(count), 1)
        if (took := time.perf_counter() - began) > enough / 2 or count > MAX_EVALUATIONS // 20:
            return took / made
        count = int(count * min(enough / took, 8))


def _settled_blocks(shared: WorstSetup) -> Blocks | None:
    """The blocks to search, if any. Where their size is open, it is halved until a call is quick enough."""
    config, problem, assessor = shared.setup.config, shared.problem, shared.assessor
    keys = config.blocks
    if not (blocks := keys.evaluations and not assessor.measures_cost and blocks_of(problem, keys.items)):
        keys.evaluations = 0
        return None
    assert problem.sizes
    least, items = problem.sizes[0], (most := keys.items or problem.sizes[1])
    require(items >= least, f"blocks.items={items} is below the least size of an instance, {least}")
    if is_compiled(assessor, blocks):
        if (genome := blocks.start(blocks.largest, None, rng := Random(0).numpy)) is not None:
            name, niche = shared.setup.portfolio[0], blocks.largest
            blocks.case(blocks.climb(name, genome, niche, 1, 0.0, rng)[0], niche)
        return blocks
    is_open = "blocks.items" in config.open_sizes and items // 2 >= max(least, _FEWEST_ITEMS)
    while is_open and _seconds(shared, blocks, [blocks.largest]) > _LONGEST_CALL:
        keys.items = items = items // 2
        blocks, is_open = blocks_of(problem, items) or blocks, items // 2 >= max(least, _FEWEST_ITEMS)
    if items < most:
        caution(
            f"Calls on large instances are slow, so the cases in blocks have at most {items} "
            f"{problem.item_noun}."
        )
    return blocks


def _seconds(shared: WorstSetup, blocks: Blocks, niches: list[Niche]) -> float:
    """About what an evaluation takes in these `niches`. Calls that fail are left to the search."""
    if (call := sum(shared.setup.trial.seconds.values())) > _LONGEST_CALL:
        return call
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
