"""When two scores differ by rounding alone, as the same sum does in another order."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

_DOUBLE_SHARE, _SINGLE_SHARE = 1e-9, 1e-5
_SHARE_OF_USUAL_SCORE = 1e-12
_ROUNDINGS = 16


class Tolerance(NamedTuple):
    """The default is that of exact scores."""

    share: float = 0.0
    """Of the larger score."""
    floor: float = 0.0
    """Scores this close are equal however small they are. Cancelling leaves such a rest in place of 0."""

    def between(self, one: Any, other: Any) -> Any:
        """The largest difference that is rounding, for two numbers or arrays."""
        larger = np.fmax(np.abs(one), np.abs(other))
        # Whole numbers are exact until they are so large that fractions would be rounded away.
        exact_below = 2.0**45 if self.share < _SINGLE_SHARE else 2.0**17
        are_exact = (np.rint(one) == one) & (np.rint(other) == other) & (larger < exact_below)
        return np.where(are_exact, 0.0, np.fmax(self.share * larger, self.floor))

    def difference(self, one: Any, other: Any) -> Any:
        """`one - other`, or 0 where that is rounding."""
        difference = one - other
        if not (self.share or self.floor):
            return difference
        return np.where(np.abs(difference) <= self.between(one, other), 0.0, difference)[()]

    def widened(self, scores: Iterable[Sequence[float]]) -> "Tolerance":
        """This tolerance, and more if some `scores` of each solver show that sums are rounded further."""
        if not (self.share or self.floor):
            return self
        arrays = [np.array(each, float) for each in scores]
        share = _SINGLE_SHARE if any(map(_look_single, arrays)) else self.share
        usual = self.usual_score(np.concatenate([np.empty(0), *arrays]))
        floor = _SHARE_OF_USUAL_SCORE * usual if usual else 0.0
        return Tolerance(max(self.share, share), max(self.floor, floor))

    def usual_score(self, scores: Sequence[float] | np.ndarray) -> float | None:
        """The power of ten below the smallest of `scores` that is not zero. None if they all are."""
        sizes = [abs(score) for score in scores if abs(score) > self.floor]
        return 10.0 ** math.floor(math.log10(min(sizes))) if sizes else None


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
    return bool(
        len(scores) > 2 and (scores.astype(np.float32) == scores).all() and has_many_digits.mean() > 0.5
    )
