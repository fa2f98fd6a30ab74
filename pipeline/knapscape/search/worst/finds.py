"""What `worst` knows of one instance."""

import math
from typing import Any, NamedTuple

from knapscape.problems.plain import Plain, plain, planted_in
from knapscape.solvers.outcome import Outcome
from knapscape.solvers.solver import Arguments


class Verdict(NamedTuple):
    """What the calls on one case showed."""

    severity: float
    """NaN if a call has failed."""
    height: float
    """What the search maximises: about the logarithm of the severity, or else how near that is to a band."""
    score: float
    better: float
    """The score of the optimum or of the rival, or NaN under `against=none`."""
    proved: bool
    """False if `better` is only the best score known, so that the severity may be higher.

    For a band of seconds, False if too many timings would lie outside it.
    """
    seed: int
    failure: tuple[Any, ...] = ()
    """If a call failed: 0 for the solver or 1 for its rival, the kind of failure, and its cause."""

    @classmethod
    def of_failure(cls, place: int, outcome: Outcome, seed: int) -> "Verdict":
        """That on a failed call of the solver at this `place`."""
        assert outcome.failure
        return cls(math.nan, -math.inf, math.nan, math.nan, True, seed, (place, *outcome.failure[:2]))

    @property
    def fault(self) -> tuple[Any, ...]:
        """`failure` without its cause. Failures that share this count as the same."""
        return self.failure[:2]

    @property
    def has_timed_out(self) -> bool:
        """Whether that is how a call failed."""
        return self.failure[1:2] == ("timeout",)


class Find(NamedTuple):
    """An instance, and how the solver did on it."""

    instance: Plain
    verdict: Verdict
    solution: Any = None
    """One that has the `better` score, if that is at hand. An exact solver might not find it again."""


def find_of(case: Arguments, verdict: Verdict) -> Find:
    """With the solution that `case` was built round, if any."""
    return Find(plain(case), verdict, planted_in(case))
