"""Searching for shifts that break the solver together, although each is harmless alone."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from knapscape.problems.shifts.shift import Point
from knapscape.search.stress.following import Break, Followed, Ladder, confirmed, narrowed
from knapscape.search.stress.referee import Referee, Surveyed
from knapscape.search.stress.trials import Steps, Together, Trials

_AT_ONCE, _ROUNDS = 3, 2
MOST_SHRUNK = _AT_ONCE * _ROUNDS

_MOST_TOGETHER, _GROWTHS = 4, 4
_FEW, _CLOSEST = 36, 3


class Part(NamedTuple):
    """One shift of a combination."""

    ladder: Ladder
    rung: int


Combination = tuple[Part, ...]


class Tried(NamedTuple):
    """A combination that has been surveyed."""

    parts: Combination
    seems_broken: bool
    trials: Trials


def point_of(parts: Sequence[Part]) -> Point:
    """Its shifts are in the order of their names, so that one point has one spelling."""
    return tuple(sorted(shift for ladder, rung in parts for shift in ladder.point(rung)))


def find_combinations(
    referee: Referee, followed: Sequence[Followed], count: int, seed: int, together: Together
) -> list[Tried]:
    """Try up to `count`, and return them with the nearest to a break first.

    A third are the pairs that did most harm alone. A third are random threes and fours, each of which tries
    several pairs at once, since two shifts may also do harm that neither hints at. The rest add one more
    shift to those that came closest to a break. Where there is room for more than a few, most of that
    goes to pairs at further values.
    """
    usable, rng = [own for own in followed if own.harmless], np.random.default_rng(seed)
    tried: dict[Point, Tried] = {}
    spare = max(count - _FEW, 0)

    def try_all(combinations: Iterable[Combination], most: int) -> None:
        new = {point_of(parts): parts for parts in combinations if len(parts) == len(_names(parts)) > 1}
        points = [point for point in new if point not in tried][:most]
        tried.update(zip(points, together([_try(referee, new[point]) for point in points]), strict=True))

    def in_order() -> list[Tried]:
        return sorted(tried.values(), key=lambda own: -referee.hope(own.trials))

    def random_part(own: Followed) -> Part:
        rungs = list(own.harmless)
        return Part(own.ladder, int(rng.choice(rungs[len(rungs) // 2 :])))

    usable.sort(key=lambda own: (bool(own.breaks), -max(own.harmless.values())))
    worst = [Part(own.ladder, max(own.harmless, key=own.harmless.__getitem__)) for own in usable]
    places = sorted(itertools.combinations(range(len(worst)), 2), key=sum)
    try_all(((worst[one], worst[other]) for one, other in places), math.ceil((count - spare) / 3))
    try_all(_pairs_round(worst[:_CLOSEST], usable), 2 * spare // 3)
    groups = (rng.permutation(len(usable))[: rng.integers(3, _MOST_TOGETHER + 1)] for _ in range(count))
    try_all(
        (tuple(random_part(usable[place]) for place in group) for group in groups),
        (count - spare) // 3,
    )
    for left in range(_GROWTHS, 0, -1):
        closest = [own for own in in_order() if not own.seems_broken][:2]
        grown = (
            (*own.parts, random_part(usable[place]))
            for place in rng.permutation(len(usable))
            for own in closest
        )
        try_all(grown, (count - len(tried)) // left)
    return in_order()


def breaks_among(referee: Referee, tried: Sequence[Tried], risk: float, together: Together) -> list[Break]:
    """Shrink and confirm a few that seem broken and have little in common, each at this `risk`.

    They may only have been lucky. If none is a break, it is the turn of those with the fewest shifts.
    """
    left = [own for own in tried if own.seems_broken]
    for _ in range(_ROUNDS):
        chosen: list[Tried] = []
        for own in left:
            if len(chosen) < _AT_ONCE and all(
                len(_names(own.parts) & _names(one.parts)) < 2 for one in chosen
            ):
                chosen.append(own)
        if found := list(filter(None, together([_shrink(referee, own, risk) for own in chosen]))):
            return found
        left = sorted(
            (own for own in left if all(own is not one for one in chosen)), key=lambda own: len(own.parts)
        )
    return []


def _pairs_round(closest: Sequence[Part], usable: Sequence[Followed]) -> Iterable[Combination]:
    """Each of the shifts that came `closest` to a break, with every other one at its outer rungs."""
    for from_the_end, part, own in itertools.product((2, 1, 3), closest, usable):
        if from_the_end <= len(own.harmless):
            yield part, Part(own.ladder, list(own.harmless)[-from_the_end])


def _try(referee: Referee, parts: Combination) -> Steps[Tried]:
    return Tried(parts, *(yield from referee.survey(point_of(parts))))


def _shrink(referee: Referee, whole: Tried, risk: float) -> Steps[Break | None]:
    """Drop the shifts that are not needed, make the others as small as they can be, and confirm that."""
    parts, needed = list(whole.parts), whole.trials
    for part in whole.parts:
        rest = [other for other in parts if other is not part]
        if (
            len(rest) > 1
            and (own := (yield from referee.survey(point_of(rest), distinctly=True))).seems_broken
        ):
            parts, needed = rest, own.trials
    least = needed
    for place, (ladder, rung) in enumerate(parts):

        def survey(smaller: int, place: int = place, ladder: Ladder = ladder) -> Steps[Surveyed]:
            changed = [*parts[:place], Part(ladder, smaller), *parts[place + 1 :]]
            return referee.survey(point_of(changed), distinctly=True)

        if ladder.is_smooth and (nearer := (yield from narrowed(-1, rung, survey))):
            parts[place], least = Part(ladder, nearer[0][0]), nearer[0][1]
    stages = {trials.request.point: trials for trials in (least, needed, whole.trials)}
    for trials, share in zip(stages.values(), (2, 4, 4), strict=False):
        if found := (yield from confirmed(referee, trials, risk / share)):
            return found
    return None


def _names(parts: Combination) -> set[str]:
    return {part.ladder.name for part in parts}
