"""The solvers that `inspect` shows, and their outcomes on given instances."""

import functools
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

import pandas as pd

from pipeline.cautions import caution
from pipeline.errors import InputError
from pipeline.problems.finding import optimum_of
from pipeline.problems.protocol import Problem
from pipeline.solvers.caller import SECONDS_FOR_A_CLAIM, Caller, Options, attended
from pipeline.solvers.examination import Patience, Probe, caution_of, examine
from pipeline.solvers.outcome import Call, Outcome
from pipeline.solvers.printing import take_printed
from pipeline.solvers.solver import Arguments, Solver, about_claims

_PROBES = 4
_PATIENCE = Patience(first_call=2.0, call=2.0, in_all=1.0)


class Portfolio:
    """Solvers by their `names`.

    Args:
        names: In the order of the table's columns.
        make_problem: Gives the problem that checks answers. That is slow, so it is called only if need be.
        find: Gives the solver of a name, for that problem.
        heuristics: Those of the names that the problem's own kernels run.
        stored: Those whose scores are taken from a run's table, because one call could not repeat them.
        may_fail: Whether a failed call only loses. The solvers of a run must not keep it from being read.
    """

    def __init__(
        self,
        names: Sequence[str],
        make_problem: Callable[[], Problem],
        find: Callable[[Problem, str], Solver],
        heuristics: Collection[str] = (),
        stored: Collection[str] = (),
        may_fail: bool = False,
    ) -> None:
        self.names, self.heuristics, self.stored = tuple(names), heuristics, stored
        self._make_problem, self._find, self._may_fail = make_problem, find, may_fail
        self.claims: list[str] = []
        """Those that have returned numbers."""
        # A mistake in a name is reported before any file is read.
        self._solvers = {
            name: find(self.problem, name) for name in names if name not in (*heuristics, *stored)
        }

    @functools.cached_property
    def problem(self) -> Problem:
        """The problem of the instances."""
        return self._make_problem()

    def is_ours(self, name: str) -> bool:
        """Whether the solver `name` is built in, and is called here."""
        return name in self.heuristics or (name in self._solvers and self._solvers[name].trusted)

    def outcomes(
        self,
        name: str,
        instances: Sequence[Arguments],
        labels: Sequence[str],
        table: pd.DataFrame,
        bounds: Sequence[float] | None = None,
    ) -> list[Outcome]:
        """The solver's outcome on each instance, with the seed 0. A failure may raise `InputError`.

        Args:
            name: The solver's.
            instances: As it gets them.
            labels: Their names, for messages.
            table: What their files say of them.
            bounds: For each, a score that no solution beats, or NaN.
        """
        if name in self.stored:
            column = table.reindex(columns=[f"{self.problem.score_prefix}_{name}"]).iloc[:, 0]
            return [Outcome(score) for score in pd.to_numeric(column, errors="coerce").astype(float)]
        calls = [Call(0, instance) for instance in instances]
        with self._calling(name, instances) as caller:
            outcomes = (
                caller.outcomes(calls, Options(solutions=True))
                if self._may_fail
                else caller.scored(calls, labels)
            )
            if name != "optimum" and any(outcome.is_claim for outcome in outcomes):
                self.claims.append(name)
                outcomes = _held_to_optima(caller, calls, outcomes, bounds or [math.nan] * len(calls))
            failed = [row for row, outcome in enumerate(outcomes) if outcome.failure]
            try:
                for row in failed[:1]:
                    caller.require_score(calls[row], outcomes[row], labels[row])
            except InputError as error:
                if not self._may_fail:
                    raise
                caution(f"On {len(failed):,} of {len(calls):,} instances, {name} has no score: {error}")
        return outcomes

    def caution_of_claims(self) -> None:
        """Say whose scores could not be verified."""
        if self.claims:
            caution(about_claims(self.claims))

    @contextmanager
    def _calling(self, name: str, instances: Sequence[Arguments]) -> Iterator[Caller]:
        """A caller of that one solver, which knows its habits."""
        solver = self._solvers.get(name) or self._find(self.problem, name)
        optimum = optimum_of(self.problem, list(self._solvers.values()))
        with attended(Caller(self.problem, [solver], optimum=optimum)) as caller:
            if not solver.trusted:
                probes = [
                    Probe(instance, 0) for instance in instances[:: math.ceil(len(instances) / _PROBES)]
                ]
                habits = examine(caller, 0, probes, _PATIENCE, checks_claims=False).habits
                caller.close()
                take_printed()  # the calls that count will print it again
                caller.solvers[0] = solver = solver._replace(habits=habits)
                caution_of(solver)
                if solver.stochastic:
                    caution(f"{name} is stochastic and runs once on each instance, so a winner may be luck.")
            yield caller


def _held_to_optima(
    caller: Caller, calls: Sequence[Call], outcomes: Sequence[Outcome], bounds: Sequence[float]
) -> list[Outcome]:
    """Each claim, held to its bound. Where that is NaN, the optimum is asked until it is too slow."""
    held, may_ask = [], caller.optimum is not None
    for call, outcome, bound in zip(calls, outcomes, bounds, strict=True):
        if outcome.is_claim and math.isnan(bound) and may_ask:
            (best,) = caller.optima([call.instance], Options(timeout=SECONDS_FOR_A_CLAIM))
            bound, may_ask = best.score, not best.failure
        held.append(caller.held_to(bound, call, outcome) if outcome.is_claim else outcome)
    return held
