"""The one way to call a solver. A `Caller` owns the guard, timeout, clock, seeds and checks."""

import copy
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numba
import numpy as np

from knapscape.errors import InputError, RunError
from knapscape.solvers import generators
from knapscape.solvers.answers import beyond, is_number, kept_solution, score_of
from knapscape.solvers.clock import attached_clock
from knapscape.solvers.guard import Guard, Limits
from knapscape.solvers.outcome import Call, Failed, Failure, Outcome, cause_of, failure_message, shown
from knapscape.solvers.printing import show_printed
from knapscape.solvers.solver import Arguments, Rules, Solver

log = logging.getLogger(__name__)

SECONDS_FOR_A_CLAIM = 10.0
"""How long the solver `optimum` may take to check one, where the user has not asked for it."""

_CHECK_SECONDS = 60  # under a timeout, for scoring an answer, which may run a user's code
_OPTIMUM_PATIENCE = 10  # times the timeout, for an optimum that serves as the yardstick
_LONG_SECONDS = 10
_KEEPERS_DELAY = 0.5  # a call may end this long after its limit, before the keeper has seen that


class Options(NamedTuple):
    """How some calls are made."""

    solutions: bool = False
    """Fill in `Outcome.solution`."""
    examining: bool = False
    """Fill in `Outcome.draws`, and do not repeat a first call for the sake of its time."""
    timeout: float | None = None
    """In place of the caller's."""
    warm_up: float | None = None
    """In place of `Habits.warm_up`."""
    seconds: float = math.inf
    """For `first_outcomes`: make no further call after so long."""
    together: int = 1
    """For `first_outcomes`: so many calls in a row are not parted for lack of time."""
    pack: Callable[[Any], Any] | None = None
    """Leave each answer unchecked, and put what this makes of it into `Outcome.solution`."""


_USUAL = Options()


class Caller:
    """Calls solvers. A user's run in a guarded process, one call at a time, until `close`.

    Args:
        rules: The problem of the instances.
        solvers: `Call.solver` is a place among these.
        timeout: Seconds after which a call is ended. It does not cover a solver's warming up.
        timed: Whether the calls' seconds decide a verdict, so that each must be measured warm and alike.
        are_costs: Whether the numbers that solvers return are costs, such as nodes, and no scores.
        optimum: A solver that no other can beat, if claims may be checked against it.
    """

    def __init__(
        self,
        rules: Rules,
        solvers: Sequence[Solver],
        timeout: float | None = None,
        timed: bool = False,
        are_costs: bool = False,
        optimum: Solver | None = None,
    ) -> None:
        self.rules, self.timeout, self.timed, self.are_costs = rules, timeout, timed, are_costs
        self.solvers = [*solvers, optimum] if optimum else list(solvers)
        self.optimum = len(solvers) if optimum and not are_costs else None
        """The place of that solver."""
        self.names_hangs = False
        """Whether to log a call that takes long. Nobody would see that on a worker."""
        self._functions = [solver.function or rules.alone(solver.name) for solver in self.solvers]
        self._guards: dict[type, Guard] = {}
        self._is_used = self._needs_new_process = False
        # These two fill up only in the process that runs the solvers.
        self._warm: set[int] = set()
        self._drawing: set[int] = set()

    def outcomes(self, calls: Sequence[Call], options: Options = _USUAL) -> list[Outcome]:
        """Make all of `calls`, in order."""
        found: list[Outcome] = []
        while len(found) < len(calls):
            found += self.first_outcomes(calls[len(found) :], options)
        return found

    def first_outcomes(self, calls: Sequence[Call], options: Options = _USUAL) -> list[Outcome]:
        """Make the first of `calls`, and go on until one fails or `options.seconds` are over."""
        solvers = [self.solvers[place] for place in {call.solver for call in calls}]
        if not self.timed and all(self._needs_no_guard(solver, options) for solver in solvers):
            return list(_in_turn(self._unguarded_outcome, calls, options))
        found = self._guarded_outcomes(calls, options)
        for count, (call, outcome) in enumerate(zip(calls, found, strict=False)):
            if (
                self.solvers[call.solver].habits.overclaims
                and (held := self._verified(call, outcome)).failure
            ):
                return [*found[:count], held]
        return found

    def checked_alone(self, call: Call) -> Outcome:
        """One call, where there is time to hold a claim to the solver `optimum` too."""
        return self.held_to_optimum(call, self.outcomes([call])[0])

    def held_to_optimum(self, call: Call, outcome: Outcome) -> Outcome:
        """`outcome`, or an invalid one if it claims to beat the solver `optimum`."""
        return self._verified(call, outcome, SECONDS_FOR_A_CLAIM) if outcome.is_claim else outcome

    def judged(self, call: Call, answer: Any, seconds: float, options: Options = _USUAL) -> Outcome:
        """The outcome of an `answer`, which may come from another process."""
        try:
            return self._checked(call, answer, seconds, options)
        except Failed as error:
            return Outcome(seconds=seconds, failure=error.failure)

    def outcomes_here(self, calls: Sequence[Call], options: Options) -> Iterator[tuple[Any, ...]]:
        """In a guard's runner: `first_outcomes`, as plain tuples, which are quicker to send."""
        return map(tuple, _in_turn(self._warm_outcome, calls, options))

    def renew(self) -> None:
        """Make the next call in a new process, so that it cannot depend on earlier ones."""
        self._needs_new_process = self._is_used

    def scored(self, calls: Sequence[Call], names: Sequence[str] | None = None) -> list[Outcome]:
        """As `outcomes`, with solutions. Raises `InputError` at a failure. `names` are the instances'."""
        found: list[Outcome] = []
        while len(found) < len(calls):
            batch = calls[len(found) : len(found) + 1000]
            for outcome in self.first_outcomes(batch, Options(solutions=True, seconds=1)):
                self.require_score(calls[len(found)], outcome, None if names is None else names[len(found)])
                found.append(outcome)
        return found

    def require_score(self, call: Call, outcome: Outcome, name: str | None = None) -> None:
        """Raise `InputError` if the `call` has failed. Its instance is shown, unless it has a `name`."""
        if outcome.failure:
            solver = self.solvers[call.solver]
            raise InputError(failure_message(self.rules, solver, call, outcome.failure, name))

    def held_to(self, bound: float, call: Call, outcome: Outcome) -> Outcome:
        """`outcome`, or an invalid one if it claims to beat `bound`, such as a proved optimum.

        Raises `InputError` if a checked solution beats it, for then the bound is wrong.
        """
        lead = self.rules.tolerance.difference(outcome.score, bound) * (1 if self.rules.maximise else -1)
        if not lead > 0 or self.are_costs:
            return outcome
        if not outcome.is_claim:
            raise InputError(
                f"the problem's {'bound' if self.optimum is None else 'optimum'} is wrong: it gives "
                f"{bound:.15g}, but the solution of {self.solvers[call.solver].name} scores "
                f"{outcome.score:.15g}. {shown(self.rules, call.instance)}"
            )
        cause = f"{beyond(outcome.score, bound)}. A solver must return {self.rules.answers}"
        return Outcome(seconds=outcome.seconds, failure=Failure("invalid", cause))

    def _verified(self, call: Call, outcome: Outcome, seconds: float | None = None) -> Outcome:
        """`outcome`, held to the score of the solver `optimum` if that gives one within so many `seconds`."""
        if self.optimum is None or outcome.failure or self.solvers[call.solver].name == "optimum":
            return outcome
        best = self.optimum_on(call.instance, Options(timeout=seconds))
        return outcome if best.failure else self.held_to(best.score, call, outcome)

    def optimum_on(self, instance: Arguments, options: Options = _USUAL) -> Outcome:
        """The outcome of the solver `optimum`, which gets more time than those that it judges."""
        return self.first_optima([instance], options)[0]

    def first_optima(self, instances: Sequence[Arguments], options: Options = _USUAL) -> list[Outcome]:
        """As `optimum_on` for the first of `instances`, and for more until a call fails."""
        if options.timeout is None and self.timeout is not None:
            options = options._replace(timeout=_OPTIMUM_PATIENCE * self.timeout)
        return self._guarded_outcomes([Call(len(self.solvers) - 1, own) for own in instances], options)

    def within(
        self, context: Any, function: Callable[..., Any], arguments: tuple[Any, ...], usual: float
    ) -> Any:
        """The fast path: `function(context, *arguments)` under a guard, where it may use `scores_here`.

        It gives None at any failure or slow call, and cannot tell which call that was. There may be one
        context of each type. A batch of calls is slow only if it takes over `usual` seconds.
        """
        limits = Limits(beat=(self.timeout or math.inf) / 2, slowness=3.0, usual=usual)
        report = self._guard(context).call(_result_of, (function, arguments), limits)
        return report.items[0] if report.items else None

    def scores_here(
        self, place: int, instances: Callable[[], list[Arguments]], seeds: np.ndarray
    ) -> list[float]:
        """One solver's scores, from calls in this very process. Raises `InputError` at a failure.

        Args:
            place: The solver's.
            instances: Makes new copies of the instances.
            seeds: Shape (instances, runs). A stochastic solver's score is its mean over these.
        """
        solver = self.solvers[place]
        if solver.stochastic:
            totals = np.zeros(len(seeds))
            for run in seeds.T.tolist():
                totals += self._scores_of_run(place, instances, run, not solver.trusted)
            return (totals / seeds.shape[1]).tolist()
        zeros = [0] * len(seeds)
        if solver.trusted or place in self._drawing:
            return self._scores_of_run(place, instances, zeros, not solver.trusted)
        # Seeding takes as long as a quick solver. So it is done once, unless the solver turns out to draw.
        generators.seed_generators(0, solver.generators)
        scores = self._scores_of_run(place, instances, zeros, False)
        if not any(generators.drawn_since(0)):
            return scores
        self._drawing.add(place)
        return self._scores_of_run(place, instances, zeros, True)

    def close(self) -> None:
        """End the guarded processes, and all that solvers have started. A later call starts new ones."""
        while self._guards:
            self._guards.popitem()[1].close()
        self._is_used = self._needs_new_process = False

    # In the process that asks.

    def _needs_no_guard(self, solver: Solver, options: Options) -> bool:
        """Our heuristics take microseconds. Our other solvers are guarded only so that they can time out."""
        return solver.function is None or (solver.trusted and (options.timeout or self.timeout) is None)

    def _guard(self, context: Any) -> Guard:
        if type(context) not in self._guards:
            self.compile()
            self._guards[type(context)] = Guard(context)
        return self._guards[type(context)]

    def compile(self, for_any_solver: bool = False) -> None:
        """Do before the fork what each new process would repeat. A mistake shows in the first call."""
        generators.load_kernels()
        instance = self.rules.small_instance()
        if for_any_solver or any(solver.has_form for solver in self.solvers):
            self.rules.warm_up()
        has_claims = for_any_solver or any(solver.habits.claims for solver in self.solvers)
        if has_claims and self.rules.has_bounds and not self.are_costs:
            self.rules.possible(instance, math.inf if self.rules.maximise else 0)
        for solver, function in zip(self.solvers, self._functions, strict=True):
            arguments = (*instance, 0) if solver.takes_seed else instance
            with suppress(Exception):
                if numba.extending.is_jitted(function):
                    function.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
                elif solver.compiled:
                    solver.compiled()
                elif solver.trusted and not solver.takes_seed:
                    score_of(function(*arguments), self.rules, lambda: instance, is_checked=False)

    def _guarded_outcomes(self, calls: Sequence[Call], options: Options) -> list[Outcome]:
        began, patience = time.monotonic(), _LONG_SECONDS
        timeout = options.timeout or self.timeout
        if any(self.solvers[place].is_isolated for place in {call.solver for call in calls}):
            calls = calls[:1]
            self.renew()

        def name_a_hang() -> None:
            nonlocal patience
            if self.names_hangs and not timeout and time.monotonic() - began > patience:
                names = " or ".join(sorted({self.solvers[call.solver].name for call in calls}))
                log.warning("Solver %s has not answered for %d s. Ctrl-C ends it.", names, patience)
                patience *= 4

        is_fresh, self._needs_new_process, self._is_used = self._needs_new_process, False, True
        report = self._guard(self).call(
            Caller.outcomes_here, (calls, options), meanwhile=name_a_hang, fresh=is_fresh
        )
        found = [Outcome._make(item) for item in report.items]
        if report.ending == "done" or len(found) == len(calls) or (found and found[-1].failure):
            return found
        if report.ending == "error":  # in our code
            name = self.solvers[calls[len(found)].solver].name
            raise RunError(f"A call of solver {name} went wrong: {report.cause}")
        if report.ending == "timeout" and timeout:
            return [*found, timed_out(timeout)]
        seconds = time.monotonic() - began - sum(outcome.seconds for outcome in found)
        return [*found, Outcome(seconds=seconds, failure=Failure("crash", report.cause))]

    # In the process that runs the solver.

    def _unguarded_outcome(self, call: Call, options: Options) -> Outcome:
        """Our own solvers leave their instance as it is, and use no global generator."""
        began = time.perf_counter()
        try:
            answer = self._answer(call.solver, call.instance, call.seed)
            return self._checked(call, answer, time.perf_counter() - began, options)
        except Failed as error:
            return Outcome(seconds=time.perf_counter() - began, failure=error.failure)

    def _warm_outcome(self, call: Call, options: Options) -> Outcome:
        """A solver's first call in a process may import, compile or fetch a licence. Nobody pays for that."""
        solver, timeout = self.solvers[call.solver], options.timeout or self.timeout or math.inf
        if call.solver not in self._warm:
            self._warm.add(call.solver)
            limit = timeout + (solver.habits.warm_up if options.warm_up is None else options.warm_up)
            if self.timed and solver.is_isolated:  # it would remember this very instance
                self._clocked_outcome(call._replace(instance=self.rules.small_instance()), options, limit)
            else:
                cold = self._clocked_outcome(call, options, limit)
                if cold.seconds <= timeout and (cold.failure or options.examining or not self.timed):
                    return cold
        return self._clocked_outcome(call, options, timeout)

    def _clocked_outcome(self, call: Call, options: Options, limit: float) -> Outcome:
        solver, clock = self.solvers[call.solver], attached_clock()
        arguments = self.rules.handed(_copied(call.instance))
        if not solver.trusted:
            generators.seed_generators(call.seed, solver.generators)
        clock.start(limit)
        try:
            answer = self._answer(call.solver, arguments, call.seed)
        except Failed as error:
            return Outcome(seconds=clock.stop(), failure=error.failure)
        seconds = clock.stop()
        if limit < seconds < limit + _KEEPERS_DELAY:  # any later, and the whole job must have been suspended
            return timed_out(options.timeout or self.timeout or limit)
        draws = generators.drawn_since(call.seed) if options.examining else ()
        clock.start(limit + _CHECK_SECONDS)
        outcome = self.judged(call, answer, seconds, options)
        clock.stop()
        return outcome._replace(draws=draws) if draws else outcome

    def _scores_of_run(
        self, place: int, instances: Callable[[], list[Arguments]], seeds: list[int], are_seeded: bool
    ) -> list[float]:
        solver, scores, copies = self.solvers[place], list[float](), list[Arguments]()
        is_checked = not (solver.trusted or self.are_costs)

        def unchanged() -> Arguments:
            if not copies:
                copies.extend(instances())
            return copies[len(scores)]

        for arguments, seed in zip(instances(), seeds, strict=True):
            if are_seeded:
                generators.seed_generators(seed, solver.generators)
            try:
                answer = self._answer(place, self.rules.handed(arguments), seed)
                scores.append(score_of(answer, self.rules, unchanged, is_checked))
            except Failed as error:
                call = Call(place, instances()[len(scores)], seed)
                self.require_score(call, Outcome(failure=error.failure))
        return scores

    def _answer(self, place: int, arguments: Arguments, seed: int) -> Any:
        """What the solver returns. This is the only line that calls one, outside the compiled loops."""
        solver, usual = self.solvers[place], len(self.rules.parameters)
        if len(arguments) > usual and not solver.takes_optional_keys:
            if reason := self.rules.needs_optional_keys(arguments):
                raise Failed("error", reason)
            arguments = arguments[:usual]
        if solver.takes_seed:
            arguments = (*arguments, seed)
        try:
            return self._functions[place](*arguments)
        except Failed:
            raise
        except (Exception, SystemExit) as error:
            raise Failed("error", cause_of(error)) from error

    def _checked(self, call: Call, answer: Any, seconds: float, options: Options) -> Outcome:
        if options.pack:
            return Outcome(seconds=seconds, solution=options.pack(answer))
        solver, is_score = self.solvers[call.solver], is_number(answer)
        is_trusted, sees_all = solver.trusted, len(call.instance) == len(self.rules.parameters)
        if is_score and not (sees_all or solver.takes_optional_keys or self.are_costs):
            raise Failed("invalid", "it does not get all of this instance, so it must return the solution")
        score = score_of(answer, self.rules, lambda: call.instance, not (is_trusted or self.are_costs))
        solution = kept_solution(answer) if options.solutions and not is_score else None
        return Outcome(score, seconds, None, is_score and not is_trusted, solution)


@contextmanager
def attended(caller: Caller) -> Iterator[Caller]:
    """`caller` for a command that makes no run: a hang is named, and what solvers print is shown."""
    caller.names_hangs = True
    try:
        yield caller
    finally:
        caller.close()
        show_printed()


def _in_turn(
    outcome_of: Callable[[Call, Options], Outcome], calls: Sequence[Call], options: Options
) -> Iterator[Outcome]:
    deadline = time.monotonic() + options.seconds
    for count, call in enumerate(calls, 1):
        outcome = outcome_of(call, options)
        yield outcome
        if outcome.failure or (count % options.together == 0 and time.monotonic() > deadline):
            return


def _result_of(context: Any, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Iterator[Any]:
    yield function(context, *arguments)


def timed_out(timeout: float) -> Outcome:
    """The outcome of a call that was ended."""
    return Outcome(seconds=timeout, failure=Failure("timeout", f"no answer in {timeout:g} s"))


def _copied(instance: Arguments) -> Arguments:
    return tuple([value.copy() if type(value) is np.ndarray else copy.deepcopy(value) for value in instance])
