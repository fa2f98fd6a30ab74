"""The shifts of lists of numbers, and of single numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.base import Span, correlation
from knapscape.problems.fields.together import Values
from knapscape.problems.shifts.shift import Shift, correlated_order, middle_of, round_numbers

_FACTORS = (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.35, 1.5, 1.75, 2, 2.5, 3)
_TRENDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 0.9, 1.0)
_CORRELATIONS = (0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99, 1.0)
_ADDED = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_UNITS = (2, 3, 5, 10, 20, 50, 100)
_AT_LIMITS = 0.15
_MOST_STEPS, _MOST_KINDS, _FEW_VALUES = 14, 100, 20


@dataclass(frozen=True)
class NumberList:
    """A list of numbers in each of a user's `instances`. If it is a matrix, each column is an item."""

    instances: Sequence[Values]
    key: str
    noun: str
    """What its numbers are called, such as "sizes"."""
    limits: Callable[[Values], Span]
    """Those of its numbers in an instance."""
    taken: Callable[[Values, np.ndarray], Values] | None = None
    """An instance with its items at these places. None if they cannot be moved."""
    first: int = 0
    """So many items at the start are never changed, as a depot must not be."""

    def shifts(self, prefix: str = "") -> dict[str, Shift]:
        """All of them, in the order in which they apply. Their names start with `prefix`."""
        noun = self.noun
        kinds = middle_of([len(np.unique(self._keys(instance))) for instance in self.instances])
        fewer = round_numbers(1, min(max(0.8 * kinds, 1), _MOST_KINDS), True)
        shifts = {
            "scale": Shift(self._scaled, _FACTORS, 1, f"at {{:g}} times the {noun}"),
            "spread": Shift(self._spread, _FACTORS, 1, f"at {{:g}} times the spread of the {noun}"),
            "small": Shift(self._with_small, _ADDED, 0, f"with {{:.0%}} very small {noun}"),
            "large": Shift(self._with_large, _ADDED, 0, f"with {{:.0%}} large {noun}"),
            "kinds": Shift(self._of_kinds, fewer, kinds, self._about_kinds),
            "step": self._step(),
        }
        if self.taken:
            length = middle_of([len(self._keys(instance)) for instance in self.instances])
            runs = round_numbers(2, max(length / 4, 2), True)
            shifts["runs"] = Shift(self._in_runs, runs, 1, f"with like {noun} in runs of {{}}")
            shifts["order"] = self._order()
        return {prefix + name: shift for name, shift in shifts.items()}

    def correlation_with(self, other: "NumberList") -> Shift:
        """The numbers of this list change places, so that they follow those of the `other`."""

        def change(instance: Values, value: float, rng: Generator) -> Values:
            places = np.empty(len(self._keys(instance)), int)
            places[correlated_order(other._keys(instance), value, rng)] = self._keys(instance).argsort()
            return self._with(instance, self._of(instance)[..., places])

        home = _usual([correlation(self._keys(own), other._keys(own)) for own in self.instances])
        text = f"with {self.noun} and {other.noun} correlated by {{:g}}"
        return Shift(change, _both_ways(_CORRELATIONS, home), home, text)

    def _of(self, instance: Values) -> np.ndarray:
        return np.asarray(instance[self.key])[..., self.first :]

    def _keys(self, instance: Values) -> np.ndarray:
        """One number for each item."""
        return np.atleast_2d(self._of(instance)).sum(axis=0)

    def _with(self, instance: Values, numbers: np.ndarray) -> Values:
        kept = np.asarray(instance[self.key])[..., : self.first]
        return instance | {self.key: np.concatenate([kept, numbers], axis=-1)}

    def _within_limits(self, instance: Values, numbers: np.ndarray) -> Values | None:
        """If many numbers would end at a limit, the change is no longer the one that is named."""
        span = self.limits(instance)
        if np.count_nonzero((numbers < span.low) | (numbers > span.high)) > _AT_LIMITS * numbers.size + 1:
            return None
        return self._with(instance, span.fitted(numbers))

    def _rounded_by_chance(self, instance: Values, numbers: np.ndarray, rng: Generator) -> Values | None:
        """Plain rounding would leave gaps between the values, which is another shift."""
        if self.limits(instance).is_whole:
            numbers = np.floor(numbers + rng.random(numbers.shape))
        return self._within_limits(instance, numbers)

    def _undone_rounding(self, instance: Values, factor: float, rng: Generator) -> np.ndarray:
        """Whole numbers that are moved apart first get the fractions that they may have lost."""
        numbers = self._of(instance)
        is_needed = factor > 1 and self.limits(instance).is_whole
        return numbers + rng.uniform(-0.5, 0.5, numbers.shape) if is_needed else numbers

    def _scaled(self, instance: Values, factor: float, rng: Generator) -> Values | None:
        return self._rounded_by_chance(instance, factor * self._undone_rounding(instance, factor, rng), rng)

    def _spread(self, instance: Values, factor: float, rng: Generator) -> Values | None:
        numbers = self._undone_rounding(instance, factor, rng)
        mean = numbers.mean(axis=-1, keepdims=True)
        return self._rounded_by_chance(instance, mean + factor * (numbers - mean), rng)

    def _mixed(self, instance: Values, share: float, ends: tuple[float, float], rng: Generator) -> Values:
        numbers = self._of(instance)
        added = self.limits(instance).fitted(rng.uniform(*ends, numbers.shape))
        return self._with(instance, np.where(rng.random(numbers.shape[-1]) < share, added, numbers))

    def _with_small(self, instance: Values, share: float, rng: Generator) -> Values:
        low = self.limits(instance).low
        return self._mixed(instance, share, (low, low + max(self._of(instance).mean() - low, 0) / 5), rng)

    def _with_large(self, instance: Values, share: float, rng: Generator) -> Values:
        low, high = self.limits(instance)
        return self._mixed(instance, share, ((low + high) / 2, high), rng)

    def _about_kinds(self, count: int) -> str:
        return f"with {self.noun} of {count:,} kinds" if count > 1 else f"with all {self.noun} equal"

    def _of_kinds(self, instance: Values, count: int, rng: Generator) -> Values:
        """Equal shares of the items, by size, each take the number of one of them."""
        keys = self._keys(instance)
        order, places = np.lexsort((rng.random(len(keys)), keys)), np.empty(len(keys), int)
        for kind in np.array_split(order, min(count, len(order))):
            places[kind] = rng.choice(kind)
        return self._with(instance, self._of(instance)[..., places])

    def _step(self) -> Shift:
        numbers = np.concatenate([self._of(instance).ravel() for instance in self.instances])
        top, is_whole = float(abs(numbers).mean()) / 3, self.limits(self.instances[0]).is_whole
        own = int(np.gcd.reduce(numbers)) if is_whole else 0
        steps = round_numbers(top / 30, top, is_whole) if top else []
        if is_whole:
            steps = [step for step in sorted({*range(2, 13), *steps}) if own < step <= top]
        if len(steps) > _MOST_STEPS:
            steps = steps[:4] + steps[4 - _MOST_STEPS :]

        def change(instance: Values, step: float, rng: Generator) -> Values | None:
            span = self.limits(instance)
            least, most = math.ceil(span.low / step), math.floor(span.high / step)
            if least > most:
                return None
            return self._with(
                instance, span.fitted(step * np.rint(self._of(instance) / step).clip(least, most))
            )

        return Shift(change, steps, own, f"with {self.noun} in multiples of {{:,.12g}}", is_smooth=False)

    def _reordered(self, instance: Values, order: np.ndarray) -> Values:
        assert self.taken is not None
        return self.taken(instance, np.append(np.arange(self.first), self.first + order))

    def _in_runs(self, instance: Values, length: int, rng: Generator) -> Values:
        order = self._keys(instance).argsort()
        runs = np.split(order, range(length, len(order), length))
        return self._reordered(instance, np.concatenate([runs[run] for run in rng.permutation(len(runs))]))

    def _order(self) -> Shift:
        def change(instance: Values, trend: float, rng: Generator) -> Values:
            return self._reordered(instance, correlated_order(self._keys(instance), trend, rng))

        def text(trend: float) -> str:
            direction = "falling" if trend < 0 else "rising"
            if abs(trend) in (0, 1):
                return f"with {self.noun} in {direction if trend else 'random'} order"
            return f"with {self.noun} in a {direction} trend of {abs(trend):g}"

        lists = map(self._keys, self.instances)
        home = _usual([correlation(np.arange(len(keys)), np.sort(keys).searchsorted(keys)) for keys in lists])
        return Shift(change, _both_ways(_TRENDS, home), home, text)


def _usual(correlations: Sequence[float]) -> float:
    """Their mean to one decimal. A small one may be chance, and counts as none."""
    mean = round(float(np.mean(correlations)), 1)
    return mean if abs(mean) > 0.1 else 0.0


def _both_ways(values: Sequence[float], home: float) -> list[float]:
    return sorted({0.0, *values, *(-value for value in values)} - {home})


def unit_shift(lists: Sequence[str], singles: Sequence[str] = (), least: int = 1) -> Shift:
    """These keys are measured in a finer unit, so the whole numbers of the `lists` gain new last digits."""

    def change(instance: Values, factor: int, rng: Generator) -> Values:
        changed = {key: factor * instance[key] for key in (*lists, *singles)}
        for key in lists:
            finer = np.rint(changed[key] + factor * rng.uniform(-0.5, 0.5, changed[key].shape))
            top = changed[key].max()
            changed[key] = np.where(changed[key] < least, changed[key], finer.clip(least, top)).astype(
                np.int64
            )
        return instance | changed

    return Shift(change, _UNITS, 1, "in a unit {} times finer")


def number_shifts(instances: Sequence[Values], key: str, span: Span, text: str = "") -> dict[str, Shift]:
    """That of a single number within its `span`. If the instances differ widely in it, it is a factor."""
    own = [instance[key] for instance in instances]
    usual = middle_of(own)
    if min(own) < max(own) and not (span.is_whole and span.high - span.low <= _FEW_VALUES):

        def scaled(instance: Values, factor: float, rng: Generator) -> Values:
            return instance | {key: span.nearest(factor * instance[key])}

        factors = [factor for factor in _FACTORS if span.low <= factor * usual <= span.high]
        return {f"{key}_scale": Shift(scaled, factors, 1, f"at {{:g}} times the {key}")}

    values: list[Any] = np.linspace(span.low, span.high, _FEW_VALUES + 1).tolist()
    if usual > 0 and not (span.is_whole and span.high - span.low <= _FEW_VALUES):
        near = [float(f"{factor * usual:.3g}") for factor in (0.9, 0.95, 1.05, 1.1)]
        values = [*near, *round_numbers(usual / 10, 5 * usual, span.is_whole)]
    inside = {span.nearest(float(f"{value:.12g}")) for value in values if span.low <= value <= span.high}
    return {key: Shift(lambda instance, value, rng: instance | {key: value}, sorted(inside), usual, text)}
