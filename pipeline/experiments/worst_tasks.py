"""What a worker does for `worst`: a search, a random sample, confirming finds, or shrinking one."""

import functools
import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.errors import InputError
from pipeline.experiments.passes import Setup
from pipeline.kernels.rng import Random
from pipeline.kernels.seeds import seed_for
from pipeline.problems.cases import Case, Cases, Plain
from pipeline.problems.finding import find_cases
from pipeline.problems.functions import values_of
from pipeline.problems.protocol import Feature, Floats
from pipeline.runtime.resident import Resident
from pipeline.runtime.results import Result, from_plain, to_plain
from pipeline.search.worst.atlas import Atlas
from pipeline.search.worst.climbing import Patience, climb, sample, try_smallest
from pipeline.search.worst.examples import plain_solution, shown
from pipeline.search.worst.judge import Find, Judge, Verdict
from pipeline.search.worst.severity import Scale
from pipeline.search.worst.shrinking import shrink
from pipeline.solvers.confirmation import RISK
from pipeline.solvers.tolerance import Tolerance

_RANDOM_KEPT = 10


@dataclass(frozen=True, eq=False)
class Hunt(Resident):
    """What all tasks of a run share."""

    setup: Setup
    unit: float | None = None
    """As `Scale.unit`."""

    @property
    def edition(self) -> str:
        """As `Setup.edition`. Results on one scale cannot answer for those on the other."""
        return self.setup.edition + ("" if self.unit is None else " by shortfall")

    @functools.cached_property
    def cases(self) -> Cases:
        """The problem's."""
        return find_cases(self.setup.config, self.setup.study.problem, self.setup.caller)

    @functools.cached_property
    def judge(self) -> Judge:
        """For the driver. A task takes a `new_judge`."""
        evaluator = self.setup.study.evaluator
        tolerance = Tolerance() if evaluator.timed else evaluator.problem.tolerance
        scale = Scale(evaluator.maximise, tolerance, self.unit)
        return Judge(self.cases, self.setup.caller, str(self.setup.config.against), scale)

    def new_judge(self) -> Judge:
        """One whose verdicts cannot depend on the tasks that this worker has done before."""
        self.setup.caller.renew()
        return Judge(self.cases, self.setup.caller, self.judge.against, self.judge.scale)

    @functools.cached_property
    def axes(self) -> dict[str, list[float]]:
        """The range of each axis of the map: the measures of size, and the features."""
        sizes = {name: [each.least - 0.5, each.most + 0.5] for name, each in self.cases.counts().items()}
        return sizes | dict(zip(self.setup.study.feature_names, self.setup.grid.ranges.tolist(), strict=True))

    def new_atlas(self) -> Atlas:
        """An empty map."""
        return Atlas(self.describe, np.array(list(self.axes.values())))

    def describe(self, instances: Sequence[Plain]) -> Floats:
        """Shape (instances, `axes`)."""
        features, arguments = self.setup.study.features, list(map(self.cases.arguments_of, instances))
        names = [feature.name for feature in features if not feature.function]
        columns = dict(zip(names, self.cases.features(arguments, names).T, strict=True))
        for feature in (each for each in features if each.function):
            columns[feature.name] = np.array([self._value(feature, each) for each in instances])
        for name, count in self.cases.counts().items():
            columns.setdefault(name, np.array(list(map(count.of, instances))))
        return np.column_stack([columns[name] for name in self.axes])

    def _value(self, feature: Feature, instance: Plain) -> float:
        """NaN where a user's feature is not defined, as many are on one or two items."""
        try:
            with np.errstate(all="ignore"):
                return values_of(feature, self.cases.problem, lambda: [self.cases.arguments_of(instance)])[0]
        except InputError:
            return math.nan


def search_task(hunt: Hunt, seed: int) -> Result:
    """One search: its `evaluations`, its unconfirmed `finds`, and its `failures` with their `counts`."""
    config, atlas, judge = hunt.setup.config, hunt.new_atlas(), hunt.new_judge()
    evaluations = climb(judge, atlas, config.search, Patience(config.solver.timeout), Random(seed))
    if hunt.setup.has_users_solvers:
        try_smallest(judge, atlas, Patience(config.solver.timeout), Random(seed_for(seed, "smallest")))
    return _packed(judge, evaluations=evaluations, finds=atlas.finds(), **_failures_in(atlas))


def sample_task(hunt: Hunt, count: int, seed: int) -> Result:
    """Of random instances: how many were `tried`, `failed` and `harmful`. The rest is as for a search."""
    atlas = hunt.new_atlas()
    judge, random, tally = hunt.new_judge(), Random(seed), {"tried": 0, "failed": 0, "harmful": 0}

    def counted() -> Iterator[tuple[Case, Verdict]]:
        for case, verdict in sample(judge, count, Patience(hunt.setup.config.solver.timeout), random):
            tally["tried"] += 1
            tally["failed"] += bool(verdict.failure)
            tally["harmful"] += verdict.severity > judge.harmless
            if verdict.failure:
                atlas.note_failure(Find(hunt.cases.plain(case), verdict))
            else:
                yield case, verdict

    worst = heapq.nlargest(_RANDOM_KEPT, counted(), key=lambda pair: pair[1].severity)
    finds = [Find(hunt.cases.plain(case), verdict) for case, verdict in worst]
    return _packed(judge, **tally, finds=finds, **_failures_in(atlas))


def check_task(hunt: Hunt, finds: list[Find], seed: int) -> Result:
    """The confirmed `finds` of one search or one sample."""
    judge, search = hunt.new_judge(), hunt.setup.config.search
    return _packed(judge, finds=judge.confirmed(finds, search, RISK / (2 * search.repeats), seed))


def shrink_task(hunt: Hunt, find: Find, least: float | None, seed: int) -> Result:
    """The shrunk find, as the one of `finds`, and what is `shown` of it: None if it does not repeat."""
    judge, config = hunt.new_judge(), hunt.setup.config
    small = shrink(judge, find, least, config.solver.timeout, seed)
    for candidate in (small, find) if small != find else (find,):  # noise may have misled the shrinking
        if not candidate.verdict.failure:
            (candidate,) = judge.confirmed([candidate], config.search, RISK, seed_for(seed, "fresh"))
            if candidate.verdict.severity <= judge.harmless:
                continue
        candidate, best_solution = _against_exact_solver(judge, candidate)
        if example := shown(judge, candidate):
            candidate = Find(candidate.instance, candidate.verdict._replace(failure=example.failure))
            if judge.against == "optimum":
                example = example._replace(better=candidate.verdict.better, better_solution=best_solution)
            return to_plain({"finds": [candidate], "shown": example})
    return to_plain({"finds": [small], "shown": None})


def _against_exact_solver(judge: Judge, find: Find) -> tuple[Find, Any]:
    """`find` with the best score that the exact solver reaches, and that solution."""
    if judge.against != "optimum":
        return find, None
    instance, verdict = find
    best, solution = judge.cases.solution(judge.cases.case_of(instance))
    if verdict.failure:
        return Find(instance, verdict._replace(better=best)), plain_solution(solution)
    exact = judge.verdict(verdict.score, best, verdict.proved, verdict.seed)
    return (
        (Find(instance, exact), plain_solution(solution))
        if exact.severity >= verdict.severity
        else (find, None)
    )


def _failures_in(atlas: Atlas) -> dict[str, Any]:
    return {"failures": atlas.failures(), "counts": [[*key, count] for key, count in atlas.counts.items()]}


def _packed(judge: Judge, **values: Any) -> Result:
    return to_plain({**values, "met_no_ratio": judge.met_no_ratio})


def unpacked(result: Result) -> dict[str, Any]:
    """The values of any of these tasks."""
    values = from_plain(result)
    for key in {"finds", "failures"} & set(values):
        values[key] = [
            Find(instance, Verdict._make([*verdict, tuple(failure)]))
            for instance, (*verdict, failure) in values[key]
        ]
    return values
