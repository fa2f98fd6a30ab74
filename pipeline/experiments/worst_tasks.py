"""What a worker does for `worst`: a search, a sample of random instances, or the shrinking of a find."""

import functools
import heapq
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.errors import InputError, RunError
from pipeline.experiments.calls import compile_solvers
from pipeline.experiments.passes import Setup
from pipeline.kernels.rng import Random
from pipeline.kernels.seeds import seed_for
from pipeline.problems.cases import Case, Cases, Plain
from pipeline.problems.finding import find_cases
from pipeline.problems.functions import values_of
from pipeline.problems.protocol import Feature, Floats
from pipeline.runtime.guard import Guard, Limits
from pipeline.runtime.resident import Resident
from pipeline.runtime.results import Result
from pipeline.search.worst.atlas import Atlas, Find
from pipeline.search.worst.climbing import Patience, climb, sample
from pipeline.search.worst.judge import Answer, Judge, Verdict, answers, plain_solution
from pipeline.search.worst.shrinking import shrink

_RANDOM_KEPT = 10


@dataclass(frozen=True, eq=False)
class Hunt(Resident):
    """What all tasks of a run share."""

    setup: Setup

    @functools.cached_property
    def cases(self) -> Cases:
        """The problem's."""
        return find_cases(self.setup.config, self.setup.study.problem)

    @functools.cached_property
    def judge(self) -> Judge:
        """It calls users' solvers under a guard."""
        study = self.setup.study
        return Judge(
            self.cases, study.solvers, str(self.setup.config.against), study.evaluator.timed, self._ask
        )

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

    def confirmed(self, find: Find, random: Random) -> Find:
        """`find` on fresh runs if the solver is noisy, and against the best score that is known."""
        judge, search, verdict = self.judge, self.setup.config.search, find.verdict
        if verdict.failure or not (judge.is_noisy or judge.against == "optimum"):
            return find
        case = self.cases.case_of(find.instance)
        if judge.is_noisy:
            verdict = judge.repeated(
                case, search.timing_runs if judge.timed else search.confirmation_runs, random
            )
        if judge.against == "optimum" and not verdict.failure:
            best, bound = self.cases.optimum(case)
            best = (max if self.cases.problem.maximise else min)(best, find.verdict.better, verdict.score)
            verdict = judge.with_better(verdict, best, best == bound)
        return Find(find.instance, verdict)

    def _value(self, feature: Feature, instance: Plain) -> float:
        """NaN where a user's feature is not defined, as many are on one or two items."""
        try:
            with np.errstate(all="ignore"):
                return values_of(feature, self.cases.problem, lambda: [self.cases.arguments_of(instance)])[0]
        except InputError:
            return math.nan

    def _ask(self, place: int, batch: Sequence[Case], seeds: Sequence[int], in_full: bool) -> list[Answer]:
        setup, timeout = self.setup, self.setup.config.solver.timeout
        if setup.study.solvers[place].trusted and not setup.study.evaluator.timed:
            return list(_answers(self, place, batch, seeds, in_full))
        found: list[Answer] = []
        while (done := len(found)) < len(batch):
            if Hunt not in setup.guards:
                compile_solvers(setup)
                setup.guards[Hunt] = Guard(self)
            arguments = (place, batch[done:], seeds[done:], in_full)
            report = setup.guards[Hunt].call(_answers, arguments, Limits(item=timeout or math.inf))
            found += report.items
            if report.ending == "error":  # in our code, or in the problem's
                raise RunError(f"A call of solver {setup.portfolio[place]} went wrong: {report.cause}")
            if report.ending != "done" and len(found) < len(batch):
                found.append(Answer(failure=(report.ending, report.cause or f"no answer in {timeout:g} s")))
        return found


def _answers(hunt: Hunt, place: int, *arguments: Any) -> Iterator[Answer]:
    study = hunt.setup.study
    return answers(hunt.cases, study.solvers[place], study.evaluator.timed, *arguments)


def search_task(hunt: Hunt, seed: int) -> Result:
    """One search: its `evaluations`, its `finds`, and its `failures` with their `counts`."""
    config, atlas, random = hunt.setup.config, hunt.new_atlas(), Random(seed)
    evaluations = climb(hunt.judge, atlas, config.search, Patience(config.solver.timeout), random)
    finds = [hunt.confirmed(find, random) for find in atlas.finds()]
    counts = [[*key, count] for key, count in atlas.counts.items()]
    return packed(evaluations=evaluations, finds=finds, failures=atlas.failures(), counts=counts)


def sample_task(hunt: Hunt, count: int, seed: int) -> Result:
    """Of random instances: how many were `tried`, `failed` and were `harmful`, and the worst `finds`."""
    judge, random, tally = hunt.judge, Random(seed), {"tried": 0, "failed": 0, "harmful": 0}

    def counted() -> Iterator[tuple[Case, Verdict]]:
        for case, verdict in sample(judge, count, Patience(hunt.setup.config.solver.timeout), random):
            tally["tried"] += 1
            tally["failed"] += bool(verdict.failure)
            tally["harmful"] += verdict.severity > judge.harmless
            if not verdict.failure:
                yield case, verdict

    worst = heapq.nlargest(_RANDOM_KEPT, counted(), key=lambda pair: pair[1].severity)
    finds = [hunt.confirmed(Find(hunt.cases.plain(case), verdict), random) for case, verdict in worst]
    return packed(**tally, finds=finds)


def shrink_task(hunt: Hunt, find: Find, least: float | None, seed: int) -> Result:
    """The shrunk find, as the one of `finds`, with the solver's `answer` and the `better` one."""
    judge, cases = hunt.judge, hunt.cases
    small = shrink(judge, find, least, hunt.setup.config.solver.timeout, seed)
    instance, verdict = hunt.confirmed(small, Random(seed_for(seed, "fresh")))
    case, better = cases.case_of(instance), None
    solution = None if verdict.failure else judge.ask(0, [case], [verdict.seed], True)[0].solution
    if judge.against == "optimum":
        best, answer = cases.solution(case)
        if verdict.failure:
            verdict, better = verdict._replace(better=best), plain_solution(answer)
        elif (exact := judge.with_better(verdict, best, verdict.proved)).severity >= verdict.severity:
            verdict, better = exact, plain_solution(answer)
    elif judge.against != "none" and not verdict.failure:
        better = judge.ask(1, [case], [verdict.seed], True)[0].solution
    return packed(finds=[Find(instance, verdict)], answer=solution, better=better)


def packed(**values: Any) -> Result:
    """Plain `values` as a task's result."""
    return {"json": np.frombuffer(json.dumps(values).encode(), np.uint8)}


def unpacked(result: Result) -> dict[str, Any]:
    """The inverse of `packed`."""
    values = json.loads(result["json"].tobytes())
    for key in {"finds", "failures"} & set(values):
        values[key] = [
            Find(instance, Verdict._make([*verdict, tuple(failure)]))
            for instance, (*verdict, failure) in values[key]
        ]
    return values
