"""Bin packing as a `Problem`. A genome is the items' sizes, in their order of arrival."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.problems.binpacking.branching import branch
from pipeline.problems.binpacking.evaluation import binpacking_domain
from pipeline.problems.binpacking.features import feature_ranges
from pipeline.problems.binpacking.files import bpplib_text
from pipeline.problems.binpacking.heuristics import fill, packing
from pipeline.problems.binpacking.optimum import fewest_bins, fullest_bins, lower_bound
from pipeline.problems.binpacking.parameters import (
    FEATURES,
    MAX_CAPACITY,
    MAX_ITEMS,
    SOLVERS,
    STANDARD_FEATURES,
    Parameters,
)
from pipeline.problems.binpacking.solutions import bins_and_least_load, by_priority, loads_of
from pipeline.problems.domain import Domain, Integers
from pipeline.problems.genes import GeneProblem, list_column, with_given
from pipeline.problems.given import made_whole, numbers_of
from pipeline.problems.protocol import Arguments, Form, Solver
from pipeline.solvers.answers import whole_numbers
from pipeline.solvers.outcome import Failed
from pipeline.solvers.tolerance import Tolerance

if TYPE_CHECKING:
    import pyarrow as pa

_FILL_ROUNDING = 1e-12  # ours is exact, but a user's solver may return a fill of its own
_MOST_BRANCHED, _BRANCH_STEPS = 200, 20_000


def make(config: Any) -> "BinPacking":
    """The problem that a configuration's `binpacking` and `coverage` keys describe."""
    return BinPacking(config.binpacking, with_given(feature_ranges(config.binpacking), config))


class BinPacking(GeneProblem):
    """The instances that the `settings` allow. `ranges` has the coverage range of each of `FEATURES`."""

    name = "binpacking"
    parameters = ("sizes", "capacity")
    features = FEATURES
    default_features = STANDARD_FEATURES
    solvers = SOLVERS
    has_bounds = True
    forms = tuple(Form((item, "bins"), by_priority, is_rule=True) for item in ("item", "item_size"))

    def __init__(self, settings: Parameters, ranges: Mapping[str, Sequence[float]]) -> None:
        self._settings, self.ranges = settings, ranges
        self.maximise, self.whole_scores = settings.score == "fill", settings.score == "bins"
        self.tolerance = Tolerance(floor=_FILL_ROUNDING) if self.maximise else Tolerance()
        number = (
            "its fill, from 0 to 1 (in a run, binpacking.score=bins counts bins)"
            if self.maximise
            else "how many it uses"
        )
        self.answers = f"each item's bin, or {number}. An online rule's first parameter must be called item"
        super().__init__()

    def kernels(self, features: Sequence[str], solvers: Sequence[Solver]) -> Domain:
        return binpacking_domain(
            self._settings, np.array([self.ranges[name] for name in FEATURES], float), solvers
        )

    def arguments(self, genomes: Sequence[np.ndarray]) -> list[Arguments]:
        return [
            (genome[: self._settings.items].astype(np.int64), self._settings.capacity) for genome in genomes
        ]

    def solver(self, name: str) -> Solver:
        return Solver(name, self._optimum if name == "optimum" else None, trusted=True)

    def alone(self, name: str) -> Callable[..., Any]:
        return functools.partial(packing, name)

    def as_file(self, arguments: Arguments) -> tuple[str, str]:
        return "instance.bpp", bpplib_text(arguments)

    def score(self, arguments: Arguments, solution: Any) -> float:
        bins = whole_numbers(solution)
        if not self.maximise and (count := bins_and_least_load(bins, *arguments)[0]):
            return count
        loads = loads_of(bins, *arguments)
        return fill(int(loads @ loads), len(loads), arguments[1]) if self.maximise else len(loads)

    def possible(self, arguments: Arguments, claim: float) -> tuple[float, float]:
        sizes, capacity = arguments
        if self.maximise:
            # At best all bins but one are full, and at worst each item has its own.
            full, rest = divmod(int(sizes.sum()), capacity)
            most = (full + (rest / capacity) ** 2) / lower_bound(sizes, capacity)
            return (sizes.mean() / capacity) ** 2, most
        if claim > packing("FFD", sizes, capacity).max():
            return 1, len(sizes)
        least = lower_bound(sizes, capacity)
        if len(sizes) <= _MOST_BRANCHED:
            least = max(least, branch(-np.sort(-sizes), capacity, _BRANCH_STEPS, np.empty_like(sizes)))
        return least, len(sizes)

    def given(self, values: Sequence[Any]) -> tuple[Arguments, int]:
        arrays = [numbers_of("sizes", values[0], 1), numbers_of("capacity", values[1], 0)]
        if not 0 < arrays[0].min() <= arrays[0].max() <= arrays[1] or len(arrays[0]) > MAX_ITEMS:
            raise ValueError(
                f"each size must be above 0 and at most the capacity, for up to {MAX_ITEMS:,} items"
            )
        (sizes, capacity), _ = made_whole(arrays, MAX_CAPACITY)
        return (sizes, int(capacity)), 1

    def small_instance(self) -> Arguments:
        low, high = self._settings.min_size, self._settings.max_size
        return np.array([high, low, high, low]), self._settings.capacity

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, "pa.Array"]:
        import pyarrow as pa

        sizes = packed["genomes"]
        return {
            "sizes": list_column(sizes),
            "capacity": pa.array(np.full(len(sizes), self._settings.capacity)),
        }

    def _optimum(self, sizes: Integers, capacity: int) -> Integers:
        bins = fullest_bins(sizes, capacity) if self.maximise else fewest_bins(sizes, capacity).proved
        if bins is None:
            easier = ", or binpacking.score=bins" * self.maximise
            raise Failed(
                "error", f"it proved no optimum within its limits. Try fewer binpacking.items{easier}"
            )
        return bins
