"""Conditions under which a solver falls behind. They must hold on instances that did not shape them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import stats

from knapscape.analysis.regions import Region, cuts_of
from knapscape.arrays import Floats
from knapscape.problems.fields.numbers import Number, Numbers
from knapscape.problems.fields.together import Fields, Values

PRECISION = 0.9
"""The least share of the instances that meet a condition on which the solver must fall behind."""

_MOST_CONDITIONS, _MOST_LIMITS = 3, 3
_BINS, _BEAM, _FEWEST = 24, 12, 40
_LEARNED_PRECISION = 0.965  # higher than is asked, since the best of many looks better than it is
_CONFIDENCE = 0.999


def measures_of_lists(fields: Fields, values: Values) -> dict[str, float]:
    """Plain facts about an instance, each under the Python expression that gives it."""
    singles = [key for key, field in fields.by_key.items() if isinstance(field, Number)]
    found = {key: values[key] for key in singles}
    for key in (key for key, field in fields.by_key.items() if isinstance(field, Numbers)):
        numbers = np.asarray(values[key]).tolist()
        found[f"len({key}) - len(set({key}))"] = len(numbers) - len(set(numbers))
        for measure in (min, max, sum):
            found[name := f"{measure.__name__}({key})"] = amount = measure(numbers)
            found |= {f"{name} / {own}": amount / values[own] if values[own] else np.nan for own in singles}
    return found


def conditions(measures: Mapping[str, Floats], is_behind: np.ndarray) -> list[dict[str, Any]]:
    """Up to three, from the first half of some random instances. Their figures are those of the second."""
    names, table, half = list(measures), np.column_stack(list(measures.values())), len(is_behind) // 2
    held: list[tuple[np.ndarray, dict[str, Any]]] = []
    is_open = np.ones(half, bool)
    for _ in range(_MOST_CONDITIONS):
        region = _widest(table[:half][is_open], is_behind[:half][is_open])
        if region is None:
            break
        is_open &= ~region.holds(table[:half])
        met = is_behind[half:][region.holds(table[half:])]
        if _least_share(met.sum(), len(met)) >= PRECISION:
            limits = [
                [names[place], *(float(end) if np.isfinite(end) else None for end in ends)]
                for place, *ends in region.limits
            ]
            figures = {"instances": len(met), "behind": int(met.sum())}
            inside = region.holds(table)
            held = [own for own in held if (own[0] & ~inside).any()]  # a wider one takes another's place
            held.append((inside, {"text": region.describe(names), "limits": limits} | figures))
    return [condition for _, condition in held]


def _least_share(hits: int, count: int) -> float:
    """Clopper and Pearson's lower bound."""
    return float(stats.beta.ppf(1 - _CONFIDENCE, hits, count - hits + 1)) if hits else 0.0


def _widest(table: Floats, is_behind: np.ndarray) -> Region | None:
    """The precise region with the most instances, by a beam search. A further limit must add a third."""
    if is_behind.sum() < _FEWEST:
        return None
    limits = [
        limit
        for place, column in enumerate(table.T)
        if np.isfinite(column).all()
        for cut in {*cuts_of(column, _BINS).tolist(), 1.0}
        for limit in ((place, cut, np.inf), (place, -np.inf, cut))
    ]
    limits.sort()
    masks = np.array([Region([limit]).holds(table) for limit in limits], np.float32)
    beam, best, most = [(list[int](), np.ones(len(table), np.float32))], None, _FEWEST - 1.0
    for _ in range(_MOST_LIMITS if limits else 0):
        inside = np.array([mask for _, mask in beam])
        counts, hits = inside @ masks.T, (inside * is_behind) @ masks.T
        precise = np.where(hits >= _LEARNED_PRECISION * counts, counts, 0)
        if precise.max() > most:
            row, column = np.unravel_index(precise.argmax(), precise.shape)
            best, most = [*beam[row][0], int(column)], 4 / 3 * precise.max()
        promise = np.where(counts >= _FEWEST, (hits / counts.clip(1) - is_behind.mean()) * counts**0.3, -1)
        # The best cut of each measure and side, or the beam would fill with nearly the same region.
        chosen: dict[tuple[int, bool], tuple[int, int]] = {}
        for place in np.argsort(-promise, axis=None, kind="stable").tolist():
            row, column = divmod(place, len(limits))
            chosen.setdefault((limits[column][0], limits[column][1] == -np.inf), (row, column))
            if len(chosen) == _BEAM:
                break
        beam = [([*beam[row][0], column], beam[row][1] * masks[column]) for row, column in chosen.values()]
    if best is None:
        return None
    ends: dict[int, tuple[float, float]] = {}
    for measure, low, high in (limits[place] for place in best):
        was_low, was_high = ends.get(measure, (low, high))
        ends[measure] = max(low, was_low), min(high, was_high)
    return Region([(measure, *own) for measure, own in ends.items()])
