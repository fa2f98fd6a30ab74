"""Following one shift away from home, to the least change that breaks the solver."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from knapscape.problems.shifts.shift import Point, Shift
from knapscape.search.stress.referee import Referee, Surveyed
from knapscape.search.stress.trials import Steps, Trials, trials_of

_MOST_SURVEYED, _MOST_ATTEMPTS, _WORST_SAMPLES = 4, 4, 8


class Ladder(NamedTuple):
    """The values of one shift on one side of home, the nearest first. Each is a *rung*."""

    name: str
    values: Sequence[Any]
    is_smooth: bool

    def point(self, rung: int) -> Point:
        """That of this shift alone."""
        return ((self.name, self.values[rung]),)

    @property
    def surveyed(self) -> list[int]:
        """The rungs that are always tried. The last is among them."""
        count = len(self.values)
        steps = min(count, _MOST_SURVEYED) if self.is_smooth else count
        return [math.ceil(count * step / steps) - 1 for step in range(1, steps + 1)]


class Break(NamedTuple):
    """A point at which the solver is confirmed to be behind, or fails."""

    trials: Trials
    """Those that confirmed it."""
    worst: Trials | None = None
    """Fresh samples where the same shift did most harm, if that is elsewhere."""
    goes_on: bool = False
    """Whether all further values that were tried show a loss too, or for a failure, a failure."""
    held_again: Point | None = None
    """If the loss ends, the nearest point from which on all that were tried have held."""

    @property
    def point(self) -> Point:
        return self.trials.request.point


class Followed(NamedTuple):
    """What was found along one ladder."""

    ladder: Ladder
    breaks: list[Break]
    """The least, and then the least failure if that lies further out."""
    harmless: Mapping[int, float]
    """The rungs that may take part in combinations, each with its `Referee.harm`."""


def ladders_of(shifts: Mapping[str, Shift]) -> list[Ladder]:
    """One for each side of each shift that has values there."""
    ladders = []
    for name, shift in shifts.items():
        below = [value for value in reversed(shift.values) if value < shift.home]
        above = [value for value in shift.values if value > shift.home]
        ladders += [Ladder(name, values, shift.is_smooth) for values in (below, above) if values]
    return ladders


def follow(referee: Referee, ladder: Ladder, risk: float) -> Steps[Followed]:
    """Survey the `ladder`, narrow down on the first rung that seems broken, and confirm it."""
    seen: dict[int, Trials] = {}
    for rung in ladder.surveyed:
        seen[rung] = yield from referee.sketch(ladder.point(rung))
        if referee.has_failed(seen[rung]) and seen[rung].failures[0].kind == "timeout":
            break  # each further one would cost as long

    breaks, harmless, attempts, inner = [], dict[int, float](), 0, -1
    for outer in seen:
        seems_broken, surveyed = yield from referee.survey(ladder.point(outer))
        if seems_broken and attempts == _MOST_ATTEMPTS:
            continue
        if seems_broken:
            nearer = yield from narrowed(
                inner, outer, lambda rung: referee.survey(ladder.point(rung), distinctly=True)
            )
            for rung, trials in [*nearer[:2], (outer, surveyed)]:
                attempts += 1
                found = yield from confirmed(referee, trials, risk / _MOST_ATTEMPTS)
                if found or attempts == _MOST_ATTEMPTS:
                    further = [own for far, own in seen.items() if far > rung and not own.is_left_out]
                    break
            if found:
                breaks.append((yield from _with_worst(referee, found, further, ladder.is_smooth)))
                break
        if not seen[outer].is_left_out:
            harmless[outer] = referee.harm(surveyed)
        inner = outer

    failing = [rung for rung, trials in seen.items() if referee.has_failed(trials)]
    if failing and not any(referee.has_failed(found.trials) for found in breaks):
        inner = max((rung for rung in seen if rung < failing[0]), default=-1)
        nearer = yield from narrowed(inner, failing[0], lambda rung: _fails(referee, ladder.point(rung)))
        breaks.append(Break(nearer[0][1] if nearer else seen[failing[0]]))
    if breaks:  # next to one, any further change would tip the balance
        halfway = ladder.values.index(breaks[0].point[0][1]) // 2 - 1
        harmless = {halfway: 0.0} if ladder.is_smooth and halfway >= 0 else {}
    return Followed(ladder, breaks, harmless)


def narrowed(
    inner: int, outer: int, survey: Callable[[int], Steps[Surveyed]]
) -> Steps[list[tuple[int, Trials]]]:
    """Bisect between a rung that holds and one that does not. Gives those that seemed broken, least first."""
    found: list[tuple[int, Trials]] = []
    while outer - inner > 1:
        middle = (inner + outer) // 2
        seems_broken, trials = yield from survey(middle)
        if seems_broken:
            found.insert(0, (outer := middle, trials))
        else:
            inner = middle
    return found


def confirmed(referee: Referee, surveyed: Trials, risk: float) -> Steps[Break | None]:
    """The break at a point that has seemed broken, if it is one. A failure needs no more samples."""
    if referee.has_failed(surveyed):
        return Break(surveyed)
    holds, trials = yield from referee.confirmation(surveyed.request.point, risk)
    return Break(trials) if holds else None


def _fails(referee: Referee, point: Point) -> Steps[Surveyed]:
    trials = yield from referee.sketch(point)
    return Surveyed(referee.has_failed(trials), trials)


def _with_worst(referee: Referee, found: Break, further: Sequence[Trials], is_smooth: bool) -> Steps[Break]:
    """The survey's worst is the luckiest of several, so it is measured again."""
    goes_on = is_smooth and bool(further)
    if referee.has_failed(found.trials):
        return found._replace(goes_on=goes_on and all(map(referee.has_failed, further)))
    for trials in further:
        goes_on = goes_on and (yield from referee.shows_loss(trials))
    held = list(itertools.takewhile(referee.has_held, further[::-1])) if is_smooth and not goes_on else []
    is_over = held and not any(trials.failures for trials in held)
    found = found._replace(goes_on=goes_on, held_again=held[-1].request.point if is_over else None)
    worst = max((trials for trials in further if not trials.failures), key=referee.harm, default=None)
    if worst is None or referee.harm(worst) <= referee.harm(found.trials):
        return found
    again = yield from trials_of(worst.request.point, "worst", _WORST_SAMPLES)
    is_worse = referee.harm(again) > referee.harm(found.trials) and not again.estimate.low <= 0
    if not is_worse or again.failures:
        return found
    is_refuted = any(trials is worst for trials in held)
    return found._replace(worst=again, held_again=None if is_refuted else found.held_again)
