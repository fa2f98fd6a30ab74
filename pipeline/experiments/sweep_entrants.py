"""What takes part in a sweep: strategies, and whole solvers as references. Users' code runs under a guard."""

import functools
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.config.schema import Config
from pipeline.constraints.ea import Trace, run_strategy
from pipeline.constraints.parameters import ENGINE_STRATEGIES, STRATEGIES, EAParameters
from pipeline.constraints.policies import Rules
from pipeline.constraints.technique import Technique, check, fresh
from pipeline.errors import InputError, require
from pipeline.problems.code import cause_of
from pipeline.problems.finding import find_problem
from pipeline.problems.functions import solver_from
from pipeline.problems.knapsack.answers import answer_to
from pipeline.problems.knapsack.multidimensional.instance import AnyInstance
from pipeline.problems.knapsack.parameters import HEURISTICS
from pipeline.problems.protocol import Solver
from pipeline.runtime.guard import Guard, Limits
from pipeline.runtime.resident import Resident

_LONGEST_CAUSE = 700  # numba's run to pages


@dataclass(frozen=True, eq=False)
class Entrants(Resident):
    """A sweep's settings, with the code that their names stand for."""

    config: Config
    rules: Rules | None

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
                from pipeline.constraints.techniques import BUILT_IN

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
                solvers[name] = Solver(name)
            else:
                solvers[name] = solver_from(name, found, ("profits", "weights", "capacity"))
        return solvers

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
        self, name: str, one: AnyInstance, ea: EAParameters, seeds: Sequence[int], seconds: float = np.inf
    ) -> Trace:
        """The runs of the strategy `name`. A user's raises `TimeoutError` after so many `seconds`."""
        if name in STRATEGIES:
            return self._trace(name, one, ea, seeds)
        return self._guarded(f"technique {name}", one, seconds, Entrants._trace, name, one, ea, seeds)

    def profits(
        self, name: str, one: AnyInstance, seeds: Sequence[int], seconds: float = np.inf
    ) -> np.ndarray:
        """The scaled profit of the reference `name` under each seed. Without a seed it runs once for all."""
        if self.references[name].function is None:
            return self._profits(name, one, seeds)
        return self._guarded(f"solver {name}", one, seconds, Entrants._profits, name, one, seeds)

    def dismiss_guard(self) -> None:
        """End the process that runs the user's code, if there is one."""
        if guard := vars(self).pop("_guard", None):
            guard.close()

    def _trace(self, name: str, one: AnyInstance, ea: EAParameters, seeds: Sequence[int]) -> Trace:
        instance = one.profits, one.weights, one.capacity
        if name in ENGINE_STRATEGIES:
            return run_strategy(*instance, name, ea, seeds, self.rules, one.decimals)
        from pipeline.constraints.loop import WrongAnswer, run_technique

        try:
            return run_technique(*instance, self.techniques[name], ea, seeds, one.decimals)
        except (Exception, SystemExit) as error:
            if name in STRATEGIES:
                raise
            cause = str(error) if isinstance(error, WrongAnswer) else cause_of(error)
            cause = textwrap.shorten(cause, _LONGEST_CAUSE)
            raise InputError(f"technique {name} failed on {one.name}: {cause}") from error

    def _profits(self, name: str, one: AnyInstance, seeds: Sequence[int]) -> np.ndarray:
        solver, problem = self.references[name], functools.cache(lambda: find_problem(self.config))
        used = seeds if solver.stochastic else seeds[:1]
        return np.resize(
            [float(answer_to(solver, problem, one, seed % 2**31)[0]) for seed in used], len(seeds)
        )

    @functools.cached_property
    def _guard(self) -> Guard:
        return Guard(self)

    def _guarded(self, who: str, one: AnyInstance, seconds: float, *call: Any) -> Any:
        report = self._guard.call(_outcome, call, Limits(item=seconds))
        if report.ending == "timeout":
            raise TimeoutError
        require(report.items, f"{who} failed on {one.name}: {report.cause}")
        if isinstance(report.items[0], InputError):
            raise report.items[0]
        return report.items[0]


def _outcome(entrants: Entrants, method: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    try:
        yield method(entrants, *arguments)
    except InputError as error:
        yield error
