"""Drawing the items of a fresh instance from those of given ones.

Instances that cannot be told apart pool their items. Where the pool is small, an item that is the only one
of its kind stands for all that were never seen, so it moves a little. Patterns of order stay.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
import scipy
from numpy.random import Generator

from knapscape.arrays import Floats
from knapscape.problems.fields.base import correlation
from knapscape.problems.fields.graph import Graph
from knapscape.problems.fields.numbers import Numbers
from knapscape.problems.fields.points import Points
from knapscape.problems.fields.together import Fields, Values
from knapscape.problems.shifts.graphs import rewired

_NEIGHBOURS, _FEW_KINDS, _FEWEST_SORTED = 6, 12, 6
_PARTINGS, _OFF_THE_GRID = 20, 4
_SURPRISE, _LEVEL = 3.5, 0.001  # standard errors, and a p-value


def kept_first(fields: Fields, keys: Sequence[str]) -> int:
    """How many items at the start are special. The first of some points may be a depot."""
    return int(any(isinstance(fields.by_key[key], Points) for key in keys))


class ItemSampler:
    """For the fields with these `keys`, which describe the same items.

    Args:
        fields: The problem's.
        keys: Those of one of their lists of items.
        instances: The given ones, as stored values.
        sets: A label for each. If not all instances are alike, those of one set may still be.
    """

    def __init__(
        self, fields: Fields, keys: Sequence[str], instances: Sequence[Values], sets: Sequence[str]
    ) -> None:
        self._fields, self._instances, self._first = fields, instances, kept_first(fields, keys)
        self._graphs = [key for key in keys if isinstance(fields.by_key[key], Graph)]
        self._keys = [key for key in keys if key not in self._graphs]
        self._tables = [self._table(instance) for instance in instances]
        rests = [table[self._first :] if len(table) > self._first else table for table in self._tables]
        self._sortings = list(map(_sorting_of, rests))
        self._has_pattern = [
            not sorting and _has_pattern(rest) for sorting, rest in zip(self._sortings, rests, strict=True)
        ]
        self._pools = list(map(_Pool, rests))
        free = [row for row, has_pattern in enumerate(self._has_pattern) if not (has_pattern or self._graphs)]
        groups = [free]
        if not _are_alike([rests[row] for row in free]):
            groups = [[row for row in free if sets[row] == name] for name in dict.fromkeys(sets)]
            groups = [rows for rows in groups if _are_alike([rests[row] for row in rows])]
        for rows in groups:
            pool = _Pool(np.concatenate([rests[row] for row in rows]))
            for row in rows:
                self._pools[row] = pool
        self.is_one_pool = all(pool is self._pools[0] for pool in self._pools)

    def count(self, model: int) -> int:
        """The number of items of the given instance number `model`."""
        return len(self._tables[model])

    def draw(self, model: int, count: int, rng: Generator) -> Values:
        """The values of the `keys` for `count` items like those of the instance number `model`."""
        pool, table, wanted = self._pools[model], self._tables[model], count - self._first
        size, drawn = len(pool.rows), {}
        if self._graphs:  # a node that came twice would be a twin, so each comes as seldom as it can
            places = np.sort(np.resize(rng.permutation(size), wanted))
            nodes = np.append(np.arange(self._first), np.minimum(places + self._first, len(table) - 1))
            drawn = {
                key: rewired(self._instances[model][key][np.ix_(nodes, nodes)], rng) for key in self._graphs
            }
            rows = pool.moved(places, rng)
        elif pool.is_scattered and (self._has_pattern[model] or 2 * wanted > size):
            places = np.resize(rng.permutation(size), wanted)  # with replacement, they would form clumps
            rows = pool.moved(np.sort(places) if self._has_pattern[model] else rng.permutation(places), rng)
        elif self._has_pattern[model]:
            rows = pool.moved(_in_blocks(size, wanted, rng), rng)
        elif 2 * wanted <= size:
            rows = pool.rows[rng.choice(size, wanted, replace=False)]
        else:
            rows = pool.moved(rng.integers(size, size=wanted), rng)
        return drawn | self._in_order(table[: self._first], rows, model)

    def redraw(
        self, instance: Values, model: int, choose: Callable[[int], np.ndarray], rng: Generator
    ) -> Values:
        """As `draw`, for only those items of `instance` that the mask `choose(their count)` marks."""
        table = self._table(instance)
        fresh, is_chosen = self.draw(model, len(table), rng), choose(len(table))
        table[is_chosen] = self._table(fresh)[is_chosen]
        graphs = {
            key: np.where(is_chosen | is_chosen[:, None], fresh[key], instance[key]) for key in self._graphs
        }
        return graphs | self._in_order(table[: self._first], table[self._first :], model)

    def _in_order(self, first: Floats, rows: Floats, model: int) -> Values:
        if sorting := self._sortings[model]:
            rows = rows[np.argsort(sorting[1] * rows[:, sorting[0]], kind="stable")]
        return self._values(np.vstack([first, rows]), self._instances[model])

    def _by_item(self, key: str, instance: Values) -> np.ndarray:
        """A matrix in a field of `Numbers`, as of weights under several constraints, has an item a column."""
        value = np.asarray(instance[key])
        return value.T if isinstance(self._fields.by_key[key], Numbers) else value

    def _table(self, instance: Values) -> Floats:
        """A row for each item."""
        nothing = [np.empty((len(instance[key]), 0)) for key in self._graphs]
        return np.column_stack([*nothing, *(self._by_item(key, instance) for key in self._keys)]).astype(
            float
        )

    def _values(self, table: Floats, model: Values) -> Values:
        values = {}
        for key in self._keys:
            own = self._by_item(key, model)
            part, table = np.hsplit(table, [own[0].size])
            part = (part if own.dtype.kind == "f" else np.rint(part)).astype(own.dtype)
            values[key] = self._by_item(key, {key: part.reshape(len(part), *own.shape[1:])}).copy()
        return values


class _Pool:
    """Items to draw from, as `rows`."""

    def __init__(self, rows: Floats) -> None:
        self.rows = rows

    @functools.cached_property
    def is_scattered(self) -> bool:
        """Whether the items are like cities: each has several numbers, and hardly any two are equal."""
        return self.rows.shape[1] > 1 and self._is_single.mean() > 0.9

    @functools.cached_property
    def _is_single(self) -> np.ndarray:
        _, kinds, counts = np.unique(self.rows, axis=0, return_inverse=True, return_counts=True)
        return counts[kinds.ravel()] == 1

    @functools.cached_property
    def _neighbours(self) -> np.ndarray:
        scaled = self.rows / np.maximum(self.rows.std(axis=0), 1e-300)
        return scipy.spatial.KDTree(scaled).query(scaled, min(_NEIGHBOURS + 1, len(scaled)))[1]

    @functools.cached_property
    def _steps(self) -> Floats:
        """For each column, the number of which all its differences are multiples. 0 for fractions."""
        above = self.rows - self.rows.min(axis=0)
        return np.where((self.rows % 1).any(axis=0), 0, np.maximum(np.gcd.reduce(above.astype(np.int64)), 1))

    @functools.cached_property
    def _may_move(self) -> np.ndarray:
        """A column of a few values holds kinds, between which there is nothing."""
        kinds = np.array([len(np.unique(column)) for column in self.rows.T])
        has_many = kinds > min(_FEW_KINDS, len(self.rows) / 3)
        return has_many if has_many.any() else ~has_many

    def moved(self, places: np.ndarray, rng: Generator) -> Floats:
        """The rows at these `places`, after the single ones have moved."""
        rows = self.rows[places]
        if len(self.rows) < 2 or not rows.size:
            return rows
        singles = np.flatnonzero(self._is_single[places])
        rows[singles] = self._near(places[singles], self._steps, rng)
        for left in range(_PARTINGS if self._is_single.all() else 0, 0, -1):
            order = np.lexsort(rows.T)  # cities that never coincide must not begin to
            twins = np.sort(order[1:][(rows[order[1:]] == rows[order[:-1]]).all(axis=1)])
            if not len(twins):
                break
            steps = self._steps if left > _OFF_THE_GRID else np.minimum(self._steps, 1)
            rows[twins] = self._near(places[twins], steps, rng)
        return rows

    def _near(self, places: np.ndarray, steps: Floats, rng: Generator) -> Floats:
        """Each moves by part of the way between two of its neighbours, so a line of items stays a line."""
        one, other = self._neighbours[places, rng.integers(self._neighbours.shape[1], size=(2, len(places)))]
        way = rng.random((len(places), 1)) * (self.rows[one] - self.rows[other]) * self._may_move
        way = np.where(steps > 0, steps * np.floor(way / np.maximum(steps, 1) + 0.5), way)
        moved, low, high = self.rows[places] + way, self.rows.min(axis=0), self.rows.max(axis=0)
        return np.where(moved < low, 2 * low - moved, np.where(moved > high, 2 * high - moved, moved))


def _sorting_of(table: Floats) -> tuple[int, int] | None:
    """The column by which the items are sorted, and 1 if it rises or -1 if it falls."""
    for column, steps in enumerate(np.diff(table, axis=0).T if len(table) >= _FEWEST_SORTED else ()):
        if (steps > 0).any() != (steps < 0).any():
            return column, 1 if steps.max() > 0 else -1
    return None


def _has_pattern(table: Floats) -> bool:
    """Whether some column has a trend, or neighbours that are more alike or unlike than chance makes them."""
    limit, places = _SURPRISE / math.sqrt(len(table)), np.arange(len(table))
    return limit < 1 and any(
        max(abs(correlation(places, ranks)), abs(correlation(ranks[1:], ranks[:-1]))) > limit
        for ranks in scipy.stats.rankdata(table, axis=0).T
    )


def _in_blocks(size: int, count: int, rng: Generator) -> np.ndarray:
    """`count` places below `size`, in stretches that keep their order."""
    length, blocks = max(round(math.sqrt(min(size, count))), 1), []
    while count > 0:
        start = int(rng.integers(1 - length, size))
        blocks.append(np.arange(max(start, 0), min(start + length, size))[:count])
        count -= len(blocks[-1])
    return np.concatenate([np.empty(0, int), *sorted(blocks, key=lambda block: block[0])])


def _are_alike(tables: Sequence[Floats]) -> bool:
    """Whether several tables of items could be samples of one distribution."""
    if len(tables) < 2 or len({table.shape[1] for table in tables}) > 1:
        return False
    pooled, ends = np.concatenate(tables), np.cumsum([len(table) for table in tables])[:-1]
    pooled = pooled[:, np.ptp(pooled, axis=0) > 0]
    if not pooled.size or len(pooled) < 2 * len(tables):
        return True
    ranks = (scipy.stats.rankdata(pooled, axis=0) / len(pooled) - 0.5).T
    products = [one * other for one, other in itertools.combinations(ranks[:4], 2)]
    traits = np.column_stack([own for own in (*ranks, *ranks**2, *products) if np.ptp(own) > 1e-9])
    with np.errstate(all="ignore"):
        p_values = scipy.stats.f_oneway(*np.split(traits, ends)).pvalue
    if not p_values.min() * len(p_values) > _LEVEL:
        return False

    # Those tests miss clusters, grids and repeats, which show in how far items lie from each other.
    scaled = pooled / pooled.std(axis=0)
    own, mixed = (
        np.array([_spacing(table) for table in np.split(rows, ends)[:50] if len(table) > 1])
        for rows in (scaled, np.random.default_rng(0).permutation(scaled))
    )
    error = math.sqrt((own.var() + mixed.var()) / len(own)) if len(own) else math.inf
    return not len(own) or abs(own.mean() - mixed.mean()) <= max(_SURPRISE * error, 0.1 * mixed.mean())


def _spacing(table: Floats) -> float:
    """The typical distance to the nearest other item. The root lessens the weight of outliers."""
    return float(np.sqrt(scipy.spatial.KDTree(table).query(table, 2)[0][:, 1]).mean())
