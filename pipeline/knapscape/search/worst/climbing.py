"""The search for bad cases: several climbs side by side, each by simulated annealing with restarts."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from knapscape.kernels.rng import Random
from knapscape.problems.plain import plain, size_of
from knapscape.search.parameters import SearchParameters
from knapscape.search.worst.assessment import Assessor, Find, Verdict
from knapscape.search.worst.weak_spots import WeakSpots
from knapscape.solvers.solver import Arguments

_COLDEST, _HOTTEST = 1e-3, 3e-2  # temperatures: the mean share of the severity that a step may lose
_FROM_THE_MAP = 0.4  # the share of restarts that begin at a find from the map
_OFFERS = 4000  # about so many of a climb's steps are offered to the map, besides its records
_USUAL_COSTS = 100  # an evaluation may cost this many times a random instance's before it counts as more
_HANGING_SECONDS = 6  # a search ends once it has waited so long for calls that timed out
_CRASHES = 100  # or once so many calls have crashed


@dataclass
class _Climber:
    case: Arguments = ()
    height: float = -math.inf
    record: float = -math.inf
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
        self._used += self._shares.get(verdict.failure[1], 0) if verdict.failure else 0

    def __bool__(self) -> bool:
        return self._used < 1


def climb(assessor: Assessor, spots: WeakSpots, parameters: SearchParameters, random: Random) -> int:
    """Fill `spots`, and return the number of evaluations. Each climb may make `search.generations` + 1."""
    problem, budget, evaluations = assessor.problem, parameters.generations + 1, 0
    patience = Patience(assessor)
    stall, every, unit = max(40, budget // 8), 1 + budget // _OFFERS, _cost_unit(assessor, patience, random)
    climbs = [_Climber() for _ in range(parameters.population)]
    while climbs and patience and not assessor.met_no_ratio:
        batch = []
        for climber in climbs:
            if climber.stale < stall:
                batch.append(problem.vary(climber.case, random))
                continue
            finds = spots.finds() if random.unit() < _FROM_THE_MAP else []
            earlier = (
                problem.restored(finds[int(len(finds) * random.unit() ** 4)].instance) if finds else None
            )
            batch.append(problem.start(earlier, random))
            climber.height = climber.record = -math.inf
            climber.temperature = _COLDEST * (_HOTTEST / _COLDEST) ** random.unit()

        for climber, case, verdict in zip(climbs, batch, assessor.verdicts(batch, random), strict=True):
            cost = max(1.0, verdict.score / unit)
            evaluations += 1
            climber.spent += cost
            climber.stale += cost
            if verdict.failure:
                patience.note(verdict)
                spots.note_failure(Find(plain(case), verdict))
                continue
            is_record = verdict.height > climber.record
            is_due = evaluations // len(climbs) % every == 0
            if verdict.severity > assessor.harmless and (is_record or is_due):
                spots.offer(Find(plain(case), verdict))
            if is_record:
                climber.record, climber.stale = verdict.height, 0
            # A climb cools as it stalls, so that it ends on a peak.
            slack = -climber.temperature * max(0.0, 1 - climber.stale / stall) * math.log(1 - random.unit())
            if verdict.height >= climber.height - slack:
                climber.case, climber.height = case, verdict.height
        climbs = [climber for climber in climbs if climber.spent < budget]
    return evaluations


def try_smallest(assessor: Assessor, spots: WeakSpots, random: Random) -> None:
    """Note the failures on ever smaller parts of one instance. A short search could miss the least sizes."""
    problem, known, patience = assessor.problem, set(spots.counts), Patience(assessor)
    case: Arguments | None = problem.made("random", random.numpy) if problem.sizes else None
    while case and patience:
        count = size_of(case)[0]
        case = next((part for part in problem.smaller(case) if size_of(part)[0] < count), None)
        if case and (verdict := assessor.verdicts([case], random)[0]).failure:
            patience.note(verdict)
            if verdict.fault not in known:  # the search has counted those, and they will be shrunk
                spots.note_failure(Find(plain(case), verdict))


def _cost_unit(assessor: Assessor, patience: Patience, random: Random) -> float:
    """The score that counts as one evaluation, where the score is a cost such as time. Otherwise infinity.

    Costly calls then use up a climb's budget sooner, so that it cannot take for ever.
    """
    if not assessor.measures_cost:
        return math.inf
    costs = [verdict.score for _, verdict in sample(assessor, 20, patience, random) if not verdict.failure]
    usual = statistics.quantiles(costs, n=4)[-1] if len(costs) > 1 else 0
    return _USUAL_COSTS * usual if usual > 0 else math.inf


def sample(
    assessor: Assessor, count: int, patience: Patience, random: Random
) -> Iterator[tuple[Arguments, Verdict]]:
    """So many random cases, each with its verdict."""
    for start in range(0, count, 10):
        if not patience:
            return
        batch = [assessor.problem.made("random", random.numpy) for _ in range(min(10, count - start))]
        for case, verdict in zip(batch, assessor.verdicts(batch, random), strict=True):
            patience.note(verdict)
            yield case, verdict
