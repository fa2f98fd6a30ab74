"""The steps by which an instance of any fields becomes simpler. `worst` takes those that keep a fault.

A single number often goes with a list, as a capacity does with weights. The fields do not say so. So each
step on a list is offered alone, and also with each single number changed to match.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from knapscape.problems.fields.numbers import Number, Numbers
from knapscape.problems.fields.points import Points
from knapscape.problems.fields.together import Fields, Values

_MOST_FOR_PAIRS = 20


def simpler_instances(fields: Fields, values: Values) -> Iterator[Values]:
    """Instances that may be one step simpler than `values`, the largest steps first."""
    for steps in (_fewer_items, _merged_items, _divided, _shifted, _simpler_values, _simpler_ties):
        for changed in steps(fields, values):
            yield values | changed


def _fewer_items(fields: Fields, values: Values) -> Iterator[Values]:
    for keys, least, _ in fields.items:
        for places in _kept_places(len(values[keys[0]]), least):
            fewer = fields.taken(values, keys, places)
            lost = [(values[key].sum() - fewer[key].sum()).item() for key in keys if values[key].ndim == 1]
            yield from _with_single_numbers(fields, values, fewer, [*lost, 1])


def _kept_places(count: int, least: int) -> Iterator[list[int]]:
    """All places without a half, a quarter, …, one item, and then without any two."""
    length = count // 2
    while length:
        if count - length >= least:
            for start in range(0, count, length):
                yield [*range(start), *range(start + length, count)]
        length //= 2
    if least + 2 <= count <= _MOST_FOR_PAIRS:
        for pair in itertools.combinations(range(count), 2):
            yield [place for place in range(count) if place not in pair]


def _merged_items(fields: Fields, values: Values) -> Iterator[Values]:
    """Two neighbours become one, which has the sum of their numbers."""
    for keys, least, _ in fields.items:
        count, lists = len(values[keys[0]]), {key: field for key, field in _lists(fields) if key in keys}
        for item in range(count - 1 if lists and count > least else 0):
            merged = fields.taken(values, keys, [*range(item + 1), *range(item + 2, count)])
            for key, field in lists.items():
                merged[key][item] = field.span.nearest(values[key][item : item + 2].sum().item())
            yield merged


def _divided(fields: Fields, values: Values) -> Iterator[Values]:
    """All arrays on a smaller scale, and then each alone."""
    spans = {key: field.span for key, field in fields.by_key.items() if isinstance(field, Numbers | Points)}
    spans = {key: span for key, span in spans.items() if span.is_whole}
    if not spans:
        return
    numbers = np.concatenate([values[key].ravel() for key in spans])
    powers = [2**power for power in range(int(abs(numbers).max()).bit_length() - 1, 0, -1)]
    common = max(math.gcd(*numbers.tolist()), 2)
    for divisor in dict.fromkeys([common, *powers, 3, 1.5, 1.2]):
        for keys in dict.fromkeys([tuple(spans), *((key,) for key in spans)]):
            divided = {key: spans[key].fitted(values[key] / divisor) for key in keys}
            for key, field in _single_numbers(fields):
                for whole in (math.floor(values[key] / divisor), math.floor(values[key] / divisor) + 1):
                    yield divided | {key: field.span.nearest(whole)}
            yield divided


def _shifted(fields: Fields, values: Values) -> Iterator[Values]:
    """All the numbers of one list go down by the same amount."""
    for key, field in _lists(fields):
        least = values[key].min().item()
        for lower in field.span.simpler(least) if least > 0 else ():
            drop = least - lower
            shifted = {key: field.span.fitted(values[key] - drop)}
            yield from _with_single_numbers(fields, values, shifted, [drop, 2 * drop, 3 * drop])


def _simpler_values(fields: Fields, values: Values) -> Iterator[Values]:
    for key, field in fields.by_key.items():
        for value in field.simpler(values[key]):
            drops = values[key] - value if field.axes == 1 else np.zeros(1)
            yield from _with_single_numbers(
                fields, values, {key: value}, [drops.sum().item(), drops.max().item()]
            )


def _simpler_ties(fields: Fields, values: Values) -> Iterator[Values]:
    """A number that several fields hold becomes simpler in all of them."""
    spans = {key: field.span for key, field in (*_lists(fields), *_single_numbers(fields))}
    holders = defaultdict(list)
    for key in spans:
        for number in np.unique(values[key]).tolist():
            holders[number].append(key)
    for number, keys in holders.items():
        for simpler in spans[keys[0]].simpler(number) if len(keys) > 1 else ():
            if all(spans[key].nearest(simpler) == simpler for key in keys):
                tied = {key: np.where(values[key] == number, simpler, values[key]) for key in keys}
                yield {key: fields.by_key[key].stored(value) for key, value in tied.items()}


def _with_single_numbers(
    fields: Fields, values: Values, changed: Values, drops: list[Any]
) -> Iterator[Values]:
    """`changed` alone, and with each single number less each of the `drops`."""
    yield changed
    for key, field in _single_numbers(fields):
        for lower in dict.fromkeys(field.span.nearest(values[key] - drop) for drop in drops):
            if lower != values[key]:
                yield changed | {key: lower}


def _lists(fields: Fields) -> list[tuple[str, Numbers]]:
    return [(key, field) for key, field in fields.by_key.items() if isinstance(field, Numbers)]


def _single_numbers(fields: Fields) -> list[tuple[str, Number]]:
    return [
        (key, field) for key, field in fields.by_key.items() if isinstance(field, Number) and field.can_vary
    ]
