"""Searching for shifts that break the solver together, although each is harmless alone."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from knapscape.problems.shifts.shift import Point
from knapscape.search.stress.following import Break, Followed, Ladder, confirmed, narrowed
from knapscape.search.stress.referee import Referee
from knapscape.search.stress.trials import Steps, Together

MOST_SHRUNK = 3

_MOST_TOGETHER, _GROWTHS = 4, 4
_FEW, _CLOSEST = 36, 3


class Part(NamedTuple):
    """One shift of a combination."""

    ladder: Ladder
    rung: int


Combination = tuple[Part, ...]


class _Tried(NamedTuple):
    parts: Combination
    is_broken: bool
    hope: float


def point_of(parts: Sequence[Part]) -> Point:
    """Its shifts are in the order of their names, so that one point has one spelling."""
    return tuple(sorted(shift for ladder, rung in parts for shift in ladder.point(rung)))


def find_combinations(
    referee: Referee, followed: Sequence[Followed], count: int, seed: int, together: Together
) -> tuple[list[Combination], int]:
    """Try up to `count`. Returns a few that seem broken and have little in common, and how many were tried.

    A third are the pairs that did most harm alone. A third are random threes and fours, each of which tries
    several pairs at once, since two shifts may also do harm that neither hints at. The rest add one more
    shift to those that came closest to a break. Where there is room for more than a few, most of that
    goes to pairs at further values.
    """
    usable, rng = [own for own in followed if own.harmless], np.random.default_rng(seed)
    tried: dict[Point, _Tried] = {}
    spare = max(count - _FEW, 0)

    def try_all(combinations: Iterable[Combination], most: int) -> None:
        new = {point_of(parts): parts for parts in combinations if len(parts) == len(_names(parts)) > 1}
        points = [point for point in new if point not in tried][:most]
        tried.update(zip(points, together([_try(referee, new[point]) for point in points]), strict=True))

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
        closest = sorted((own for own in tried.values() if not own.is_broken), key=lambda own: -own.hope)[:2]
        grown = (
            (*own.parts, random_part(usable[place]))
            for place in rng.permutation(len(usable))
            for own in closest
        )
        try_all(grown, (count - len(tried)) // left)

    chosen: list[Combination] = []
    for own in sorted(tried.values(), key=lambda own: -own.hope):
        if own.is_broken and all(len(_names(own.parts) & _names(other)) < 2 for other in chosen):
            chosen.append(own.parts)
    return chosen[:MOST_SHRUNK], len(tried)


def _pairs_round(closest: Sequence[Part], usable: Sequence[Followed]) -> Iterable[Combination]:
    """Each of the shifts that came `closest` to a break, with every other one at its outer rungs."""
    for from_the_end, part, own in itertools.product((2, 1, 3), closest, usable):
        if from_the_end <= len(own.harmless):
            yield part, Part(own.ladder, list(own.harmless)[-from_the_end])


def _try(referee: Referee, parts: Combination) -> Steps[_Tried]:
    is_broken, trials = yield from referee.survey(point_of(parts))
    return _Tried(parts, is_broken, referee.hope(trials))


def shrink(referee: Referee, whole: Combination, risk: float) -> Steps[Break | None]:
    """Drop the shifts that are not needed, make the others as small as they can be, and confirm that."""
    parts = list(whole)
    for part in whole:
        rest = [other for other in parts if other is not part]
        if len(rest) > 1 and (yield from referee.seems_broken(point_of(rest), distinctly=True)):
            parts = rest
    needed = point_of(parts)
    for place, (ladder, rung) in enumerate(parts):

        def seems_broken(smaller: int, place: int = place, ladder: Ladder = ladder) -> Steps[bool]:
            changed = [*parts[:place], Part(ladder, smaller), *parts[place + 1 :]]
            return referee.seems_broken(point_of(changed), distinctly=True)

        if ladder.is_smooth:
            parts[place] = Part(ladder, (yield from narrowed(-1, rung, seems_broken))[0])
    for point, share in zip(
        dict.fromkeys([point_of(parts), needed, point_of(whole)]), (2, 4, 4), strict=False
    ):
        if found := (yield from confirmed(referee, point, risk / share)):
            return found
    return None


def _names(parts: Combination) -> set[str]:
    return {part.ladder.name for part in parts}
