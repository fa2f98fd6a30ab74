"""The map of a solver's weaknesses: a grid for each pair of features, with the worst case of each cell."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from knapscape.arrays import Floats
from knapscape.problems.plain import Plain, items_of, size_of
from knapscape.search.worst.finds import Find

BINS = 10
_FAILURES_KEPT = 50  # of each solver and kind
_Standing = tuple[float, int]


def bins_of(values: Floats, ranges: Floats) -> np.ndarray:
    """For values[instances, axes], each one's bin. Those beyond a range count at its end, and NaN as low."""
    shares = np.nan_to_num((values - ranges[:, 0]) / np.ptp(ranges, axis=1))
    return (BINS * shares).clip(0, BINS - 1).astype(int)


class WeakSpots:
    """Keeps the worst finds, and the smallest failures.

    Args:
        describe: From instances to their values on the map's axes, shape (instances, axes).
        ranges: Of those axes, shape (axes, 2).
        wanted: From instances to whether each may count as a find.
        sizes: From a find to its sizes, by name. The worst find of each size stays too.
    """

    def __init__(
        self,
        describe: Callable[[Sequence[Plain]], Floats],
        ranges: Floats,
        wanted: Callable[[Sequence[Plain]], np.ndarray],
        sizes: Callable[[Find], dict[str, float]],
    ) -> None:
        self._sizes, self._of_size = sizes, dict[tuple[str, float], tuple[_Standing, Find]]()
        self._describe, self._ranges, self._wanted = describe, ranges, wanted
        self._peaks: list[Find] = []
        self._pairs = np.array(list(itertools.combinations(range(len(ranges)), 2)) or [(0, 0)])
        self._holders: dict[int, Find] = {}
        self._standings = np.full(len(self._pairs) * BINS**2, -np.inf)
        self._waiting: list[Find] = []
        self.counts: Counter[tuple[Any, ...]] = Counter()
        """The failed calls, by their `Verdict.fault`."""
        self._failures: dict[Any, list[Find]] = {}

    def offer(self, find: Find) -> None:
        """Keep `find` in each cell where it is the worst so far. Of equals, the smaller one stays."""
        self._waiting.append(find)
        if len(self._waiting) >= 256:
            self._file()

    def keep(self, peaks: Sequence[Find]) -> None:
        """Keep these, whatever holds their cells."""
        self._peaks += self._among_wanted(peaks)

    def note_failure(self, find: Find) -> None:
        """Count a failed call, and keep its instance if it is among the smallest."""
        self.counts[find.verdict.fault] += 1
        kept = self._failures.setdefault(find.verdict.fault, [])
        kept.append(find)
        if len(kept) > 4 * _FAILURES_KEPT:
            kept[:] = smallest_first(kept)[:_FAILURES_KEPT]

    def failures(self) -> list[Find]:
        """The smallest of each solver and kind."""
        return [find for kept in self._failures.values() for find in smallest_first(kept)[:_FAILURES_KEPT]]

    def finds(self) -> list[Find]:
        """Those that hold a cell or were kept, the worst first."""
        self._file()
        of_sizes = (find for _, find in self._of_size.values())
        return sorted(_distinct([*self._holders.values(), *of_sizes, *self._peaks]), key=_standing)

    def _among_wanted(self, finds: Sequence[Find]) -> list[Find]:
        return (
            list(itertools.compress(finds, self._wanted([find.instance for find in finds]))) if finds else []
        )

    def _file(self) -> None:
        finds, self._waiting = self._among_wanted(self._waiting), []
        if finds:
            bins = bins_of(self._describe([find.instance for find in finds]), self._ranges)
            across, up = bins[:, self._pairs[:, 0]], bins[:, self._pairs[:, 1]]
            all_cells = (np.arange(len(self._pairs)) * BINS + across) * BINS + up
            for find, cells in zip(finds, all_cells, strict=True):
                severity, rank = find.verdict.severity, _standing(find)
                standing = severity - 1e-12 * abs(severity) * rank[1]  # size breaks ties
                won = cells[self._standings[cells] < standing]
                self._standings[won] = standing
                self._holders.update(dict.fromkeys(won.tolist(), find))
                for size in self._sizes(find).items():
                    if size not in self._of_size or rank < self._of_size[size][0]:
                        self._of_size[size] = rank, find


def _standing(find: Find) -> _Standing:
    """Lower is worse, and of equals smaller."""
    return -find.verdict.severity, items_of(find.instance)


def smallest_first(finds: Sequence[Find]) -> list[Find]:
    """`finds` without repeats, by the size of their instances."""
    return sorted(_distinct(finds), key=lambda find: size_of(find.instance))


def _distinct(finds: Sequence[Find]) -> list[Find]:
    once = {id(find): find for find in finds}.values()
    return list({repr(find.instance): find for find in once}.values())
