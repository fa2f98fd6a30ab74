"""Whether a ratio lasts: recipes are chosen at one size, and then checked at larger ones."""

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from knapscape.errors import InputError
from knapscape.kernels.rng import Random
from knapscape.problems.plain import Plain, items_of, plain
from knapscape.problems.problem import BestKnown, Planted
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.finds import Find
from knapscape.search.worst.recipes import Recipe, repeating, widening
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.caller import Options
from knapscape.solvers.outcome import Call, Failed
from knapscape.solvers.solver import Arguments

_CHOSEN_AT, _CHECKED_AT = (20, 100, 1000, 4000), (4000, 12_000)  # items
_PROBED_AT, _WIDEST = 4, 1000  # values of k
SECONDS_TO_CHOOSE, _OPTIMUM_SECONDS = 10, 2
_FEWEST_RUNS, _USUAL_RUNS = 10, 300  # on one instance, where scores vary
_SECONDS_OF_RUNS, _SECONDS_IF_PRECISE = 3, 0.3
_PRECISE = 0.03  # the standard error at which runs end, as a share of the excess over 1
_MISSED = 0.95  # the chance that a run misses a rare outcome
_SURE, _FAR = 3, 0.25  # standard errors that a change must pass, and how far one that holds may be off
_CLOSE = 0.95  # the share of the highest excess over 1 that a recipe needs to be tried further
_HOLDS, _RISES, _GROWS = 0.9, 1.1, 2  # times the excess over 1 at a tenth of the size


class Rung(NamedTuple):
    """One instance of a recipe, and how the solver did. Scores that vary are means of several runs."""

    k: int
    instance: Plain
    severity: float
    score: float
    better: float
    proved: bool
    solution: Any
    better_solution: Any
    standard_error: float
    """Of the severity."""
    spread: float = 0.0
    """How far a single run may lie from the rest, as a severity."""


class Ladder(NamedTuple):
    """A recipe at ever larger sizes."""

    kind: str
    """It is the "worst" case repeated, the best "lasting" one, or one of a wider "range" of numbers."""
    recipe: Recipe
    rungs: list[Rung]
    end: str | None
    """Why it ends early, if it does."""

    @property
    def trend(self) -> str:
        """It "fades", "holds", "rises", "grows" or is "unknown", by the last rung and a tenth its size.

        Where scores vary, only a change beyond their errors counts, and it holds only if those are small.
        """
        last = self.rungs[-1]
        earlier = [rung for rung in self.rungs if 8 * rung.k <= last.k]
        if not earlier:
            return "unknown"
        excess, before = last.severity - 1, earlier[-1].severity - 1
        error = math.hypot(last.standard_error, earlier[-1].standard_error)
        least, most = excess - _SURE * error, excess + _SURE * error
        if least >= _GROWS * max(before, 0.5) and last.severity > self.rungs[-2].severity:
            return "grows"
        if most <= 0 or most < _HOLDS * before:
            return "fades"
        if least > max(_RISES * before, 0):
            return "rises"
        if abs(excess - before) + 2 * error <= _FAR * before:
            return "holds"
        first = self.rungs[0]
        return "fades" if 10 * most < first.severity - 1 - _SURE * first.standard_error else "unknown"


class _Ends(Exception):
    """A rung cannot be had. Its text says why."""


class _Invalid(_Ends):
    """The recipe gives no instance of the problem."""


class Scaling:
    """Makes and assesses the instances of recipes. Those may lie beyond the limits of the search.

    Where scores vary, the instances that decide a trend get up to so many `runs`, or else a few hundred.
    """

    def __init__(self, assessor: Assessor, runs: int, random: Random) -> None:
        assert assessor.problem.fields
        self._assessor, self._problem, self._fields = assessor, assessor.problem, assessor.problem.fields
        self._runs, self._random = runs, random
        self._unjudged: list[Recipe] = []
        """Those that dropped out of a choice since a larger instance could not be assessed."""
        self._too_large = math.inf
        """The fewest items on which a user's optimum has given no answer."""

    def ladders(self, worst: Find, others: Sequence[Find], recipes: Sequence[Recipe]) -> list[Ladder]:
        """For the `worst` case, for the best of it, the `others` and the `recipes`, and for a wider range."""
        own = self._growing(repeating(self._fields, worst.instance, worst.solution))
        rest = (recipe for find in others for recipe in repeating(self._fields, find.instance, find.solution))
        ladders = [self._ladder("worst", best)] if (best := self._best(own)) else []
        if ladders and ladders[0].rungs and ladders[0].trend == "fades":  # only if no other way may last
            tried = (self._ladder("worst", recipe) for recipe in self._unjudged if recipe != best)
            ladders = [next((own for own in tried if own.rungs and own.trend != "fades"), ladders[0])]
            best = ladders[0].recipe
        lasting = self._best(itertools.chain([best] if best else [], recipes, self._growing(rest)))
        if lasting and lasting != best:
            ladders.append(self._ladder("lasting", lasting))
        if wider := self._best(widening(self._fields, worst.instance)):
            ladders.append(self._ladder("range", wider))
        return [ladder for ladder in ladders if ladder.rungs]

    def _growing(self, recipes: Iterator[Recipe]) -> Iterator[Recipe]:
        """Those whose instances really grow.

        More copies of a city do not, nor of an item that cannot fit. Nor do as many bins that are larger.
        """
        for recipe in recipes:
            with suppress(_Ends):
                if not recipe.grown or self._assessor.has_counts:
                    few, more = (self._rung(recipe, k).better for k in (_PROBED_AT // 2, _PROBED_AT))
                    if abs(more) < 1.2 * abs(few):
                        continue
            yield recipe

    def _best(self, recipes: Iterator[Recipe]) -> Recipe | None:
        """The one with the highest severity at the largest of a few sizes that there is time for."""
        best, left, deadline = None, recipes, time.monotonic() + SECONDS_TO_CHOOSE
        for items in _CHOSEN_AT:
            found = []
            for recipe in itertools.takewhile(lambda _: time.monotonic() < deadline, left):
                k = max(items // items_of(recipe.instance), 2) if recipe.cuts else _PROBED_AT
                try:
                    found.append((self._rung(recipe, k).severity, recipe))
                except _Ends as end:
                    self._unjudged += [] if isinstance(end, _Invalid) else [recipe]
            best = max(found, key=lambda pair: pair[0])[1] if found else best
            # On small instances, the order still says little.
            least = 1 + _CLOSE * (max(own for own, _ in found) - 1) if found and items >= 1000 else 1
            left = iter([recipe for severity, recipe in found if severity > least and recipe.cuts])
        return best

    def _ladder(self, kind: str, recipe: Recipe) -> Ladder:
        items = items_of(recipe.instance)
        usual = [step * 10**power for power in range(4) for step in (1, 3)]
        if recipe.cuts:
            ends = [max(math.ceil(count / items), 10 * place) for place, count in enumerate(_CHECKED_AT, 1)]
            sizes = [*(k for k in usual if 2 * k <= ends[0]), *ends]
        else:
            sizes = [k for k in usual if k <= _WIDEST]
        rungs: list[Rung] = []
        try:
            for k in sizes:
                runs = max(self._runs, _USUAL_RUNS) if k in sizes[-4:] else _USUAL_RUNS
                rungs.append(self._rung(recipe, k, runs, rungs[-1].spread if rungs else 0.0))
        except _Ends as end:
            return Ladder(kind, recipe, rungs, f"At k = {k:,}, {end}")
        return Ladder(kind, recipe, rungs, None)

    def _rung(self, recipe: Recipe, k: int, runs: int = 0, spread: float = 0.0) -> Rung:
        """Its runs may miss a rare outcome, so its error allows for one run with the last rung's `spread`."""
        assessor, problem = self._assessor, self._problem
        try:
            case = problem.if_valid("repair", self._fields.handed(recipe.values(self._fields, k)))
        except InputError:  # a user's members need not work beyond the fields
            case = None
        if case is None:
            raise _Invalid("the instance is not valid")
        if assessor.against == "optimum":
            best = self._best_known(case, self._planted(recipe, case, k))
        else:
            better, solution = self._solved(1, case)
            best = BestKnown(better, better, solution)
        (score, solution), error = self._solved(0, case), 0.0
        if assessor.stochastic:
            made = self._runs_on(case, [score, best.score], runs, spread)
            score, better = np.mean(made, axis=0).tolist()
            error = max(assessor.scale.error(made), spread / len(made))
            spread = max(float(assessor.scale.deviations(made).max()), spread * _MISSED ** len(made))
            best = BestKnown(better, better, best.solution) if assessor.has_rival else best
        severity = assessor.scale.severity(score, best.score)
        if severity == math.inf:
            raise _Ends("the scores have no ratio")
        if severity < 1 and assessor.against == "optimum":
            best, severity = BestKnown(score, best.bound, solution), 1.0
        solutions = solution, plain_solution(best.solution)
        return Rung(k, plain(case), severity, score, best.score, bool(best.proved), *solutions, error, spread)

    def _runs_on(self, case: Arguments, first: list[float], most: int, spread: float) -> list[list[float]]:
        """Both scores of each run from the `first` on, until their means are precise or time is up."""
        assessor, made, began = self._assessor, [first], time.monotonic()
        solvers, scale = assessor.caller.solvers, assessor.scale
        varies = solvers[0].stochastic, assessor.has_rival and solvers[1].stochastic

        def extend(count: int, seconds: float) -> None:
            while len(made) < count and time.monotonic() < began + seconds:
                made.append([self._solved(at, case)[0] if varies[at] else first[at] for at in (0, 1)])

        extend(_FEWEST_RUNS, math.inf)
        extend(min(_USUAL_RUNS, most), _SECONDS_IF_PRECISE)
        while len(made) < most and time.monotonic() < began + _SECONDS_OF_RUNS:
            excess = scale.severity(*np.mean(made, axis=0).tolist()) - 1
            if max(scale.error(made), spread / len(made)) <= _PRECISE * abs(excess):
                break
            extend(min(2 * len(made), most), _SECONDS_OF_RUNS)
        return made

    def _solved(self, place: int, case: Arguments) -> tuple[float, Any]:
        """The score of one call of the solver or its rival, and the solution unless that varies."""
        solver = self._assessor.caller.solvers[place]
        call = Call(place, case, self._random.bits() >> 33 if solver.stochastic else 0)
        (outcome,) = self._assessor.caller.outcomes([call], Options(solutions=True))
        if outcome.failure:
            slow = outcome.failure.kind == "timeout"
            raise _Ends(f"{solver.name} {'is too slow for solver.timeout' if slow else 'fails'}")
        return outcome.score, None if solver.stochastic else plain_solution(outcome.solution)

    def _planted(self, recipe: Recipe, case: Arguments, k: int) -> BestKnown | None:
        """The recipe's solution k times over, if the problem accepts that.

        An entry for each item is repeated with its item. It may number something, such as a bin, of which
        each copy then has its own.
        """
        labels = np.array(recipe.solution, object)
        if not (self._problem.can("score") and recipe.cuts and labels.shape == (recipe.cuts[-1],)):
            return None
        labels, (places, copies), found = np.array(recipe.solution), recipe.copies(k), []
        for offset in (0, labels.max() + 1 - min(labels.min(), 1)) if labels.dtype.kind == "i" else ():
            with suppress(ValueError, Failed):
                solution = labels[places] + offset * copies
                found.append(BestKnown(self._problem.score(case, solution), math.nan, solution.tolist()))
        return (max if self._problem.maximise else min)(found, key=lambda known: known.score, default=None)

    def _best_known(self, case: Arguments, planted: BestKnown | None) -> BestKnown:
        problem, caller = self._problem, self._assessor.caller
        if problem.can("best_known"):
            instance = problem.instance(case)
            best = problem.call("best_known", Planted(instance, planted) if planted else instance, "bounds")
            if math.isnan(best.score):
                raise _Ends("the instance is too large for the exact solver")
            if planted and self._assessor.scale.severity(planted.score, best.score) <= 1:
                return planted._replace(bound=best.bound)
            if best.solution is None and best.proved:
                return problem.call("best_known", instance, "solution")
            return best
        if items_of(case) < self._too_large:
            outcome = caller.optimum_on(case, Options(solutions=True, timeout=_OPTIMUM_SECONDS, warm_up=0))
            if not outcome.failure:
                return BestKnown(outcome.score, outcome.score, outcome.solution)
            self._too_large = items_of(case)
        if planted is None:
            raise _Ends(
                f"optimum gives no answer in {_OPTIMUM_SECONDS} s. If it returns a solution with an entry "
                "for each item, copies of that can stand in"
            )
        return planted._replace(bound=problem.bound(case) if problem.can("bound") else math.nan)
