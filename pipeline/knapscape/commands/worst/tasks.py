"""What a worker does for `worst`: a search, a random sample, confirming finds, or shrinking one."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from knapscape.arrays import Floats
from knapscape.commands.common.setup import Setup
from knapscape.errors import InputError
from knapscape.execution.results import Result, from_plain, to_plain
from knapscape.execution.shared import SharedArgument
from knapscape.kernels.rng import Random
from knapscape.kernels.seeds import seed_for
from knapscape.problems.blocks import OPTIMUM
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.fields.blocks import few_valued
from knapscape.problems.functions import values_of
from knapscape.problems.plain import Plain, items_of, plain
from knapscape.problems.problem import SizeAxis
from knapscape.problems.steps import blocks_of
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.band import Band
from knapscape.search.worst.blocks.schedule import BlockSearch
from knapscape.search.worst.climbing import Patience, climb, highest, sample, try_smallest
from knapscape.search.worst.confirming import confirmed, remeasured
from knapscape.search.worst.examples import shown
from knapscape.search.worst.explaining import explained
from knapscape.search.worst.finds import Find, Verdict
from knapscape.search.worst.severity import Scale
from knapscape.search.worst.shrinking import shrink
from knapscape.search.worst.weak_spots import WeakSpots
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.confirmation import RISK
from knapscape.solvers.known import Known
from knapscape.solvers.tolerance import Tolerance

_RANDOM_KEPT, _MOST_GIVEN = 10, 100


@dataclass(frozen=True, eq=False)
class WorstSetup(SharedArgument):
    """What all tasks of a run share."""

    setup: Setup
    unit: float | None = None
    """As `Scale.unit`."""

    @property
    def edition(self) -> str:
        """As `Setup.edition`. Results on one scale cannot answer for those on the other."""
        return self.setup.edition + ("" if self.unit is None else " by shortfall")

    @property
    def problem(self) -> CheckedProblem:
        """That of the run."""
        return self.setup.study.problem

    @functools.cached_property
    def size_axes(self) -> dict[str, SizeAxis]:
        """The measures of size by which the map is split, besides the features."""
        items = {"items": SizeAxis(items_of, *self.problem.sizes)} if self.problem.sizes else {}
        return items if self.problem.near else items | self.problem.call("size_axes")

    @functools.cached_property
    def assessor(self) -> Assessor:
        """For the driver. A task takes a `new_assessor`."""
        study = self.setup.study
        scale = Scale(
            study.evaluator.maximise, Tolerance() if study.timed else self.problem.tolerance, self.unit
        )
        config = self.setup.config
        band = Band(*config.band) if config.band else None
        return Assessor(self.problem, self.setup.caller, str(config.against), scale, band)

    def new_assessor(self, searches: bool = False) -> Assessor:
        """One whose verdicts cannot depend on the tasks that this worker has done before."""
        self.setup.caller.renew()
        own = self.assessor
        new = Assessor(self.problem, self.setup.caller, own.against, own.scale, own.band)
        new.known = (Known(), Known()) if searches else None
        return new

    @functools.cached_property
    def axes(self) -> dict[str, list[float]]:
        """The range of each axis of the map: the measures of size, and the features."""
        sizes = {name: [axis.least - 0.5, axis.most + 0.5] for name, axis in self.size_axes.items()}
        return sizes | dict(zip(self.setup.study.feature_names, self.setup.grid.ranges.tolist(), strict=True))

    def new_spots(self) -> WeakSpots:
        """An empty map."""
        return WeakSpots(self.describe, np.array(list(self.axes.values())), self._wanted, self.sizes_of)

    def sizes_of(self, find: Find) -> dict[str, float]:
        """Those for each value of which the worst case is kept. One is the optimum, if that is a count."""
        sizes = {}
        if self.assessor.against == OPTIMUM and self.assessor.has_counts:
            sizes[OPTIMUM] = find.verdict.better
        if self._few_valued:
            values = self.problem.keyed(find.instance)
            sizes |= {key: values[key] for key in self._few_valued}
        return sizes | ({"items": items_of(find.instance)} if self.problem.sizes else {})

    def worst_of_sizes(self, ranked: Sequence[Find]) -> list[Find]:
        """For each value of each size, the last of the `ranked` finds that has it. One may come twice."""
        return list({size: find for find in ranked for size in self.sizes_of(find).items()}.values())

    @functools.cached_property
    def _few_valued(self) -> list[str]:
        fields = self.problem.fields
        return list(few_valued(fields)) if fields and not self.problem.is_trusted else []

    def _wanted(self, instances: Sequence[Plain]) -> np.ndarray:
        """Only `near=any` takes a near-copy of a given instance."""
        near = self.problem.near
        if near is None or near.origin.near == "any":
            return np.ones(len(instances), bool)
        features = self.describe(instances)[
            :, list(map(list(self.axes).index, self.setup.study.feature_names))
        ]
        return near.wanted(features) & ~self.setup.are_copies(list(map(self.problem.restored, instances)))

    def describe(self, instances: Sequence[Plain]) -> Floats:
        """Shape (instances, `axes`)."""
        features, arguments = self.setup.study.features, list(map(self.problem.restored, instances))
        names = [feature.name for feature in features if not feature.function]
        columns = dict(zip(names, self.problem.feature_table(arguments, names).T, strict=True))
        for feature in (feature for feature in features if feature.function):
            columns[feature.name] = np.array([self._value(feature, instance) for instance in instances])
        for name, count in self.size_axes.items():
            columns.setdefault(name, np.array(list(map(count.of, instances))))
        return np.column_stack([columns[name] for name in self.axes])

    def _value(self, feature: Feature, instance: Plain) -> float:
        """NaN where a user's feature is not defined, as many are on one or two items."""
        try:
            with np.errstate(all="ignore"):
                return values_of(feature, self.problem, lambda: [self.problem.restored(instance)])[0]
        except InputError:
            return math.nan


def search_task(shared: WorstSetup, seed: int) -> Result:
    """One search: its `Effort`, its unconfirmed `finds`, and its `failures` with their `counts`."""
    config, spots, assessor = shared.setup.config, shared.new_spots(), shared.new_assessor(searches=True)
    effort = climb(assessor, spots, config.search, Random(seed))
    if shared.setup.has_users_solvers and not shared.problem.near:
        try_smallest(assessor, spots, Random(seed_for(seed, "smallest")))
    return packed(assessor, **effort._asdict(), finds=spots.finds(), **_failures_in(spots))


def blocks_task(shared: WorstSetup, seed: int) -> Result:
    """As a search, over instances in blocks. It also gives `recipes` of a ratio that may last."""
    keys, spots, assessor = shared.setup.config.blocks, shared.new_spots(), shared.new_assessor(searches=True)
    blocks = blocks_of(shared.problem, keys.items)
    assert blocks
    searched = BlockSearch(assessor, blocks, spots, keys.evaluations, Random(seed)).run()
    return packed(assessor, **searched._asdict(), finds=spots.finds(), **_failures_in(spots))


def sample_task(shared: WorstSetup, count: int, cost: float, seed: int) -> Result:
    """As a search, for `count` random instances, and how many were `tried`, `failed` and `harmful`.

    It stops early once they have cost twice as much as the search did, if that `cost` is above 0.
    """
    spots, assessor = shared.new_spots(), shared.new_assessor()
    tally = {"tried": 0, "failed": 0, "harmful": 0}

    def counted() -> Iterator[Find]:
        spent = 0.0
        for case, verdict in sample(assessor, count, Patience(assessor), Random(seed)):
            tally["tried"] += 1
            tally["failed"] += bool(verdict.failure)
            tally["harmful"] += assessor.is_finding(verdict, 1)
            if verdict.failure:
                spots.note_failure(Find(plain(case), verdict))
                continue
            yield Find(list(case), verdict)
            if (spent := spent + verdict.score) > 2 * cost > 0:
                return

    finds = [Find(plain(case), verdict) for case, verdict, _ in highest(assessor, counted(), _RANDOM_KEPT)]
    return packed(assessor, **tally, finds=finds, **_failures_in(spots))


def given_task(shared: WorstSetup, seed: int) -> Result:
    """The worst of the given instances as `finds`, unconfirmed, and how many were `tried` and `failed`."""
    assessor, origin = shared.new_assessor(), shared.setup.origin
    assert origin is not None
    patience, finds, failed = Patience(assessor), list[Find](), 0
    for case in itertools.takewhile(lambda _: patience, origin.models[:_MOST_GIVEN]):
        (verdict,) = assessor.verdicts([case], Random(seed_for(seed, len(finds))))
        patience.note(verdict)
        failed += bool(verdict.failure)
        finds += [] if verdict.failure else [Find(plain(case), verdict)]
    worst = sorted(finds, key=lambda find: -find.verdict.severity)[:_RANDOM_KEPT]
    return packed(assessor, tried=len(finds) + failed, failed=failed, finds=worst)


def timeouts_task(shared: WorstSetup, finds: list[Find], seed: int) -> Result:
    """Those of the `finds` on which the solver times out a second time."""
    assessor = shared.new_assessor()
    cases, seeds = (
        [shared.problem.restored(find.instance) for find in finds],
        [find.verdict.seed for find in finds],
    )
    again = assessor.on_seeds(cases, seeds)
    return packed(assessor, finds=[find for find, own in zip(finds, again, strict=True) if own.has_timed_out])


def check_task(shared: WorstSetup, finds: list[Find], seed: int) -> Result:
    """The confirmed `finds` of one search or one sample."""
    assessor, search = shared.new_assessor(), shared.setup.config.search
    return packed(assessor, finds=confirmed(assessor, finds, search, RISK / (3 * search.repeats + 1), seed))


def shrink_task(
    shared: WorstSetup, find: Find, least: float | None, tries: int, runs: int, seed: int
) -> Result:
    """The shrunk find, as the one of `finds`, what is `shown` of it, and `why`.

    Nothing is shown if it does not repeat. Where scores vary, its figure rests on so many `runs`, if any.
    """
    assessor, config = shared.new_assessor(), shared.setup.config
    small = shrink(assessor, find, least, tries, seed)
    for candidate in (small, find) if small != find else (find,):  # noise may have misled the shrinking
        if not candidate.verdict.failure:
            (candidate,) = confirmed(assessor, [candidate], config.search, RISK, seed_for(seed, "fresh"))
            if runs and assessor.is_finding(candidate.verdict, 1):
                random = Random(seed_for(seed, "more"))
                candidate = candidate._replace(verdict=remeasured(assessor, candidate, runs, random)[0])
            if not assessor.is_finding(candidate.verdict, 1):
                continue
        candidate = _against_exact_solver(assessor, candidate)
        if example := shown(assessor, candidate):
            candidate = candidate._replace(verdict=candidate.verdict._replace(failure=example.failure))
            if assessor.against == "optimum":
                example = example._replace(
                    better=candidate.verdict.better, better_solution=candidate.solution
                )
            return to_plain(
                {"finds": [candidate], "shown": example, "why": explained(assessor, candidate, example)}
            )
    return to_plain({"finds": [small], "shown": None, "why": {}})


def _against_exact_solver(assessor: Assessor, find: Find) -> Find:
    """`find` with the best score that the exact solver reaches, and that solution."""
    instance, verdict, known = find
    if assessor.against != "optimum" or (known is not None and verdict.proved):
        return find
    best, solution = assessor.best_solution(assessor.case_of(instance, known))
    if verdict.failure:
        return Find(instance, verdict._replace(better=best), plain_solution(solution))
    exact = assessor.verdict(verdict.score, best, verdict.proved, verdict.seed)
    if exact.severity >= verdict.severity:
        return Find(instance, exact, plain_solution(solution))
    return find


def _failures_in(spots: WeakSpots) -> dict[str, Any]:
    return {"failures": spots.failures(), "counts": [[*key, count] for key, count in spots.counts.items()]}


def packed(assessor: Assessor, **values: Any) -> Result:
    """A task's result."""
    return to_plain({**values, "met_no_ratio": assessor.met_no_ratio})


def unpacked(result: Result) -> dict[str, Any]:
    """The values of any of these tasks. Those that meet no failures need not say so."""
    values = {"finds": [], "failures": [], "counts": [], "cost": 0.0, "met_no_ratio": False} | from_plain(
        result
    )
    for key in ("finds", "failures"):
        values[key] = [
            Find(instance, Verdict._make([*verdict, tuple(failure)]), *solution)
            for instance, (*verdict, failure), *solution in values[key]
        ]
    return values
