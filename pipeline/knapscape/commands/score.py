"""`score`: one solver on one instance, as the tests that `worst` writes call it."""

import os
import threading
from collections.abc import Mapping
from typing import Any

from knapscape.commands.worst.keys import portfolio_entry, worst_words
from knapscape.config.compose import configure
from knapscape.errors import InputError, require
from knapscape.problems.candidates import Candidates, candidate_solver, is_source
from knapscape.problems.checked import find_problem
from knapscape.problems.functions import optimum_of
from knapscape.solvers.caller import Caller, Options, attended
from knapscape.solvers.outcome import Call, Outcome
from knapscape.usercode.fingerprints import Fingerprint
from knapscape.usercode.objects import load

_IDLE_SECONDS = 1.0
_MOST_KEPT = 8


def score(
    solver: Any, instance: Mapping[str, Any], *, seed: int = 0, timeout: float | None = None, **keys: Any
) -> float:
    """The score of a solver on one instance, from a call in a new process.

    It raises `InputError` if the solver raises, crashes or times out, or returns an infeasible solution or an
    impossible score.

    Args:
        solver: A built-in name, a dotted name, a function, or a program's command.
        instance: By name, the values that the solver takes. Lists become arrays, and a graph may be a dict
            of `nodes` and `edges`. Decimals in a knapsack or in bin packing become whole numbers, as those of
            a file do.
        seed: For a solver that takes one, or that draws from `random` or `numpy.random`. From 0 to 2³¹ - 1.
        timeout: Seconds to wait for the answer.
        keys: As for `worst`, such as `problem`. Bin packing is scored in bins unless they say otherwise. With
            `against="none"`, the solver returns a cost, such as its nodes, and that is returned unchecked.

    Example:
        knapscape.score("MPW", {"profits": [2, 3], "weights": [1, 2], "capacity": 2})
    """
    require(timeout is None or timeout > 0, f"the timeout must be above 0, not {timeout}")
    require(0 <= seed < 2**31, f"the seed must be from 0 to 2**31 - 1, not {seed}")
    require(not is_source(solver), "score takes no source text. Bench does")
    is_cost = "against" in keys and keys["against"] in (None, "none")
    ((name, candidate),) = portfolio_entry(solver, "program").items()
    scorer = _scorer_for(keys)
    problem = scorer.problem
    require(
        problem.has_keys(instance) and set(instance) <= set(problem.keys),
        f"the instance must be a dict with the keys {', '.join(problem.parameters)}",
    )
    try:
        arguments, scale = problem.typed(instance)
    except ValueError as error:
        raise InputError(f"this is no instance of {problem.name}: {error}") from None
    call, found = Call(0, arguments, seed), candidate_solver(problem, name, candidate, scorer.folder)
    if is_cost and candidate == "optimum" and problem.can("work"):
        return problem.call("work", problem.instance(arguments))
    optimum = optimum_of(problem, [found])
    with attended(Caller(problem, [found], timeout, are_costs=is_cost, optimum=optimum)) as caller:
        if found.trusted:
            outcome = caller.checked_alone(call)
        else:
            outcome = caller.held_to_optimum(call, scorer.outcome(name, candidate, call, timeout, is_cost))
        caller.require_score(call, outcome)
    return outcome.score if is_cost else outcome.score / scale


class _Scorer:
    """A problem under some keys. Its guard waits a moment for the next call, and then ends."""

    def __init__(self, config: Any) -> None:
        self.problem, self.folder = find_problem(config), config.plugin_dir or "."
        self._candidates, self._lock = Candidates(self.problem, folder=self.folder), threading.Lock()
        self._timer = threading.Timer(_IDLE_SECONDS, self._close)

    def outcome(self, name: str, candidate: Any, call: Call, timeout: float | None, is_cost: bool) -> Outcome:
        with self._lock:
            self._timer.cancel()
            try:
                return self._candidates.outcomes(name, candidate, Options(timeout=timeout), [call], is_cost)[
                    0
                ]
            finally:
                self._timer = threading.Timer(_IDLE_SECONDS, self._close)
                self._timer.daemon = True
                self._timer.start()

    def _close(self) -> None:
        with self._lock:
            self._candidates.close()


_scorers: dict[Any, _Scorer] = {}


def _scorer_for(keys: Mapping[str, Any]) -> _Scorer:
    """Composing a configuration takes far longer than most calls, so that of the same keys is kept."""
    words, objects = worst_words({"solver": _scorer_for}, {**keys, "against": "none"})
    problem = keys.get("problem")
    if isinstance(problem, str) and "." in problem:
        problem = load("problem", problem, keys.get("plugin_dir") or ".")
    parts = (
        None if isinstance(problem, str | None) else (id(problem), *Fingerprint(problem, False).parts.items())
    )
    key = os.getpid(), os.getcwd(), tuple(words), parts  # noqa: PTH109
    if (scorer := _scorers.get(key)) is None:
        if len(_scorers) >= _MOST_KEPT:
            _scorers.clear()
        scorer = _scorers[key] = _Scorer(configure("worst", words, objects=objects))
    return scorer
