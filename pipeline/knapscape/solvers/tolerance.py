"""When two scores differ by rounding alone, as the same sum does in another order."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

_DOUBLE_SHARE, _SINGLE_SHARE = 1e-9, 1e-5
_SHARE_OF_USUAL_SCORE = 1e-12
_ROUNDINGS = 16
_SINGLE_STEP = float(np.finfo(np.float32).eps)


class Tolerance(NamedTuple):
    """The default is that of exact scores."""

    share: float = 0.0
    """Of the larger score."""
    floor: float = 0.0
    """Scores this close are equal however small they are. Cancelling leaves such a rest in place of 0."""

    @property
    def is_single(self) -> bool:
        """Whether it allows for single precision."""
        return self.share >= _SINGLE_SHARE

    def between(self, one: Any, other: Any) -> Any:
        """The largest difference that is rounding, for two numbers or arrays."""
        larger = np.fmax(np.abs(one), np.abs(other))
        # Whole numbers are exact until they are so large that fractions would be rounded away.
        exact_below = 2.0**17 if self.is_single else 2.0**45
        are_exact = (np.rint(one) == one) & (np.rint(other) == other) & (larger < exact_below)
        return np.where(are_exact, 0.0, np.fmax(self.share * larger, self.floor))

    def difference(self, one: Any, other: Any) -> Any:
        """`one - other`, or 0 where that is rounding."""
        difference = one - other
        if not (self.share or self.floor):
            return difference
        return np.where(np.abs(difference) <= self.between(one, other), 0.0, difference)[()]

    def widened(self, scores: Iterable[Sequence[float]]) -> "Tolerance":
        """This tolerance, and more if `scores` show that sums are rounded further.

        `scores` has each solver's on the same few instances, or on the first of them.
        """
        if not (self.share or self.floor):
            return self
        arrays = [np.array(own, float) for own in scores]
        rest = max((self._single_rest(*pair) for pair in itertools.combinations(arrays, 2)), default=0.0)
        share = _SINGLE_SHARE if rest or any(map(_look_single, arrays)) else self.share
        usual = self.usual_score(np.concatenate([np.empty(0), *arrays]))
        floor = _SHARE_OF_USUAL_SCORE * usual if usual else 0.0
        return Tolerance(max(self.share, share), max(self.floor, floor, _ROUNDINGS * rest))

    def usual_score(self, scores: Sequence[float] | np.ndarray) -> float | None:
        """The power of ten below the smallest of `scores` that is not zero. None if they all are."""
        sizes = [abs(score) for score in scores if abs(score) > self.floor]
        return 10.0 ** math.floor(math.log10(min(sizes))) if sizes else None

    def _single_rest(self, one: np.ndarray, other: np.ndarray) -> float:
        """The largest difference of two solvers that differ only as single and double precision do, or 0."""
        count = min(len(one), len(other))
        both = np.isfinite(one[:count] - other[:count])
        one, other = one[:count][both], other[:count][both]
        rests, sizes = np.abs(self.difference(one, other)), np.fmax(np.abs(one), np.abs(other))
        differ = rests > 0
        if differ.sum() < 3 or not ((one % 1).any() or (other % 1).any()):
            return 0.0
        is_rounding = (rests <= 4 * _SINGLE_STEP * sizes).all()
        # Where terms cancel, the rest is large beside the score. Only their digits show its cause.
        is_cancelled = (
            _fit_single(one) != _fit_single(other)
            and np.median(rests[differ] / sizes[differ]) < 1e-3
            and rests.max() <= self.floor * _SINGLE_STEP / np.finfo(float).eps
        )
        return float(rests.max()) if is_rounding or is_cancelled else 0.0


def tolerance_of(instances: Sequence[Sequence[Any]]) -> Tolerance:
    """That of scores which are computed in floating point from `instances` like these."""
    arrays = [np.asarray(value) for instance in instances for value in instance]
    fractions = [array for array in arrays if array.dtype.kind == "f"]
    is_single = any(array.dtype.itemsize < 8 for array in fractions)
    step = float(np.finfo(np.float32 if is_single else np.float64).eps)
    floor = _ROUNDINGS * step * max(map(_usual_sum, fractions or arrays))
    return Tolerance(_SINGLE_SHARE if is_single else _DOUBLE_SHARE, floor if fractions else min(floor, 1e-9))


def _usual_sum(array: np.ndarray) -> float:
    """The median leaves out huge numbers that only mean "never"."""
    sizes = np.abs(array[np.isfinite(array) & (array != 0)].astype(float))
    return float(np.quantile(sizes, 0.5, method="lower") * len(sizes)) if len(sizes) else 0.0


def _look_single(scores: np.ndarray) -> bool:
    """Whether all fit single precision exactly, and most need more of its digits than a half or a 64th."""
    scores = scores[np.isfinite(scores)]
    has_many_digits = (np.frexp(scores)[0] * 2**16 % 1 != 0) & (scores * 64 % 1 != 0)
    return bool(len(scores) > 2 and _fit_single(scores) and has_many_digits.mean() > 0.5)


def _fit_single(scores: np.ndarray) -> bool:
    return bool((scores.astype(np.float32) == scores).all())
