"""Why the solver falls behind on an example: its first mistake, and whether a tie or rounding is to blame."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from knapscape.errors import InputError
from knapscape.kernels.rng import Random
from knapscape.problems import steps
from knapscape.problems.fields.numbers import Numbers
from knapscape.problems.fields.together import Values
from knapscape.problems.functions import is_known_stepwise
from knapscape.problems.plain import items_of
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.examples import Shown
from knapscape.search.worst.finds import Find, Verdict
from knapscape.search.worst.recipes import subsets_of_singles
from knapscape.solvers.caller import Options
from knapscape.solvers.outcome import Call, Outcome
from knapscape.solvers.solver import Arguments

_KEPT, _LOST = 0.8, 0.5  # of the shortfall
_NUDGES, _REACH = 12, 2
_TRIED_FOR_STEPS = 20


def explained(assessor: Assessor, find: Find, shown: Shown) -> dict[str, Any]:
    """The keys of an example that say why. Each is None where that cannot be told."""
    problem, case = assessor.problem, assessor.problem.restored(find.instance)
    words = [
        problem.call("in_words", problem.instance(case), solution)
        if problem.can("in_words") and isinstance(solution, list)
        else None
        for solution in (shown.solution, shown.better_solution)
    ]
    about = dict(zip(("answer", "better_answer"), words, strict=True)) | {"mistake": None, "depends_on": None}
    if shown.failure or assessor.measures_cost:
        return about
    if assessor.against == "optimum" and find.verdict.proved and isinstance(shown.solution, list):
        about["mistake"] = _mistake(assessor, case, shown)
    if problem.fields and not assessor.is_noisy:
        about["depends_on"] = _dependence(assessor, case, find.verdict)
    return about


def _mistake(assessor: Assessor, case: Arguments, shown: Shown) -> dict[str, Any] | None:
    problem, solver = assessor.problem, assessor.caller.solvers[0]
    if not problem.can("first_mistake"):
        return None

    def solve(instance: Values) -> Outcome:
        call = Call(0, problem.stored(instance), shown.seed)
        return assessor.caller.outcomes([call], Options(solutions=True))[0]

    is_stepwise = solver.trusted or is_known_stepwise(problem, solver)
    if not is_stepwise and problem.can("is_stepwise") and not solver.stochastic:
        random = Random(0)  # a shrunk case alone is too small to show that a solver looks ahead
        cases = [case, *(steps.sampled(problem, random) for _ in range(_TRIED_FOR_STEPS))]
        is_stepwise = all(problem.call("is_stepwise", problem.instance(own), solve) for own in cases)
    if not is_stepwise:
        return None
    name = solver.name if solver.trusted else None
    mistake = problem.call("first_mistake", problem.instance(case), shown.solution, shown.better, name)
    return mistake and mistake._asdict()


def _dependence(assessor: Assessor, case: Arguments, verdict: Verdict) -> dict[str, Any] | None:
    """The case is tried in a finer unit, and there with each number moved by far less than the old unit.

    If the fault goes with the first, it needs rounding or numbers of that size. If it goes with the second,
    while the better score stays, it needs a tie.
    """
    problem, fields = assessor.problem, assessor.problem.fields
    assert fields
    values, count = problem.keyed(case), items_of(case)
    spans = {key: field.span for key, field in fields.by_key.items() if isinstance(field, Numbers)}
    wholes = [key for key, span in spans.items() if span.is_whole]
    factor = 10 ** math.ceil(math.log10(max(8 * count, 100))) if wholes else 1
    bounded = [] if problem.is_trusted else wholes  # a user's bounds may stand for a capacity
    room = min([math.inf, *(spans[key].high // max(abs(values[key]).max(), 1) for key in bounded)])
    factor = int(min(factor, room))

    def assessed(changed: Values) -> Verdict | None:
        try:
            instance = problem.if_valid("repair", fields.handed(values | changed))
            found = assessor.on_seeds([instance], [verdict.seed])[0] if instance else None
        except InputError:
            return None
        return None if found is None or found.failure or not found.proved else found

    def kept(found: Verdict) -> float:
        return _shortfall(found) / _shortfall(verdict)

    if not spans or (wholes and factor < 2):
        return None
    finer = [{key: factor * values[key] for key in (*spans, *keys)} for keys in subsets_of_singles(fields)]
    tried = [(found, own) for own in (finer if wholes else [{}]) if (found := assessed(own))]
    if not tried:
        return None
    fine, changed = min(tried, key=lambda pair: abs(kept(pair[0]) - 1))
    if kept(fine) < _KEPT:
        is_told = len(tried) == len(finer) or problem.is_trusted
        return {"kind": "rounding", "factor": factor, "severity": fine.severity} if is_told else None
    if wholes and 10 * factor <= room:  # so that a near tie does not pass for one
        finest = {key: 10 * value for key, value in changed.items()}
        if (found := assessed(finest)) and kept(found) >= _KEPT:
            fine, changed, factor = found, finest, 10 * factor
    if wholes and factor < 2 * _REACH * count:
        return None
    for nudged in _nudged(values | changed, spans):
        found = assessed(nudged)
        if (
            found
            and kept(found) < _LOST
            and abs(found.better - fine.better) <= 0.2 * abs(fine.score - fine.better)
        ):
            instance = problem.written(tuple((values | nudged).values()))
            move = max(float(abs(nudged[key] - (values | changed)[key]).max()) for key in spans) / factor
            return {"kind": "tie", "move": move, "severity": found.severity, "instance": instance}
    return None


def _shortfall(verdict: Verdict) -> float:
    """As a share of the larger score, which no unit changes."""
    size = max(abs(verdict.score), abs(verdict.better))
    return abs(verdict.score - verdict.better) / size if verdict.severity > 1 else 0.0


def _nudged(values: Values, spans: dict[str, Any]) -> Iterator[Values]:
    """All numbers go down a little, or all go up, so that either the fits or the misfits stay."""
    rng = np.random.default_rng(0)
    for turn in range(_NUDGES):
        nudged = dict(values)
        for key, span in spans.items():
            count = len(values[key])
            if span.is_whole:
                moves = rng.integers(_REACH + 1, size=count)
            else:
                moves = 1e-7 * abs(values[key]).max() * rng.random(count)
            nudged[key] = values[key] + (1 if turn % 2 else -1) * moves * (values[key] > moves)
        yield nudged
