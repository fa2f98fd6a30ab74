"""Searching for shifts that break the solver together, although each is harmless alone."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knapscape.problems.shifts.shift import Point
from knapscape.search.stress.following import DISTINCT, WEAK, Break, Followed, Ladder, confirmed, narrowed
from knapscape.search.stress.referee import FIRST_SAMPLES, Referee
from knapscape.search.stress.trials import SURVEY, Request, Steps

MOST_SHRUNK = 3

_MOST_TOGETHER, _MOST_PURSUED = 4, 8


class Part(NamedTuple):
    """One shift of a combination."""

    ladder: Ladder
    rung: int


Combination = tuple[Part, ...]


def point_of(parts: Sequence[Part]) -> Point:
    """Its shifts are in the order of their names, so that one point has one spelling."""
    return tuple(sorted(shift for ladder, rung in parts for shift in ladder.point(rung)))


def candidates(followed: Sequence[Followed], count: int, seed: int) -> list[Combination]:
    """Up to `count` combinations.

    Half are the pairs that did most harm alone. The rest are random threes and fours, each of which tries
    several pairs at once, since two shifts may also do harm that neither hints at.
    """
    usable = [own for own in followed if own.harmless]
    pairs = [pair for pair in itertools.combinations(usable, 2) if pair[0].ladder.name != pair[1].ladder.name]
    pairs.sort(key=lambda pair: (sum(bool(own.breaks) for own in pair), -sum(map(_most_harm, pair))))
    combinations: list[Combination] = [
        tuple(Part(own.ladder, max(own.harmless, key=own.harmless.__getitem__)) for own in pair)
        for pair in pairs[: (count + 1) // 2]
    ]
    rng = np.random.default_rng(seed)
    for _ in range(count - len(combinations)):
        parts = {}
        for place in rng.permutation(len(usable))[: rng.integers(3, _MOST_TOGETHER + 1)].tolist():
            ladder, rungs = usable[place].ladder, list(usable[place].harmless)
            parts[ladder.name] = Part(ladder, int(rng.choice(rungs[len(rungs) // 2 :])))
        combinations.append(tuple(parts.values()))
    return list({point_of(parts): parts for parts in combinations if len(parts) > 1}.values())


def _most_harm(followed: Followed) -> float:
    return max(followed.harmless.values())


def most_promising(referee: Referee, combinations: Sequence[Combination]) -> Steps[list[Combination]]:
    """A few of the `combinations` that seem broken, of which no two have two shifts in common."""
    surveyed = yield [Request(point_of(parts), SURVEY, FIRST_SAMPLES) for parts in combinations]
    harms = np.array([-np.inf if trials.is_left_out else referee.harm(trials) for trials in surveyed])
    chosen: list[Combination] = []
    for place in np.argsort(-harms, kind="stable")[:_MOST_PURSUED].tolist():
        parts = combinations[place]
        is_new = all(len(_names(parts) & _names(other)) < 2 for other in chosen)
        if len(chosen) < MOST_SHRUNK and is_new and (yield from referee.seems_broken(point_of(parts), WEAK)):
            chosen.append(parts)
    return chosen


def shrink(referee: Referee, whole: Combination, risk: float) -> Steps[Break | None]:
    """Drop the shifts that are not needed, make the others as small as they can be, and confirm that."""
    parts = list(whole)
    for part in whole:
        rest = [other for other in parts if other is not part]
        if len(rest) > 1 and (yield from referee.seems_broken(point_of(rest), DISTINCT)):
            parts = rest
    needed = point_of(parts)
    for place, (ladder, rung) in enumerate(parts):

        def seems_broken(smaller: int, place: int = place, ladder: Ladder = ladder) -> Steps[bool]:
            changed = [*parts[:place], Part(ladder, smaller), *parts[place + 1 :]]
            return referee.seems_broken(point_of(changed), DISTINCT)

        if ladder.is_smooth:
            parts[place] = Part(ladder, (yield from narrowed(-1, rung, seems_broken))[0])
    for point in dict.fromkeys([point_of(parts), needed]):
        if found := (yield from confirmed(referee, point, risk / 2)):
            return found
    return None


def _names(parts: Combination) -> set[str]:
    return {part.ladder.name for part in parts}
