"""How badly the solver does on a case, beside the optimum or a rival."""

import functools
import math
import statistics
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from knapscape.errors import InputError
from knapscape.kernels.rng import Random
from knapscape.problems import steps
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.plain import Plain, items_of
from knapscape.problems.problem import BestKnown, PlantedArguments
from knapscape.search.worst.band import KEPT, Band
from knapscape.search.worst.finds import Verdict
from knapscape.search.worst.severity import Scale
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.caller import Caller, Options
from knapscape.solvers.known import Known
from knapscape.solvers.outcome import Call, Outcome, shown
from knapscape.solvers.solver import Arguments

_TRIED_FOR_COUNTS = 8


class Assessor:
    """Assesses the first solver of a `caller`. Its second is the rival, if there is one.

    Args:
        problem: That of the cases.
        caller: Calls the solvers. If it is `timed`, their scores are their seconds.
        against: What the solver is compared with: "optimum", "none" or a rival's name.
        scale: What a severity means.
        band: Under `against=none`, any range in which the cost is to lie.
    """

    def __init__(
        self, problem: CheckedProblem, caller: Caller, against: str, scale: Scale, band: Band | None = None
    ) -> None:
        self.problem, self.caller, self.against, self.scale = problem, caller, against, scale
        self.band = band
        self.seeks_hard = against == "none"
        """Whether the severity is a cost. The finds are then a *hard set*, which takes timeouts too."""
        self.timed, self.has_rival = caller.timed, against not in ("optimum", "none")
        self.stochastic = any(solver.stochastic for solver in caller.solvers[: 1 + self.has_rival])
        self.is_noisy = self.timed or self.stochastic
        self.measures_cost = against == "none" or self.timed
        """Whether the scores are costs, such as nodes or seconds, so that bad cases are slow ones."""
        self.harmless = -math.inf if against == "none" else 1.0
        """A case with a higher severity is a finding."""
        self.met_no_ratio = False
        """Whether the solver fell behind where a score is zero or less, on a `scale` of ratios."""
        self.known: tuple[Known[Outcome], ...] | None = None
        """For a search, which need not ask twice: the outcomes without solutions, and those with."""

    def is_finding(self, verdict: Verdict, share: float = KEPT) -> bool:
        """Whether the solver has done badly enough. A noisy cost must lie in that inner `share` of a band."""
        if self.band:
            is_steady = verdict.proved or share == 1
            return is_steady and self.band.holds(verdict.severity, share if self.is_noisy else 1)
        return verdict.severity > self.harmless

    def verdicts(self, batch: Sequence[Arguments], random: Random) -> list[Verdict]:
        """One run on each case."""
        return self.on_seeds(batch, [random.bits() >> 33 if self.stochastic else 0 for _ in batch])

    def on_seeds(
        self, batch: Sequence[Arguments], seeds: Sequence[int], timeout: float | None = None
    ) -> list[Verdict]:
        """One run on each case, with its seed. A `timeout` takes the place of the caller's."""
        options = Options(solutions=self.problem.can("nearness"), timeout=timeout)
        return [verdict for verdict, _ in self.with_outcomes(batch, seeds, options)]

    def with_outcomes(
        self, batch: Sequence[Arguments], seeds: Sequence[int], options: Options
    ) -> list[tuple[Verdict, Sequence[Outcome]]]:
        """As `on_seeds`, with the outcome of the solver's call, and then that of any rival's."""
        calls = [Call(0, case, seed) for case, seed in zip(batch, seeds, strict=True)]
        made, found = self.solved(batch, seeds, options), []
        # The runs of a stochastic solver share their case.
        scored = {
            id(case): case for case, outcomes in zip(batch, made, strict=True) if not outcomes[0].failure
        }
        optima = self.optima(list(scored.values())) if self.against == "optimum" else []
        by_case = dict(zip(scored, optima, strict=False))
        for call, outcomes in zip(calls, made, strict=True):
            optimum = by_case.get(id(call.instance), (math.nan, math.nan))
            is_held = outcomes[0].is_claim or self.caller.optimum is not None
            if self.against == "optimum" and not outcomes[0].failure and is_held:
                outcomes = (self.caller.held_to(optimum[1], call, outcomes[0]),)
            found.append((self._verdict_of(call, outcomes, *optimum), outcomes))
        return found

    def optimum(self, case: Arguments) -> tuple[float, float]:
        """Quickly, the best score known, and a bound that no score passes. They are equal if it is proved."""
        return self.optima([case])[0]

    def optima(self, cases: Sequence[Arguments]) -> list[tuple[float, float]]:
        """The `optimum` of each."""
        if self.problem.can("best_known"):
            return [
                self.problem.call("best_known", self.problem.instance(case), "quick")[:2] for case in cases
            ]
        return [(outcome.score, outcome.score) for outcome in self._by_optimum(cases, Options())]

    @functools.cached_property
    def has_counts(self) -> bool:
        """Whether scores seem to count things such as bins, of which there are no more than items."""
        problem, random = self.problem, Random(0)
        if problem.is_trusted or self.against != "optimum":
            return problem.can("in_blocks") and not (problem.maximise or self.measures_cost)
        cases = [steps.sampled(problem, random) for _ in range(_TRIED_FOR_COUNTS)]
        return all(
            best in range(items_of(case) + 1)
            for case, (best, _) in zip(cases, self.optima(cases), strict=True)
        )

    def case_of(self, instance: Plain, solution: Any) -> Arguments:
        """`instance` as a solver gets it. It is planted with `solution`, if that is one to it."""
        case = self.problem.restored(instance)
        if solution is not None and self.problem.can("in_blocks"):
            with suppress(ValueError):
                known = BestKnown(self.problem.score(case, np.array(solution)), 0, solution)
                return PlantedArguments.of(case, known)
        return case

    def quick_solution(self, case: Arguments) -> Any:
        """The solution that has the score of `optimum`, for a problem with `best_known`. It may be None."""
        return plain_solution(self.problem.call("best_known", self.problem.instance(case), "quick").solution)

    def best_solution(self, case: Arguments) -> tuple[float, Any]:
        """The best score that the exact solver finds, and its solution, or None."""
        if not self.problem.can("best_known"):
            (outcome,) = self._by_optimum([case], Options(solutions=True))
            return outcome.score, outcome.solution
        best = self.problem.call("best_known", self.problem.instance(case), "quick")
        if best.solution is None or best.score != best.bound:
            full = self.problem.call("best_known", self.problem.instance(case), "solution")
            if best.solution is None or self.scale.severity(best.score, full.score) > 1:
                best = full
        return best.score, best.solution

    def _by_optimum(self, cases: Sequence[Arguments], options: Options) -> list[Outcome]:
        """Nothing can be assessed without it, so a failure ends the run."""
        found: list[Outcome] = []
        while len(found) < len(cases):
            found += self.caller.first_optima(cases[len(found) :], options)
            if failure := found[-1].failure:
                limit = " (ten times solver.timeout)" if failure.kind == "timeout" else ""
                raise InputError(
                    f"{self.problem.name}.optimum failed: {failure.cause}{limit}. "
                    f"{shown(self.problem, cases[len(found) - 1])}"
                )
        return found

    def repeated(self, case: Arguments, runs: int, random: Random) -> Verdict:
        """The verdict on the mean scores, or median times, of some runs. Without noise, one run does."""
        return self.averaged(self.verdicts([case] * (runs if self.is_noisy else 1), random))

    def averaged(self, found: Sequence[Verdict]) -> Verdict:
        """The verdict on the mean scores, or median times, of those runs on one case that did not fail."""
        done = [run for run in found if not run.failure]
        if len(found) == 1 or not done:
            return found[0]
        middle: Any = statistics.median if self.timed else statistics.fmean
        score, better = middle([run.score for run in done]), middle([run.better for run in done])
        return self.verdict(score, better, done[0].proved, done[0].seed)

    def verdict(self, score: float, better: float, proved: bool, seed: int, nearness: float = 0.0) -> Verdict:
        """The verdict on these scores."""
        if self.against == "none":
            height = (
                -self.band.distance(score) if self.band else math.asinh(score * (1e9 if self.timed else 1))
            )
            return Verdict(score, height, score, better, proved, seed)
        severity = self.scale.severity(score, better)
        if severity == math.inf:
            self.met_no_ratio, severity = True, 1.0
        finer = self.scale.severity(score + nearness, better) if nearness else severity
        return Verdict(
            severity, math.log(finer if finer < math.inf else severity), score, better, proved, seed
        )

    def solved(
        self, batch: Sequence[Arguments], seeds: Sequence[int], options: Options
    ) -> Sequence[Sequence[Outcome]]:
        """For each case, the outcome of the solver's call, and then that of any rival's."""
        calls = [Call(0, case, seed) for case, seed in zip(batch, seeds, strict=True)]
        if not self.has_rival:
            return [(outcome,) for outcome in self._outcomes(0, calls, options)]
        rivals = [call._replace(solver=1) for call in calls]
        if not self.timed:
            return list(
                zip(self._outcomes(0, calls, options), self._outcomes(1, rivals, options), strict=True)
            )
        # Back to back, and each takes its turn to go first.
        steps = [1 if row % 2 else -1 for row in range(len(calls))]
        pairs = [pair[::step] for pair, step in zip(zip(calls, rivals, strict=True), steps, strict=True)]
        made = self.caller.outcomes([call for pair in pairs for call in pair], options)
        return [made[2 * row : 2 * row + 2][::step] for row, step in enumerate(steps)]

    def _outcomes(self, place: int, calls: Sequence[Call], options: Options) -> list[Outcome]:
        """Of the solver at this `place`. Ours are quicker than looking their answers up."""
        if self.known is None or self.is_noisy or self.caller.solvers[place].trusted:
            return self.caller.outcomes(calls, options)
        return self.known[options.solutions].answers(
            place,
            [call.instance for call in calls],
            lambda rows: self.caller.outcomes([calls[row] for row in rows], options),
            lambda outcome: outcome.failure,
        )

    def _verdict_of(self, call: Call, outcomes: Sequence[Outcome], best: float, bound: float) -> Verdict:
        for place, outcome in enumerate(outcomes):
            if outcome.failure:
                return Verdict.of_failure(place, outcome, call.seed)
        own, other = outcomes[0], outcomes[-1]
        if self.timed:
            return self.verdict(own.seconds, other.seconds if self.has_rival else math.nan, True, call.seed)
        nearness = 0.0
        if self.problem.can("nearness"):
            nearness = self.problem.call("nearness", self.problem.instance(call.instance), own.solution)
        if self.against == "optimum":
            return self.verdict(own.score, best, best == bound, call.seed, nearness)
        return self.verdict(own.score, other.score if self.has_rival else math.nan, True, call.seed, nearness)
