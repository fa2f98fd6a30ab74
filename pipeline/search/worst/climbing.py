"""The search for bad cases: several climbs side by side, each by simulated annealing with restarts."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from pipeline.kernels.rng import Random
from pipeline.problems.cases import Case, Plain, size_of
from pipeline.search.parameters import SearchParameters
from pipeline.search.worst.atlas import Atlas
from pipeline.search.worst.judge import Find, Judge, Verdict

_COLDEST, _HOTTEST = 1e-3, 3e-2  # temperatures: the mean share of the severity that a step may lose
_FROM_THE_MAP = 0.4  # the share of restarts that begin at a find from the atlas
_OFFERS = 4000  # about so many of a climb's steps are offered to the atlas, besides its records
_USUAL_COSTS = 100  # an evaluation may cost this many times a random instance's before it counts as more
_HANGING_SECONDS = 6  # a search ends once it has waited so long for calls that timed out
_CRASHES = 100  # or once so many calls have crashed


@dataclass
class _Climb:
    case: Case = None
    height: float = -math.inf
    record: float = -math.inf
    temperature: float = 0.0
    spent: float = 0.0
    stale: float = math.inf
    """What has been spent since the last record."""


class Patience:
    """Ends a search whose calls keep hanging or crashing. Such calls are slow, and a few show the fault."""

    def __init__(self, timeout: float | None) -> None:
        self._shares, self._used = {"timeout": (timeout or 0) / _HANGING_SECONDS, "crash": 1 / _CRASHES}, 0.0

    def note(self, verdict: Verdict) -> None:
        """Take account of one evaluation."""
        self._used += self._shares.get(verdict.failure[1], 0) if verdict.failure else 0

    def __bool__(self) -> bool:
        return self._used < 1


def climb(
    judge: Judge, atlas: Atlas, parameters: SearchParameters, patience: Patience, random: Random
) -> int:
    """Fill `atlas`, and return the number of evaluations. Each climb may make `search.generations` + 1."""
    cases, budget, evaluations = judge.cases, parameters.generations + 1, 0
    stall, every, unit = max(40, budget // 8), 1 + budget // _OFFERS, _cost_unit(judge, patience, random)
    climbs = [_Climb() for _ in range(parameters.population)]
    while (
        patience and not judge.met_no_ratio and (climbs := [each for each in climbs if each.spent < budget])
    ):
        batch = []
        for each in climbs:
            if each.stale < stall:
                batch.append(cases.vary(each.case, random))
                continue
            finds = atlas.finds() if random.unit() < _FROM_THE_MAP else []
            batch.append(
                cases.start(finds[int(len(finds) * random.unit() ** 4)].instance if finds else None, random)
            )
            each.height = each.record = -math.inf
            each.temperature = _COLDEST * (_HOTTEST / _COLDEST) ** random.unit()

        for each, case, verdict in zip(climbs, batch, judge.verdicts(batch, random), strict=True):
            cost = max(1.0, verdict.score / unit)
            evaluations, each.spent, each.stale = evaluations + 1, each.spent + cost, each.stale + cost
            if verdict.failure:
                patience.note(verdict)
                atlas.note_failure(Find(cases.plain(case), verdict))
                continue
            is_record = verdict.height > each.record
            if verdict.severity > judge.harmless and (is_record or evaluations // len(climbs) % every == 0):
                atlas.offer(Find(cases.plain(case), verdict))
            if is_record:
                each.record, each.stale = verdict.height, 0
            # A climb cools as it stalls, so that it ends on a peak.
            slack = -each.temperature * max(0.0, 1 - each.stale / stall) * math.log(1 - random.unit())
            if verdict.height >= each.height - slack:
                each.case, each.height = case, verdict.height
    return evaluations


def try_smallest(judge: Judge, atlas: Atlas, patience: Patience, random: Random) -> None:
    """Note the failures on ever smaller parts of one instance. A short search could miss the least sizes."""
    cases, known = judge.cases, set(atlas.counts)
    instance: Plain | None = cases.plain(cases.random(random)) if cases.sizes else None
    while instance and patience:
        count = size_of(instance)[0]
        instance = next((part for part in cases.smaller(instance) if size_of(part)[0] < count), None)
        if instance and (verdict := judge.verdicts([cases.case_of(instance)], random)[0]).failure:
            patience.note(verdict)
            if verdict.failure[:2] not in known:  # the search has counted those, and they will be shrunk
                atlas.note_failure(Find(instance, verdict))


def _cost_unit(judge: Judge, patience: Patience, random: Random) -> float:
    """The score that counts as one evaluation, where the score is a cost such as time. Otherwise infinity.

    Costly calls then use up a climb's budget sooner, so that it cannot take for ever.
    """
    if judge.against != "none" and not judge.timed:
        return math.inf
    costs = [each.score for _, each in sample(judge, 20, patience, random) if not each.failure]
    usual = statistics.quantiles(costs, n=4)[-1] if len(costs) > 1 else 0
    return _USUAL_COSTS * usual if usual > 0 else math.inf


def sample(judge: Judge, count: int, patience: Patience, random: Random) -> Iterator[tuple[Case, Verdict]]:
    """So many random cases, each with its verdict."""
    for start in range(0, count, 10):
        batch = [judge.cases.random(random) for _ in range(min(10, count - start) * bool(patience))]
        for case, verdict in zip(batch, judge.verdicts(batch, random), strict=True):
            patience.note(verdict)
            yield case, verdict
