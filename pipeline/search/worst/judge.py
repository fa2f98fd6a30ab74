"""How badly the solver does on a case. That number is its *severity*, and higher is worse."""

import math
import resource
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pipeline.kernels.rng import Random
from pipeline.problems.cases import Case, Cases
from pipeline.problems.code import Failed
from pipeline.problems.functions import answer_of, is_number
from pipeline.problems.protocol import Solver

_ROUNDING = 1e-9  # scores that differ by a smaller share are equal


class Answer(NamedTuple):
    """What one call gave."""

    score: float = math.nan
    nearness: float = 0.0
    """See `Cases.scored`."""
    failure: tuple[str, ...] = ()
    """If the call failed: the kind of failure, such as "crash", and its cause."""
    solution: Any = None
    """As a plain list, if it was asked for and the solver returned one."""


class Verdict(NamedTuple):
    """What the calls on one case showed."""

    severity: float
    """NaN if a call has failed."""
    height: float
    """What the search maximises: about the logarithm of the severity, refined by `Answer.nearness`."""
    score: float
    better: float
    """The score of the optimum or of the rival, or NaN under `against=none`."""
    proved: bool
    """False if `better` is only the best score known, so that the severity may be higher."""
    seed: int
    failure: tuple[Any, ...] = ()
    """If a call failed: 0 for the solver or 1 for its rival, and then `Answer.failure`."""


Ask = Callable[[int, Sequence[Case], Sequence[int], bool], list[Answer]]
"""`ask(solver, batch, seeds, in_full)` gives the `answers` of the solver (0) or of its rival (1)."""


def answers(
    cases: Cases, solver: Solver, timed: bool, batch: Sequence[Case], seeds: Sequence[int], in_full: bool
) -> Iterator[Answer]:
    """Call `solver` on each case. If `timed`, its score is its CPU time, with that of its programs."""
    function = solver.function or cases.problem.alone(solver.name)
    for case, seed in zip(batch, seeds, strict=True):
        arguments = (*cases.arguments(case), seed) if solver.stochastic else cases.arguments(case)
        try:
            began = _cpu_seconds() if timed else 0.0
            answer = answer_of(function, arguments)
            seconds = _cpu_seconds() - began if timed else 0.0
            score, nearness = cases.scored(answer, case)
        except Failed as error:
            yield Answer(failure=(error.kind, str(error)[:1000]))
            continue
        solution = plain_solution(answer) if in_full else None
        yield Answer(seconds, 0.0, (), solution) if timed else Answer(score, nearness, (), solution)


def plain_solution(answer: Any) -> Any:
    """A solution as lists of numbers, or else as text. None for a mere score."""
    if answer is None or is_number(answer):
        return None
    try:
        return (np.asarray(answer) + 0).tolist()
    except (TypeError, ValueError):
        return repr(answer)[:1000]


def _cpu_seconds() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def severity_of(score: float, better: float, maximise: bool) -> float:
    """How many times worse `score` is than `better`: 1 for a tie, and below 1 if `score` wins.

    Where a score is zero or less, a ratio means nothing. The severity is then 1 plus the shortfall.
    """
    high, low = (better, score) if maximise else (score, better)
    if abs(high - low) <= _ROUNDING * max(abs(high), abs(low)):
        return 1.0
    if min(high, low) > 0:
        return high / low
    return 1 + high - low if high > low else 1 / (1 + low - high)


class Judge:
    """Judges the first of `solvers`.

    Args:
        cases: The cases of the problem.
        solvers: The solver, and its rival if `against` is neither "optimum" nor "none".
        against: What the solver is compared with: "optimum", "none" or a rival's name.
        timed: Whether the scores are seconds.
        ask: Calls the solvers.
    """

    def __init__(self, cases: Cases, solvers: Sequence[Solver], against: str, timed: bool, ask: Ask) -> None:
        self.cases, self.against, self.timed, self.ask = cases, against, timed, ask
        self.stochastic = any(solver.stochastic for solver in solvers)
        self.is_noisy = timed or self.stochastic
        self.harmless = -math.inf if against == "none" else 1.0
        """A case with a higher severity is a finding."""
        self._maximise = cases.problem.maximise and not timed

    def verdicts(self, batch: Sequence[Case], random: Random) -> list[Verdict]:
        """One run on each case."""
        return self.on_seeds(batch, [random.bits() >> 33 if self.stochastic else 0 for _ in batch])

    def on_seeds(self, batch: Sequence[Case], seeds: Sequence[int]) -> list[Verdict]:
        """One run on each case, with its seed."""
        own = self.ask(0, batch, seeds, False)
        if self.against in ("optimum", "none"):
            return list(map(self._alone, batch, own, seeds))
        return [
            _failed(seed, 0, *first.failure)
            if first.failure
            else _failed(seed, 1, *second.failure)
            if second.failure
            else self._verdict(first, second.score, True, seed)
            for first, second, seed in zip(own, self.ask(1, batch, seeds, False), seeds, strict=True)
        ]

    def repeated(self, case: Case, runs: int, random: Random) -> Verdict:
        """The verdict on the mean scores, or median times, of fresh runs. Without noise, one run does."""
        found = self.verdicts([case] * (runs if self.is_noisy else 1), random)
        done = [each for each in found if not each.failure]
        if len(found) == 1 or not done:
            return found[0]
        middle: Any = statistics.median if self.timed else statistics.fmean
        score, better = middle([each.score for each in done]), middle([each.better for each in done])
        return self.with_better(done[0]._replace(score=score), better, done[0].proved)

    def with_better(self, verdict: Verdict, better: float, proved: bool) -> Verdict:
        """`verdict` against another score of the optimum or the rival."""
        return self._verdict(Answer(verdict.score), better, proved, verdict.seed)

    def _alone(self, case: Case, answer: Answer, seed: int) -> Verdict:
        if answer.failure:
            return _failed(seed, 0, *answer.failure)
        if self.against == "none":
            return self._verdict(answer, math.nan, True, seed)
        best, bound = self.cases.optimum(case)
        if severity_of(answer.score, bound, self._maximise) < 1:
            cause = f"it returned {answer.score:.15g}, but no solution is better than {bound:.15g}"
            return _failed(seed, 0, "invalid", cause)
        return self._verdict(answer, best, best == bound, seed)

    def _verdict(self, answer: Answer, better: float, proved: bool, seed: int) -> Verdict:
        score = answer.score
        if self.against == "none":
            return Verdict(score, math.asinh(score * (1e9 if self.timed else 1)), score, better, proved, seed)
        severity = severity_of(score, better, self._maximise)
        finer = severity_of(score + answer.nearness, better, self._maximise) if answer.nearness else severity
        return Verdict(severity, math.log(finer), score, better, proved, seed)


def _failed(seed: int, *failure: Any) -> Verdict:
    return Verdict(math.nan, -math.inf, math.nan, math.nan, True, seed, failure)
