"""The whole search: home, each shift alone, and then combinations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from knapscape.problems.shifts.shift import Point, Shift
from knapscape.search.stress import combining
from knapscape.search.stress.following import Break, Followed, follow, ladders_of
from knapscape.search.stress.referee import Referee
from knapscape.search.stress.trials import SURVEY, Steps, Together, Trials, trials_of

RISK = 0.01
"""The most that the chance may be that a run reports a break between two solvers that are really the same."""
WORSE_THAN_HOME = 2
"""If the solver is behind at home, a break is where it is so many times as far behind."""
USUAL_FOR_A_COMBINATION = 26
"""About how many samples one combination takes, with its share of shrinking and confirming."""

_AGAIN = 32


class AtHome(NamedTuple):
    """How the solver does on the user's data."""

    given: Trials
    resampled: Trials
    given_sign: int
    """1 if it is behind, -1 if it is ahead, and 0 if that is open."""
    resampled_sign: int
    referee: Referee
    """For the rest of the run."""


class Exploration(NamedTuple):
    """What the shifts have shown."""

    followed: list[Followed]
    breaks: list[Break]
    combinations: int
    """How many were surveyed."""
    again: list[tuple[bool, Trials]]
    """For each break of an earlier run, whether it still is one, and the samples."""


def usual_samples(most_samples: int) -> int:
    """About how many one ladder takes. Few of its points need the most."""
    return 16 + 2 * math.isqrt(most_samples)


def at_home(referee: Referee, given: Trials) -> Steps[AtHome]:
    """Test the solver on fresh samples without a shift. `given` are its trials on the user's instances."""
    sign, resampled = yield from referee.standing(RISK)
    level = WORSE_THAN_HOME * float(resampled.shares.mean()) if sign > 0 else 0.0
    noise = float(resampled.shares.std()) if len(resampled.own) else 0.0
    has_failed = bool(given.failures or resampled.failures)
    later = replace(
        referee, level=level, overlooked=referee.weakest(()) * noise, counts_failures=not has_failed
    )
    return AtHome(given, resampled, referee.shown_sign(given, RISK / 2), sign, later)


def explore(
    referee: Referee,
    shifts: Mapping[str, Shift],
    combinations: int,
    earlier: Sequence[Point],
    seed: int,
    together: Together,
) -> Exploration:
    """Find the breaks among these `shifts` and so many `combinations`, and try `earlier` ones again."""
    ladders = ladders_of(shifts)
    risk = RISK / (len(ladders) + combining.MOST_SHRUNK + len(earlier))
    searches: list[Steps[Any]] = [follow(referee, ladder, risk) for ladder in ladders]
    found = together(searches + [_try_again(referee, point, risk) for point in earlier])
    followed, again = found[: len(ladders)], found[len(ladders) :]
    breaks = [each for own in followed for each in own.breaks]

    tried = combining.find_combinations(referee, followed, combinations, seed, together)
    others = combining.breaks_among(referee, tried, risk, together)
    others += [Break(trials) for is_broken, trials in again if is_broken]
    for other in others:
        if not any(_sides(known.point, shifts) == _sides(other.point, shifts) for known in breaks):
            breaks.append(other)
    return Exploration(followed, breaks, len(tried), again)


def _try_again(referee: Referee, point: Point, risk: float) -> Steps[tuple[bool, Trials]]:
    """The survey has the samples on which a solver may have failed before. Any lead counts here."""
    surveyed = yield from trials_of(point, SURVEY, _AGAIN)
    if referee.has_failed(surveyed):
        return True, surveyed
    is_broken, trials = yield from replace(referee, level=0.0).confirmation(point, risk, "again")
    if not is_broken:
        trials = yield from trials_of(point, "again", max(trials.request.size, _AGAIN))
    return is_broken or referee.has_failed(trials), trials


def _sides(point: Point, shifts: Mapping[str, Shift]) -> set[tuple[str, bool]]:
    return {(name, value > shifts[name].home) for name, value in point}
