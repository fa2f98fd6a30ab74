"""The shifts that follow from a problem's fields.

They keep to the fields' bounds, but for a bound that the user's instances already pass.
"""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.base import Field, Span
from knapscape.problems.fields.graph import Graph
from knapscape.problems.fields.numbers import Number, Numbers
from knapscape.problems.fields.points import Points
from knapscape.problems.fields.together import Fields, Items, Values
from knapscape.problems.plain import noun_of
from knapscape.problems.shifts.graphs import graph_shifts
from knapscape.problems.shifts.numbers import NumberList, number_shifts
from knapscape.problems.shifts.points import PointList
from knapscape.problems.shifts.resampling import ItemSampler, kept_first
from knapscape.problems.shifts.shift import GROWTH, ITEMS, Shift, items_shift


def field_shifts(declared: Mapping[str, Field], instances: Sequence[Values]) -> dict[str, Shift]:
    """Those of `instances` like these. Where several fields have a shift, its name starts with their key."""
    fields = Fields(declared or fields_like(instances))
    can_move = fields.by_key.keys() == instances[0].keys()  # or else other values may refer to the items
    shifts: dict[str, Shift] = {}
    for items in fields.items if can_move else ():
        shifts |= _count_shift(fields, items, instances)
    varied = [key for items in fields.items for key in items.keys if fields.by_key[key].can_vary]
    for items in fields.items:
        taken, lists = functools.partial(_taken, fields, items.keys), []
        for key in (key for key in items.keys if key in varied):
            field, prefix = fields.by_key[key], f"{key}_" if len(varied) > 1 else ""
            if isinstance(field, Graph):
                shifts |= graph_shifts(key, field, prefix)
            elif isinstance(field, Points):
                shifts |= _point_list(instances, key, taken).shifts(prefix)
            elif isinstance(field, Numbers):
                first = kept_first(fields, items.keys)
                span = _limits(field, np.concatenate([own[key][first:] for own in instances]))
                limits = functools.partial(_same, span)
                lists.append(NumberList(instances, key, key, limits, taken if can_move else None, first))
                shifts |= lists[-1].shifts(prefix)
        for one, other in itertools.combinations(lists, 2):
            shifts[f"{one.key}_{other.key}_correlation"] = one.correlation_with(other)
    for key, field in fields.by_key.items():
        if isinstance(field, Number):
            own = number_shifts(instances, key, _limits(field, np.array([own[key] for own in instances])))
            shifts |= {f"{name}_value" if name in shifts else name: shift for name, shift in own.items()}
    return shifts


def fields_like(instances: Sequence[Values]) -> dict[str, Field]:
    """For a problem that declares none: its numbers, and its flat lists that are no permutations."""
    fields: dict[str, Field] = {}
    owners: dict[tuple[int, ...], str] = {}
    for key in instances[0]:
        arrays = [np.asarray(instance[key]) for instance in instances]
        numbers = np.concatenate(arrays, None)
        is_plain = numbers.dtype.kind in "iuf" and all(array.size for array in arrays) and arrays[0].ndim < 2
        if not is_plain or not (abs(numbers) <= 1e15).all():
            continue
        ends = numbers.min().item(), numbers.max().item()
        if not arrays[0].ndim:
            fields[key] = Number(*ends)
        elif not all(np.array_equal(np.sort(array), ends[0] + np.arange(len(array))) for array in arrays):
            lengths = tuple(map(len, arrays))
            owner = owners.setdefault(lengths, key)
            fields[key] = Numbers(*ends, (min(lengths), max(lengths)) if owner == key else owner)
    return fields


def _limits(field: Number | Numbers, numbers: np.ndarray) -> Span:
    low, high = numbers.min(initial=field.low).item(), numbers.max(initial=field.high).item()
    high = GROWTH * high if high > max(field.high, 0) else high
    return Span(low, high) if field.span.is_whole else Span(float(low), float(high))


def _same(span: Span, instance: Values) -> Span:
    return span


def _taken(fields: Fields, keys: Sequence[str], instance: Values, places: Any) -> Values:
    return fields.handed((stored := fields.stored(instance)) | fields.taken(stored, keys, places))


def _point_list(instances: Sequence[Values], key: str, taken: Any) -> PointList:
    return PointList(instances, key, lambda own: own[key], lambda own, points: own | {key: points}, taken)


def _count_shift(fields: Fields, items: Items, instances: Sequence[Values]) -> dict[str, Shift]:
    counts = [len(instance[items.keys[0]]) for instance in instances]
    most = GROWTH * max(counts) if max(counts) > items.most else items.most
    least = max(min(items.least, *counts), 1 + kept_first(fields, items.keys))
    if items == fields.items[0]:
        stored = fields.stored(instances[0])
        noun = noun_of({key: fields.by_key[key].written(stored[key]) for key in items.keys})
        return {ITEMS: items_shift(counts, least, most, noun)}

    def resized(instance: Values, count: int, rng: Generator) -> Values:
        stored = fields.stored(instance)
        return fields.handed(stored | ItemSampler(fields, items.keys, [stored], [""]).draw(0, count, rng))

    shift = items_shift(counts, least, most, items.keys[0])
    return {f"{items.keys[0]}_count": shift._replace(change=resized)}
