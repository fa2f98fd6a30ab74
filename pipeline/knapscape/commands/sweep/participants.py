"""What takes part in a sweep: strategies, and whole solvers as references. Users' code runs under a guard."""

import functools
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from knapscape.config.schema import Config
from knapscape.constraints.ea.run import Trace, run_strategy
from knapscape.constraints.parameters import ENGINE_STRATEGIES, STRATEGIES, EAParameters
from knapscape.constraints.switching.policies import Rules
from knapscape.constraints.techniques.technique import Technique, check, fresh
from knapscape.errors import InputError, require
from knapscape.execution.shared import SharedArgument
from knapscape.problems.checked import find_problem
from knapscape.problems.functions import solver_from
from knapscape.problems.knapsack.instance import Instance
from knapscape.problems.knapsack.settings import HEURISTICS
from knapscape.solvers.caller import Caller
from knapscape.solvers.clock import attached_clock
from knapscape.solvers.generators import seed_generators
from knapscape.solvers.guard import Guard
from knapscape.solvers.outcome import Call, cause_of
from knapscape.solvers.solver import Habits, Solver

_LONGEST_CAUSE = 700  # numba's run to pages


@dataclass(frozen=True, eq=False)
class Participants(SharedArgument):
    """A sweep's settings, with the code that their names stand for."""

    config: Config
    rules: Rules | None
    habits: Mapping[str, Habits] = field(default_factory=dict)
    """By name, what a trial has seen of the references."""
    seconds: Mapping[str, float] = field(default_factory=dict)
    """By name, what it has measured: of an evaluation under a technique, and of a reference's call."""

    @functools.cached_property
    def techniques(self) -> dict[str, Any]:
        """Each strategy that the engine does not run, as `run_technique` takes it."""
        config, found = self.config, {}
        for name in config.strategies:
            if name not in STRATEGIES:
                found[name] = config.objects.find("technique", name, config.plugin_dir)
                require(
                    not isinstance(found[name], str), f"the strategy {found[name]} cannot be renamed {name}"
                )
            elif name not in ENGINE_STRATEGIES:
                from knapscape.constraints.techniques.built_in import BUILT_IN

                found[name] = BUILT_IN[name]
        return found

    @functools.cached_property
    def references(self) -> dict[str, Solver]:
        """The solver of each reference."""
        config, solvers = self.config, {}
        for name in config.references:
            found = config.objects.find("reference", name, config.plugin_dir)
            if isinstance(found, str):
                require(found == name and name in HEURISTICS, f"the solver {found} cannot be renamed {name}")
                solvers[name] = Solver(name, trusted=True)
            else:
                solver = solver_from(name, found, ("profits", "weights", "capacity"))
                solvers[name] = solver._replace(habits=self.habits.get(name, solver.habits))
        return solvers

    @functools.cached_property
    def caller(self) -> Caller:
        """That of the `references`."""
        return Caller(find_problem(self.config), list(self.references.values()))

    def reference_seconds(self) -> float:
        """About how long the references take on one instance."""
        runs = {name: self.config.ea.runs if own.stochastic else 1 for name, own in self.references.items()}
        return sum(count * self.seconds.get(name, 0.0) for name, count in runs.items())

    def checked(self, name: str) -> Technique:
        """One of `techniques`. Raises `InputError` if it has the wrong form."""
        try:
            technique = fresh(self.techniques[name])
        except Exception as error:
            raise InputError(
                f"technique {name} cannot be made anew for each run: {cause_of(error)}"
            ) from error
        check(name, technique)
        return technique

    def trace(
        self, name: str, one: Instance, ea: EAParameters, seeds: Sequence[int], seconds: float = np.inf
    ) -> Trace:
        """The runs of the strategy `name`. A user's raises `TimeoutError` after so many `seconds`."""
        if name in STRATEGIES:
            return self._trace(name, one, ea, seeds)
        report = self._guard.call(_guarded_trace, (seconds, name, one, ea, seeds))
        if report.ending == "timeout":
            raise TimeoutError
        require(report.items, f"technique {name} failed on {one.name}: {report.cause}")
        if isinstance(report.items[0], InputError):
            raise report.items[0]
        return report.items[0]

    def profits(self, name: str, one: Instance, seeds: Sequence[int], bound: float) -> np.ndarray:
        """The scaled profit of the reference `name` under each seed.

        Unless it is stochastic, it runs once for all. No profit is above `bound`.
        """
        place, instance = list(self.references).index(name), (one.profits, one.weights, one.capacity)
        used = [seed % 2**31 for seed in seeds] if self.references[name].stochastic else [0]
        calls = [Call(place, instance, seed) for seed in used]
        outcomes = self.caller.scored(calls, [one.name] * len(calls))
        for call, outcome in zip(calls, outcomes, strict=True):
            if outcome.is_claim:
                self.caller.require_score(call, self.caller.held_to(bound, call, outcome), one.name)
        return np.resize([outcome.score for outcome in outcomes], len(seeds))

    def dismiss_guard(self) -> None:
        """End the processes that run the user's code, if there are any."""
        for name in ("_guard", "caller"):
            if name in vars(self):
                vars(self).pop(name).close()

    def _trace(self, name: str, one: Instance, ea: EAParameters, seeds: Sequence[int]) -> Trace:
        instance = one.profits, one.weights, one.capacity
        if name in ENGINE_STRATEGIES:
            return run_strategy(*instance, name, ea, seeds, self.rules, one.decimals)
        from knapscape.constraints.techniques.loop import run_technique
        from knapscape.constraints.techniques.steps import WrongAnswer

        try:
            return run_technique(*instance, self.techniques[name], ea, seeds, one.decimals)
        except (Exception, SystemExit) as error:
            if name in STRATEGIES:
                raise
            cause = str(error) if isinstance(error, WrongAnswer) else cause_of(error)
            cause = textwrap.shorten(cause, _LONGEST_CAUSE)
            raise InputError(f"technique {name} failed on {one.name}: {cause}") from error

    @functools.cached_property
    def _guard(self) -> Guard:
        return Guard(self)


def _guarded_trace(
    participants: Participants,
    seconds: float,
    name: str,
    one: Instance,
    ea: EAParameters,
    seeds: Sequence[int],
) -> Iterator[Trace | InputError]:
    seed_generators(seeds[0] % 2**31, {})  # for a technique that ignores its `rng`
    attached_clock().start(seconds)
    try:
        result: Trace | InputError = participants._trace(name, one, ea, seeds)
    except InputError as error:
        result = error
    attached_clock().stop()
    yield result
