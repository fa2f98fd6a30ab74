"""Any problem's instances in blocks, from its fields alone."""

import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.random import Generator

from knapscape.problems.blocks import Blocks, Niche
from knapscape.problems.fields.chance import below, between
from knapscape.problems.fields.numbers import Number, Numbers
from knapscape.problems.fields.together import Fields, Items, Values
from knapscape.solvers.solver import Arguments

if TYPE_CHECKING:
    from knapscape.problems.checked import CheckedProblem

_MOST_KINDS, _FEW_VALUES, _TRIES = 12, 12, 30


class Stack(NamedTuple):
    """A genome."""

    kinds: Values
    """An instance that has one item for each block."""
    counts: list[int]
    joined: list[bool]
    """For each block, whether its items come in turns with those of the one before."""
    case: Arguments = ()

    def places(self) -> list[int]:
        """Each item's block."""
        if not any(self.joined[1:]):
            return [kind for kind, count in enumerate(self.counts) for _ in range(count)]
        groups = itertools.accumulate(not flag for flag in self.joined)
        turns = [
            (group, turn / count, kind)
            for kind, (group, count) in enumerate(zip(groups, self.counts, strict=True))
            for turn in range(count)
        ]
        return [kind for _, _, kind in sorted(turns)]


def listed_items(fields: Fields | None) -> Items | None:
    """The first list of items that consists of plain numbers, if there is one."""
    for items in fields.items if fields else ():
        if fields and all(isinstance(fields.by_key[key], Numbers) for key in items.keys):
            return items
    return None


def few_valued(fields: Fields) -> dict[str, range]:
    """The single numbers that have only a few values, as a number of machines has."""
    spans = {key: field.span for key, field in fields.by_key.items() if isinstance(field, Number)}
    return {
        key: range(low, high + 1)
        for key, (low, high) in spans.items()
        if spans[key].is_whole and 0 < high - low < _FEW_VALUES
    }


def _differ(one: Arguments, other: Arguments) -> bool:
    """Quicker than NumPy's comparison."""
    return any(
        a.tobytes() != b.tobytes() if type(a) is np.ndarray else a != b
        for a, b in zip(one, other, strict=True)
    )


class FieldBlocks(Blocks):
    """For a `problem` that has `listed_items`. Instances get at most so many `items`."""

    def __init__(self, problem: "CheckedProblem", items: int) -> None:
        fields, listed = problem.fields, listed_items(problem.fields)
        assert fields and listed
        self._problem, self._fields, self._keys = problem, fields, listed.keys
        self._least, self._most = listed.least, max(listed.least, min(listed.most, items))
        self._lists: dict[str, Any] = {key: fields.by_key[key] for key in listed.keys}
        self._varied = [key for key, field in self._lists.items() if field.can_vary] or listed.keys
        self._rest = [
            key for key, field in fields.by_key.items() if key not in self._lists and field.can_vary
        ]

    def niches(self, most: int) -> list[Niche]:
        held = [Niche(key, value) for key, values in few_valued(self._fields).items() for value in values]
        return held or [Niche()]

    def start(self, niche: Niche, earlier: Stack | None, rng: Generator) -> Stack | None:
        for _ in range(_TRIES):
            stack = earlier or self._new(rng)
            if earlier and earlier.kinds.get(niche.key, niche.value) != niche.value:
                stack = self._with_new_kind(stack, rng)
            if niche.key in stack.kinds:
                stack = stack._replace(kinds=stack.kinds | {niche.key: niche.value})
            if found := self._finished(stack):
                return found
        return None

    def vary(self, genome: Stack, niche: Niche, rng: Generator) -> Stack:
        for _ in range(_TRIES):
            stack = self._changed(genome, niche, rng)
            while below(3, rng) == 0 and stack.counts:
                stack = self._changed(stack, niche, rng)
            found = self._finished(stack)
            if found and _differ(found.case, genome.case):
                return found
        return genome

    def case(self, genome: Stack, niche: Niche) -> Arguments:
        return genome.case

    def scaled(self, genome: Stack, factor: float) -> Stack | None:
        """With all the numbers of its list times `factor`, as far as the fields allow."""
        lists = {key: field.span.fitted(genome.kinds[key] * factor) for key, field in self._lists.items()}
        return self._finished(genome._replace(kinds=genome.kinds | lists))

    def with_probe(self, genome: Stack, share: float) -> Arguments | None:
        """Its case with one more item, which has that `share` of each list's range.

        It may have one item more than the fields allow. None if it is not valid.
        """
        values = self._problem.keyed(genome.case)
        values |= self._lengthened(values, share)
        return case if self._problem.is_valid(case := tuple(values.values())) else None

    def keeping_probe(self, genome: Stack, share: float) -> Stack | None:
        """With the item of `with_probe` as a block of its own, if the fields allow that."""
        kinds = genome.kinds | self._lengthened(genome.kinds, share)
        return self._finished(Stack(kinds, [*genome.counts, 1], [*genome.joined, False]))

    def _lengthened(self, values: Values, share: float) -> Values:
        probe = {
            key: own.span.nearest(own.low + share * (own.high - own.low)) for key, own in self._lists.items()
        }
        return {key: np.concatenate([values[key], [number]]) for key, number in probe.items()}

    def _finished(self, stack: Stack) -> Stack | None:
        """With its `case`, or None if that is not valid."""
        if not (self._least <= sum(stack.counts) <= self._most and len(stack.counts) <= _MOST_KINDS):
            return None
        case = self._problem.repaired(tuple(self._expanded(stack).values()))
        return stack._replace(case=case) if self._problem.is_valid(case) else None

    def _expanded(self, stack: Stack) -> Values:
        places = np.array(stack.places(), int)
        return stack.kinds | {key: stack.kinds[key][places] for key in self._keys}

    def _new(self, rng: Generator) -> Stack:
        items = between(self._least, self._most, rng)
        kinds = between(min(2, items), min(6, items), rng)
        counts = np.bincount(np.arange(items) % kinds if below(2, rng) else rng.integers(kinds, size=items))
        counts = counts[counts > 0].tolist()
        values = self._fields.plain_start(rng)
        for key, field in self._lists.items():
            values[key] = (field.random if below(2, rng) else field.plain_start)(len(counts), rng)
        return Stack(values, counts, [False] * len(counts))

    def _changed(self, stack: Stack, niche: Niche, rng: Generator) -> Stack:
        kinds, choice = len(stack.counts), below(40, rng)
        kind, other, counts = below(kinds, rng), below(kinds, rng), stack.counts.copy()
        places = list(range(kinds))
        if choice < 6 and counts[kind] > 1:  # a block parts, and one part changes
            places.insert(kind, kind)
            stack, part = self._taken(stack, places), between(1, counts[kind] - 1, rng)
            stack.counts[kind : kind + 2] = part, counts[kind] - part
            return self._with_other_value(stack, kind, below(kinds + 1, rng), rng)
        if choice < 27:
            return self._with_other_value(stack, kind, other, rng)
        if choice < 33:  # an item more, one fewer, or one of another kind
            counts[kind] += choice != 27
            counts[other] -= choice > 28 or choice == 27
            return self._taken(stack._replace(counts=counts), [own for own in places if counts[own]])
        if choice == 33:
            return self._with_new_kind(stack, rng)
        if choice < 36 and kind != other:  # a block goes, or joins another
            counts[other] += counts[kind] * below(2, rng)
            return self._taken(stack._replace(counts=counts), [own for own in places if own != kind])
        if choice < 38 and (rest := [key for key in self._rest if key != niche.key]):
            key, values = rest[below(len(rest), rng)], self._expanded(stack)
            changed = self._fields.by_key[key].mutated(values[key], [values[own] for own in self._keys], rng)
            return stack._replace(kinds=stack.kinds | {key: changed})
        if choice < 38:
            return self._with_other_value(stack, kind, other, rng)
        if below(3, rng) == 0:
            return stack._replace(joined=[flag ^ (own == kind) for own, flag in enumerate(stack.joined)])
        places.insert(other, places.pop(kind))
        return self._taken(stack, places)

    def _with_other_value(self, stack: Stack, kind: int, other: int, rng: Generator) -> Stack:
        key = self._varied[below(len(self._varied), rng)]
        field, changed, choice = self._lists[key], {key: stack.kinds[key].copy()}, below(16, rng)
        span, values = field.span, changed[key]
        if choice > 12:
            others = [stack.kinds[name] for name in (*self._keys, *self._rest) if name != key]
            changed[key] = field.mutated(values, [own for own in others if np.ndim(own) < 2], rng)
            return stack._replace(kinds=stack.kinds | changed)
        own = values[kind].item()
        reach = max(own, (span.high - span.low) / 12, key=abs)  # so that a small number can grow
        amount = span.nudged(reach := span.nearest(reach), rng) - reach
        values[kind] = span.nearest(own + amount)
        if choice < 4 and other != kind:  # another block loses as much
            values[other] = span.nearest(values[other].item() - amount)
        elif choice < 7 and (linked := [name for name in self._varied if name != key]):  # or another list
            name = linked[below(len(linked), rng)]
            changed[name] = stack.kinds[name].copy()
            changed[name][kind] = self._lists[name].span.nearest(changed[name][kind].item() - amount)
        elif choice == 7:  # several go up or down together
            changed[key] = span.fitted(stack.kinds[key] + amount * (rng.random(len(values)) < 0.7))
        return stack._replace(kinds=stack.kinds | changed)

    def _with_new_kind(self, stack: Stack, rng: Generator) -> Stack:
        places = list(range(len(stack.counts)))
        places.insert(place := below(len(places) + 1, rng), below(len(places), rng))
        stack = self._taken(stack, places)
        for key, field in self._lists.items():
            own = stack.kinds[key][place].item()
            stack.kinds[key][place] = (
                field.span.nudged(own, rng) if below(3, rng) else field.span.draw_one(rng)
            )
        if below(2, rng):
            stack.counts[place] = 1
        return stack

    def _taken(self, stack: Stack, places: list[int]) -> Stack:
        kinds = stack.kinds | self._fields.taken(stack.kinds, self._keys, places)
        return Stack(kinds, [stack.counts[own] for own in places], [stack.joined[own] for own in places])
