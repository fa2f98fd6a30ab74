"""Trying one solver after another, each in a process that has run nothing else.

A *candidate* is a function, a name, a program's command, or source text. The guard's keeper stays, and forks
each candidate's runner ahead of need. Answers are scored outside that runner, so nothing that a candidate
does there can change its score.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import ItemsView, Iterator, KeysView, Sequence, ValuesView
from contextlib import suppress
from types import ModuleType
from typing import Any

import cloudpickle

from knapscape.errors import InputError, RunError, require
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.functions import find_solver, solvers_among, users_solver
from knapscape.problems.parameters import INSTANCE
from knapscape.problems.programs import program_solver
from knapscape.solvers.caller import Caller, Options, timed_out
from knapscape.solvers.clock import attached_clock
from knapscape.solvers.guard import Guard
from knapscape.solvers.outcome import Call, Failed, Failure, Outcome, cause_of
from knapscape.solvers.solver import Habits, Solver
from knapscape.usercode.fingerprints import names_in
from knapscape.usercode.objects import Objects, load
from knapscape.usercode.sending import by_value, surroundings

_forking = threading.Lock()


def is_source(candidate: Any) -> bool:
    """Whether `candidate` is Python's source text, and no name or command."""
    return isinstance(candidate, str) and ("\n" in candidate or "def " in candidate or "lambda " in candidate)


def candidate_solver(problem: CheckedProblem, name: str, candidate: Any, folder: str) -> Solver:
    """The solver `name`. Source text is run, so only a runner may give any. Raises `InputError`."""
    if is_source(candidate):
        return users_solver(problem, name, _function_in(problem, candidate))
    if not isinstance(candidate, str):
        return users_solver(problem, name, candidate)
    if INSTANCE in candidate:
        return program_solver(problem, name, candidate, folder)
    return find_solver(problem, candidate, Objects(), folder)


class Candidates:
    """Calls candidates for a `problem`, one at a time, until `close`.

    Args:
        problem: That of the instances.
        calls: Those that every candidate gets by default. The runners inherit them, so they are never sent.
        folder: Where dotted names and programs are looked up.
    """

    def __init__(self, problem: CheckedProblem, calls: Sequence[Call] = (), folder: str = ".") -> None:
        self._problem, self._calls, self._folder = problem, calls, folder
        self._guard: Guard | None = None
        self._state: Any = None
        self._held: Any = None

    def outcomes(
        self,
        name: str,
        candidate: Any,
        options: Options,
        calls: Sequence[Call] | None = None,
        are_costs: bool = False,
    ) -> list[Outcome]:
        """The outcomes of the `calls`, up to the first that fails. It also fails if it is no solver.

        Args:
            name: The candidate's, for messages.
            candidate: In any of its forms.
            options: As for a `Caller`.
            calls: In place of the usual ones.
            are_costs: As for a `Caller`.
        """
        try:
            is_dotted = isinstance(candidate, str) and "." in candidate and INSTANCE not in candidate
            if is_dotted and not is_source(candidate) and candidate not in self._problem.solvers:
                candidate = load("solver", candidate, self._folder)
            sent = by_value(candidate)
            guard, began = self._guard_for(name, None if sent else candidate), time.monotonic()
            report = guard.call(Candidates._try, (name, sent, calls, options), last=True)
        except InputError as error:
            return [Outcome(failure=Failure("error", str(error)))]
        except RunError:  # the candidate has killed its keeper
            self.close()
            return [Outcome(failure=Failure("crash", "the process that watched it was killed"))]
        except BaseException:  # such as Ctrl-C, after which the keeper's reply would pass for the next one
            self.close()
            raise
        described, *items = report.items or [None]
        if isinstance(described, Failure):
            return [Outcome(failure=described)]
        found, calls = list[Outcome](), self._calls if calls is None else calls
        if described:
            judge = Caller(self._problem, [Solver(name, _absent, *described)], are_costs=are_costs)
        for call, outcome in zip(calls, map(Outcome._make, items), strict=False):
            found.append(outcome if outcome.failure else _judged(judge, call, outcome))
            if found[-1].failure:
                return found
        if len(found) == len(calls):
            return found
        if report.ending == "timeout" and options.timeout:
            return [*found, timed_out(options.timeout)]
        kind = "crash" if report.ending == "crash" else "error"
        seconds = time.monotonic() - began - sum(outcome.seconds for outcome in found)
        return [*found, Outcome(seconds=seconds, failure=Failure(kind, report.cause))]

    def close(self) -> None:
        """End the guard's processes. A later call starts new ones."""
        guard, self._guard = self._guard, None
        if guard:
            guard.close()

    def _guard_for(self, name: str, held: Any) -> Guard:
        """A keeper that is as this process is now. It inherits a candidate that is `held`, and not sent."""
        if self._guard is None or held is not None or self._state != (os.getpid(), surroundings()):
            self.close()
            with _forking:
                solvers = [] if held is None else [candidate_solver(self._problem, name, held, self._folder)]
                Caller(self._problem, solvers).compile(for_any_solver=True)
                self._held = held
                self._guard, self._held = Guard(self), None
            self._state = os.getpid(), surroundings()
        return self._guard

    def _try(
        self, name: str, sent: bytes | None, calls: Sequence[Call] | None, options: Options
    ) -> Iterator[Any]:
        """In the runner: what kind of solver it is, or why it is none, and then the unchecked outcomes."""
        clock, warm_up = attached_clock(), Habits().warm_up
        clock.start((options.timeout or float("inf")) + warm_up)
        try:
            candidate = self._held if sent is None else pickle.loads(sent)
            solver = candidate_solver(self._problem, name, candidate, self._folder)
        except (Exception, SystemExit) as error:
            yield Failure("error", str(error) if isinstance(error, InputError) else cause_of(error))
            return
        finally:
            clock.stop()
        yield solver.takes_seed, solver.trusted, solver.is_rule, solver.has_form
        caller = Caller(self._problem, [solver], options.timeout)
        yield from caller.outcomes_here(
            self._calls if calls is None else calls, options._replace(pack=_packed)
        )


def _absent(*arguments: Any) -> None:
    """Stands for a candidate in the process that only judges its answers."""


def _packed(answer: Any) -> bytes:
    try:
        return cloudpickle.dumps(
            list(answer) if isinstance(answer, Iterator | KeysView | ValuesView | ItemsView) else answer
        )
    except Exception as error:
        raise Failed("invalid", f"its answer cannot leave its process: {cause_of(error)}") from error


def _judged(judge: Caller, call: Call, outcome: Outcome) -> Outcome:
    with suppress(pickle.UnpicklingError, ImportError, AttributeError, TypeError):
        return judge.judged(call, pickle.loads(outcome.solution), outcome.seconds)
    return Outcome(seconds=outcome.seconds, failure=Failure("invalid", "its answer cannot be read"))


def _function_in(problem: CheckedProblem, source: str) -> Any:
    """The solver that `source` defines. Of several, the last one that no other function calls."""
    module = sys.modules["candidate"] = ModuleType("candidate")
    exec(compile(source, "candidate", "exec"), members := vars(module))
    names = solvers_among(problem, members)[0]
    form = f"({', '.join(problem.parameters)})"
    require(names, f"the source defines no function that takes {form}, or has another form of a solver")
    codes = {name: getattr(members[name], "__wrapped__", members[name]).__code__ for name in names}
    called = {used for name, code in codes.items() for used in names_in(code) if used != name}
    return members[([name for name in names if name not in called] or names)[-1]]
