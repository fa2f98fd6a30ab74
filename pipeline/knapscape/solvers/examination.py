"""Finding out a solver's `Habits`, by making the same calls more than once and in more than one process."""

import math
import statistics
import time
from collections.abc import Sequence
from typing import NamedTuple

from knapscape.cautions import caution
from knapscape.solvers.caller import SECONDS_FOR_A_CLAIM, Caller, Options
from knapscape.solvers.outcome import Call, Outcome
from knapscape.solvers.solver import Arguments, Habits, Solver

_OTHER_SEED = 1_000_003
_SPEED_UP_OF_A_CACHE, _LEAST_CACHED_SECONDS = 10, 2e-4
_SECONDS_FOR_A_RARE_ANSWER, _CALLS_FOR_A_RARE_ANSWER = 2.0, 2000


class Probe(NamedTuple):
    """An instance to examine a solver on."""

    instance: Arguments
    seed: int
    expected: float | None = None
    """The score that an earlier call with this seed gave, NaN for a failure. None if that is not known."""
    is_shown: bool = False
    """Whether a report shows it. Then it also gets a process of its own."""


class Patience(NamedTuple):
    """How long an examination waits, in seconds."""

    first_call: float | None = None
    """For the solver to warm up and answer once. By default its timeout and ten seconds."""
    call: float | None = None
    """For any other call. By default its timeout."""
    in_all: float = math.inf
    """After so long, it takes no further probe if it has had two."""


class Examination(NamedTuple):
    """What was seen of one solver."""

    habits: Habits
    """With those that it was known to have."""
    outcomes: list[Outcome]
    """Of the first call on each probe that there was time for."""
    seconds: list[float]
    """Of each call after warming up."""
    is_cut_short: bool
    """Whether the solver was too slow to be seen twice on any probe."""


def examine(
    caller: Caller, place: int, probes: Sequence[Probe], patience: Patience, checks_claims: bool = True
) -> Examination:
    """Examine the caller's solver number `place`.

    Each probe is solved twice in a row, which shows whether the answers vary. Then a new process solves them
    in reverse order, which shows whether the answers depend on earlier calls. If it `checks_claims`, the
    answers are also held to the caller's optimum.
    """
    solver = caller.solvers[place]
    sitting = _Sitting(caller, place, patience)
    pairs = sitting.twice_each(probes)
    seen = [(probe, first, again) for probe, (first, again) in zip(probes, pairs, strict=False)]
    firsts, seconds = [first for first, _ in pairs], [again.seconds for _, again in pairs]
    answered = [triple for triple in seen if not any(map(_is_timeout, triple[1:]))]
    habits = solver.habits._replace(warm_up=sitting.warm_up or solver.habits.warm_up)
    if solver.trusted or not answered:
        return Examination(habits, firsts, seconds, not answered)

    varies = any(not sitting.agree(first, again) for _, first, again in answered)
    draws = not solver.takes_seed and any(sitting.follows_seed(probe, first) for probe, first, _ in answered)
    if varies:
        remembers = sitting.is_steady_when_fresh(answered)
        # Luck seldom spoils the second call alone. What a first call leaves behind does.
        varies = not (remembers and any(again.failure and not first.failure for _, first, again in answered))
    else:
        remembers = sitting.differs_when_fresh(answered)
        # Earlier calls change the same answers each time. Rare luck does not.
        if remembers and not (
            sitting.differs_when_fresh(answered) and sitting.is_steady_when_fresh(answered)
        ):
            remembers, varies = False, True
        remembers = remembers or (caller.timed and _is_cached(answered))
        surprises = [probe for probe, first, _ in answered if not sitting.is_expected(probe, first)]
        if surprises and not (remembers or varies):
            # It did something else in the search. That is rare luck, unless many calls before are to blame.
            varies = solver.is_isolated or sitting.has_rare_answer(surprises[0])
            remembers = not varies
            habits = habits._replace(remembers=False) if varies else habits
    claims = not caller.are_costs and any(first.is_claim for _, first, _ in answered)
    habits = habits._replace(
        draws=habits.draws or draws,
        varies=habits.varies or varies,
        remembers=habits.remembers or remembers,
        claims=habits.claims or claims,
        overclaims=habits.overclaims or (checks_claims and sitting.beats_optimum(answered)),
    )
    return Examination(habits, firsts, seconds, is_cut_short=False)


def caution_of(solver: Solver) -> None:
    """Warn of those habits of `solver` that bear on a verdict."""
    name, habits = solver.name, solver.habits
    if solver.is_isolated:
        caution(
            f"The answers of {name} depend on earlier calls, as with a cache or a global variable that is "
            "never reset. So each call got a new process, which is slow. Called twice in one process, it may "
            "do worse than is shown here."
        )
    elif habits.remembers:
        caution(
            f"The answers of {name} depend on earlier calls, as with a generator that is seeded only once. "
            "It counts as stochastic, and the same seed may not give the same tables. Draw random numbers "
            "from a further parameter, seed, and keep nothing between calls."
        )
    elif habits.varies:
        caution(
            f"{name} gave different scores for one instance and one seed. It counts as stochastic, and the "
            "same seed will not give the same tables. If it draws random numbers, draw them from a further "
            "parameter, seed."
        )


_Seen = Sequence[tuple[Probe, Outcome, Outcome]]


class _Sitting:
    """The calls of one examination."""

    def __init__(self, caller: Caller, place: int, patience: Patience) -> None:
        self._caller, self._place, self._patience = caller, place, patience
        self._first_limit = patience.first_call or (caller.timeout and caller.timeout + 10)
        self.warm_up: float | None = None
        """`Habits.warm_up`, once a first call has answered."""

    def twice_each(self, probes: Sequence[Probe]) -> list[tuple[Outcome, Outcome]]:
        """Two calls on each probe, in a new process. A call that times out is not repeated."""
        self._caller.renew()
        pairs: list[tuple[Outcome, Outcome]] = []
        began = math.inf
        for probe in probes:
            first = self._call(probe)
            # Warming up does not count, but waiting in vain does.
            began = min(began, time.monotonic() - (first.seconds if _is_timeout(first) else 0))
            again = first if _is_timeout(first) else self._call(probe)
            if self.warm_up is None and not _is_timeout(first):
                self.warm_up = 0.1 + 3 * max(first.seconds - again.seconds, 0)
            pairs.append((first, again))
            if time.monotonic() - began > self._patience.in_all and (len(pairs) > 1 or _is_timeout(again)):
                break
        return pairs

    def agree(self, one: Outcome, other: Outcome) -> bool:
        """Whether two outcomes are the same but for rounding. A timeout says nothing."""
        if _is_timeout(one) or _is_timeout(other):
            return True
        if math.isnan(one.score) or math.isnan(other.score):  # a failure
            return math.isnan(one.score) and math.isnan(other.score)
        return not self._caller.rules.tolerance.difference(one.score, other.score)

    def is_expected(self, probe: Probe, outcome: Outcome) -> bool:
        """Whether `outcome` is what the search saw."""
        return probe.expected is None or self.agree(outcome, Outcome(probe.expected))

    def follows_seed(self, probe: Probe, first: Outcome) -> bool:
        """Whether the solver draws numbers that our seed decides. One that sets its own seed does not."""
        if not any(first.draws) and not self._caller.solvers[self._place].generators:
            return False
        other = self._call(probe._replace(seed=(probe.seed + _OTHER_SEED) % 2**31))
        return not _is_timeout(other) and (other.draws != first.draws or not self.agree(first, other))

    def differs_when_fresh(self, seen: _Seen) -> bool:
        """Whether other earlier calls, or none, lead to another answer."""
        self._caller.renew()
        for probe, first, _ in reversed(seen):
            if probe.is_shown:
                self._caller.renew()
            if not self.agree(first, self._call(probe)):
                return True
        return False

    def is_steady_when_fresh(self, seen: _Seen) -> bool:
        """Whether new processes repeat all of its answers, in the same order."""
        for _ in range(2):
            self._caller.renew()
            for probe, *outcomes in seen:
                if not all(self.agree(outcome, self._call(probe)) for outcome in outcomes):
                    return False
        return True

    def has_rare_answer(self, probe: Probe) -> bool:
        """Whether many calls on `probe` give more than one answer."""
        deadline, first = time.monotonic() + _SECONDS_FOR_A_RARE_ANSWER, self._call(probe)
        for _ in range(_CALLS_FOR_A_RARE_ANSWER):
            if not self.agree(first, self._call(probe)):
                return True
            if time.monotonic() > deadline:
                break
        return False

    def beats_optimum(self, seen: _Seen) -> bool:
        """Whether a claim is better than the solver `optimum`. If a solution is, that raises `InputError`."""
        caller = self._caller
        if caller.optimum is None or caller.solvers[self._place].name == "optimum":
            return False
        for probe, first, _ in seen:
            best = caller.optimum_on(
                probe.instance, Options(timeout=self._patience.call or SECONDS_FOR_A_CLAIM)
            )
            if _is_timeout(best):
                break
            if caller.held_to(best.score, Call(self._place, probe.instance), first) is not first:
                return True
        return False

    def _call(self, probe: Probe) -> Outcome:
        if self.warm_up is None:
            options = Options(examining=True, timeout=self._first_limit, warm_up=0.0)
        else:
            options = Options(examining=True, timeout=self._patience.call, warm_up=self.warm_up)
        return self._caller.outcomes([Call(self._place, probe.instance, probe.seed)], options)[0]


def _is_timeout(outcome: Outcome) -> bool:
    return outcome.failure is not None and outcome.failure.kind == "timeout"


def _is_cached(seen: _Seen) -> bool:
    """Whether a second call on an instance is so much quicker that its answer must have been stored."""
    speed_ups = [
        first.seconds / max(again.seconds, 1e-9) if first.seconds > _LEAST_CACHED_SECONDS else 1.0
        for _, first, again in seen[1:]
    ]
    return len(speed_ups) > 2 and statistics.median(speed_ups) > _SPEED_UP_OF_A_CACHE
