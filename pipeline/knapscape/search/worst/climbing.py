"""The search for bad cases: several climbs side by side, each by simulated annealing with restarts."""

import heapq
import math
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knapscape.kernels.rng import Random
from knapscape.problems import steps
from knapscape.problems.plain import plain, size_of
from knapscape.search.parameters import SearchParameters
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.band import AIMED, Band
from knapscape.search.worst.finds import Find, Verdict, find_of
from knapscape.search.worst.weak_spots import WeakSpots
from knapscape.solvers.solver import Arguments

_COLDEST, _HOTTEST = 1e-3, 3e-2  # temperatures: the mean share of the severity that a step may lose
_FROM_THE_MAP = 0.4  # the share of restarts that begin at a find from the map
_OFFERS = 4000  # about so many of a climb's steps are offered to the map, besides its records
USUAL_COSTS = 100  # an evaluation may cost this many times a random instance's before it counts as more
_HANGING_SECONDS = 6  # a search ends once it has waited so long for calls that timed out
_CRASHES = 100  # or once so many calls have crashed
_PEAKS, _NEAREST = 50, 2  # that a search keeps of a hard set, and of those that miss a band
_CALLS_AT_A_BAND = 40  # a climb may cost as much as so many calls there


@dataclass
class _Climber:
    case: Arguments = ()
    height: float = -math.inf
    record: float = -math.inf
    peak: Find | None = None
    """For a hard set, what has set the `record`."""
    temperature: float = 0.0
    spent: float = 0.0
    stale: float = math.inf
    """What has been spent since the last record."""


class Patience:
    """Ends a search whose calls keep hanging or crashing. Such calls are slow, and a few show the fault."""

    def __init__(self, assessor: Assessor) -> None:
        self._shares = {"timeout": (assessor.caller.timeout or 0) / _HANGING_SECONDS, "crash": 1 / _CRASHES}
        self._used = 0.0

    def note(self, verdict: Verdict) -> None:
        """Take account of one evaluation."""
        self._used += self.share_of(verdict)

    def share_of(self, verdict: Verdict) -> float:
        """How much of all patience one evaluation uses."""
        return self._shares.get(verdict.failure[1], 0) if verdict.failure else 0

    def __bool__(self) -> bool:
        return self._used < 1


class Effort(NamedTuple):
    """What one search has taken."""

    evaluations: int
    cost: float
    """The sum of the scores, where those are costs."""


def climb(assessor: Assessor, spots: WeakSpots, parameters: SearchParameters, random: Random) -> Effort:
    """Fill `spots`. Each climb may make `search.generations` + 1 evaluations."""
    budget, evaluations, total = parameters.generations + 1, 0, 0.0
    patience, peaks = Patience(assessor), list[Find]()
    unit = _cost_unit(assessor, Patience(assessor) if assessor.seeks_hard else patience, budget, random)
    stall, every = max(40, budget // 8), 1 + budget // _OFFERS
    climbs = [_Climber() for _ in range(parameters.population)]
    while climbs and patience and not assessor.met_no_ratio and not _are_enough(assessor, peaks):
        batch = [_next_case(assessor, climber, stall, spots, peaks, random) for climber in climbs]
        for climber, case, verdict in zip(climbs, batch, assessor.verdicts(batch, random), strict=True):
            cost = max(1.0, verdict.score / unit)
            if verdict.has_timed_out and assessor.seeks_hard:  # it can get no harder, so the climb is over
                cost, climber.stale = budget * patience.share_of(verdict), math.inf
            elif verdict.failure:
                patience.note(verdict)
            evaluations += 1
            climber.spent += cost
            climber.stale += cost
            if verdict.failure:
                spots.note_failure(Find(plain(case), verdict))
                continue
            total += verdict.score
            is_record = verdict.height > climber.record
            is_due = evaluations // len(climbs) % every == 0
            if not assessor.band and assessor.is_finding(verdict) and (is_record or is_due):
                spots.offer(find_of(case, verdict))
            if is_record:
                climber.record, climber.stale = verdict.height, 0
                climber.peak = Find(plain(case), verdict) if assessor.seeks_hard else None
            # A climb cools as it stalls, so that it ends on a peak.
            slack = -climber.temperature * max(0.0, 1 - climber.stale / stall) * math.log(1 - random.unit())
            if verdict.height >= climber.height - slack:
                climber.case, climber.height = case, verdict.height
            if assessor.band and assessor.is_finding(verdict, AIMED):
                climber.stale = math.inf
        for climber in climbs:
            if climber.peak and (climber.stale >= stall or climber.spent >= budget):
                peaks.append(climber.peak)
                climber.peak = None
        climbs = [climber for climber in climbs if climber.spent < budget]
    spots.keep(highest(assessor, [*peaks, *(climber.peak for climber in climbs if climber.peak)], _PEAKS))
    return Effort(evaluations, total if assessor.measures_cost else 0.0)


def band_cost(band: Band, parameters: SearchParameters) -> float:
    """About the most that all searches for a `band` cost, with the fresh runs of their finds."""
    calls = parameters.population * _CALLS_AT_A_BAND + _PEAKS * parameters.timing_runs
    return parameters.repeats * calls * band.centre


def highest(assessor: Assessor, finds: Iterable[Find], count: int) -> list[Find]:
    """Up to `count` of the worst `finds`. For a band, those in it, or else the few nearest."""
    if not assessor.band:
        return heapq.nlargest(count, finds, key=lambda find: find.verdict.severity)
    best = heapq.nlargest(count, finds, key=lambda find: find.verdict.height)
    return best[: max(sum(assessor.is_finding(find.verdict, 1) for find in best), _NEAREST)]


def _next_case(
    assessor: Assessor, climber: _Climber, stall: int, spots: WeakSpots, peaks: list[Find], random: Random
) -> Arguments:
    """One step on, or the start of a new climb if this one has stalled."""
    problem = assessor.problem
    if climber.stale < stall:
        return steps.vary(problem, climber.case, random)
    finds = []
    if random.unit() < _FROM_THE_MAP:
        finds = sorted(peaks, key=lambda peak: -peak.verdict.height) if assessor.band else spots.finds()
    earlier = problem.restored(finds[int(len(finds) * random.unit() ** 4)].instance) if finds else None
    case = steps.start(problem, earlier, random)
    for _ in range(size_of(case)[0] // 4 if assessor.band and earlier else 0):  # or it would be found again
        case = steps.vary(problem, case, random)
    climber.height = climber.record = -math.inf
    climber.temperature = _COLDEST * (_HOTTEST / _COLDEST) ** random.unit()
    return case


def _are_enough(assessor: Assessor, peaks: Sequence[Find]) -> bool:
    return bool(assessor.band) and sum(assessor.is_finding(peak.verdict, AIMED) for peak in peaks) >= _PEAKS


def try_smallest(assessor: Assessor, spots: WeakSpots, random: Random) -> None:
    """Note the failures on ever smaller parts of one instance. A short search could miss the least sizes."""
    problem, known, patience = assessor.problem, set(spots.counts), Patience(assessor)
    case: Arguments | None = problem.made("random", random.numpy) if problem.sizes else None
    while case and patience:
        count = size_of(case)[0]
        case = next((part for part in steps.smaller(problem, case) if size_of(part)[0] < count), None)
        if case and (verdict := assessor.verdicts([case], random)[0]).failure:
            patience.note(verdict)
            if verdict.fault not in known:  # the search has counted those, and they will be shrunk
                spots.note_failure(Find(plain(case), verdict))


def _cost_unit(assessor: Assessor, patience: Patience, budget: int, random: Random) -> float:
    """The score that counts as one evaluation, where the score is a cost such as time. Otherwise infinity.

    Costly calls then use up a climb's budget sooner, so that it cannot take for ever.
    """
    if not assessor.measures_cost:
        return math.inf
    if assessor.band:
        return assessor.band.centre * _CALLS_AT_A_BAND / budget
    costs = [verdict.score for _, verdict in sample(assessor, 20, patience, random) if not verdict.failure]
    usual = statistics.quantiles(costs, n=4)[-1] if len(costs) > 1 else 0
    return USUAL_COSTS * usual if usual > 0 else math.inf


def sample(
    assessor: Assessor, count: int, patience: Patience, random: Random
) -> Iterator[tuple[Arguments, Verdict]]:
    """So many random cases, each with its verdict."""
    for start in range(0, count, 10):
        if not patience:
            return
        batch = [steps.sampled(assessor.problem, random) for _ in range(min(10, count - start))]
        for case, verdict in zip(batch, assessor.verdicts(batch, random), strict=True):
            patience.note(verdict)
            yield case, verdict
