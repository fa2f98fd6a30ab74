"""Bin packing: items that arrive in order, and bins of one capacity."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.random import Generator

from knapscape.arrays import Integers
from knapscape.problems.binpacking import explaining, rules
from knapscape.problems.binpacking.baselines import harmonic, sum_of_squares
from knapscape.problems.binpacking.features import feature_ranges, features_of
from knapscape.problems.binpacking.kernels import BinPackingGenes
from knapscape.problems.binpacking.optimum import branch, fewest_bins, fullest_bins, lower_bound
from knapscape.problems.binpacking.planting import change, cut_bins, good_packing
from knapscape.problems.binpacking.settings import (
    GLOSSARY,
    HEURISTICS,
    MAX_CAPACITY,
    MAX_ITEMS,
    RULES,
    STANDARD_FEATURES,
    Settings,
)
from knapscape.problems.binpacking.shifts import is_online, packing_decisions, packing_shifts
from knapscape.problems.binpacking.solvers import fill, loads_of, packing, summed_loads
from knapscape.problems.compiled.genes import with_given_ranges
from knapscape.problems.fields.base import Span
from knapscape.problems.fields.chance import below, often_most
from knapscape.problems.fields.numbers import Number, Numbers
from knapscape.problems.fields.together import Values
from knapscape.problems.given import made_whole, numbers_of
from knapscape.problems.problem import BestKnown, Effort, Form, Mistake, Planted, Problem, SizeAxis
from knapscape.problems.proofs.branch_and_cut import iterations_of
from knapscape.problems.shifts.shift import Shift
from knapscape.solvers.answers import whole_numbers
from knapscape.solvers.outcome import Failed, Outcome
from knapscape.solvers.tolerance import Tolerance

if TYPE_CHECKING:
    from knapscape.io.reading import Reader
    from knapscape.problems.blocks import Blocks

_FILL_ROUNDING = 1e-12  # ours is exact, but a user's solver may return a fill of its own
_MOST_BRANCHED = 200  # items
_QUICK_STEPS, _BRANCH_STEPS, _THOROUGH_STEPS = 200, 20_000, 200_000


class BinPacking(Problem):
    """The instances that the `settings` allow."""

    suffix = ".bpp"
    forms = tuple(
        Form((item, "bins"), rules.by_priority, True, rules.compiled_by_priority)
        for item in ("item", "item_size")
    )
    glossary = GLOSSARY
    default_portfolio = HEURISTICS
    default_features = STANDARD_FEATURES
    compiled_solvers = RULES
    stepwise_solvers = (*HEURISTICS, "SS", "Harmonic")
    feature_table = staticmethod(features_of)
    optimum_total = "bins"

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.maximise, self.whole_scores = settings.score == "fill", settings.score == "bins"
        self.fields = {
            "sizes": Numbers(settings.min_size, settings.max_size, (settings.min_items, settings.items)),
            "capacity": Number(settings.capacity, settings.capacity),
        }
        self.solvers = {name: functools.partial(packing, name) for name in RULES}
        self.solvers = {**self.solvers, "SS": sum_of_squares, "Harmonic": harmonic}
        self.ranges = feature_ranges(settings)
        number = "how many it uses"
        if self.maximise:
            self.tolerance = Tolerance(floor=_FILL_ROUNDING)
            self.no_optimum_reason = "the highest fill takes too long to prove. Use binpacking.score=bins"
            number = "its fill, from 0 to 1 (in a run, binpacking.score=bins counts bins)"
        elif settings.items > _MOST_BRANCHED:
            self.no_optimum_reason = (
                f"the exact solver is too slow beyond {_MOST_BRANCHED} items. Lower binpacking.items"
            )
        self.answers = f"each item's bin, or {number}. An online rule's first parameter must be called item"

    def configured(self, config: Any) -> Self:
        self.ranges = with_given_ranges(self.ranges, config)
        if most := config.blocks.max_capacity:  # so that such a case can be shrunk
            settings = self._settings
            sizes = Numbers(1, max(most, settings.max_size), (settings.min_items, settings.items))
            self.fields = {"sizes": sizes, "capacity": Number(2, max(most, settings.capacity))}
        return self

    def kernels(self) -> BinPackingGenes:
        return BinPackingGenes(self._settings, self.ranges)

    def random(self, rng: Generator) -> Values:
        settings = self._settings
        count = often_most(settings.min_items, settings.items, rng)
        sizes = rng.integers(settings.min_size, settings.max_size + 1, count)
        return self._planted(sizes, good_packing(sizes, settings.capacity, _QUICK_STEPS))

    def valid(self, instance: Values) -> bool:
        return max(instance["sizes"].tolist()) <= instance["capacity"]

    def small_instance(self) -> Values:
        low, high = self._settings.min_size, self._settings.max_size
        return {"sizes": np.array([high, low, high, low]), "capacity": self._settings.capacity}

    def from_typed(self, instance: Values) -> tuple[Values, int]:
        arrays = [numbers_of("sizes", instance["sizes"], 1), numbers_of("capacity", instance["capacity"], 0)]
        if not 0 < arrays[0].min() <= arrays[0].max() <= arrays[1] or len(arrays[0]) > MAX_ITEMS:
            raise ValueError(
                f"each size must be above 0 and at most the capacity, for up to {MAX_ITEMS:,} items"
            )
        (sizes, capacity), _ = made_whole(arrays, MAX_CAPACITY)
        return {"sizes": sizes, "capacity": int(capacity)}, 1

    def score(self, instance: Values, solution: Any) -> float:
        bins, (sizes, capacity) = whole_numbers(solution), instance.values()
        count, _, squares = summed_loads(bins, sizes, capacity)
        if not count:
            loads = loads_of(bins, sizes, capacity)
            count, squares = len(loads), int(loads @ loads)
        return fill(squares, count, capacity) if self.maximise else count

    def totals(self, instance: Values, solution: Any) -> dict[str, float]:
        return {"bins": len(np.unique(solution))}

    def bound(self, instance: Values) -> float:
        if self.maximise:
            return self.possible(instance, 1)[1]
        return -(-int(instance["sizes"].sum()) // instance["capacity"])

    def warm_up(self) -> None:
        rules.warm_up()

    def possible(self, instance: Values, claim: float) -> tuple[float, float]:
        sizes, capacity = instance.values()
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

    def optimum(self, instance: Values) -> Integers:
        sizes, capacity = instance.values()
        if self.maximise:
            bins = fullest_bins(sizes, capacity)
        else:
            best = fewest_bins(sizes, capacity)
            bins = best.solution if best.proved else None
        if bins is None:
            easier = ", or binpacking.score=bins" if self.maximise else ""
            raise Failed(
                "error", f"it proved no optimum within its limits. Try fewer binpacking.items{easier}"
            )
        return bins

    def work(self, instance: Values) -> float:
        return iterations_of(fullest_bins if self.maximise else fewest_bins, *instance.values())

    def best_known(self, instance: Values, effort: Effort) -> BestKnown:
        """The fewest bins, whatever the score."""
        sizes, capacity = instance.values()
        if effort != "quick":
            known = instance.solution.solution if type(instance) is Planted else None
            return fewest_bins(sizes, capacity, effort != "bounds", known)
        used, bound, bins = _known_packing(instance)
        return BestKnown(used, max(bound, -(-sum(sizes.tolist()) // capacity)), bins)

    def reader(self) -> "Reader":
        from knapscape.problems.binpacking.files import BinPackingReader

        return BinPackingReader()

    def write(self, instance: Values, path: Path) -> None:
        from knapscape.problems.binpacking.files import bpplib_text

        path.write_text(bpplib_text((instance["sizes"], instance["capacity"])), encoding="ascii")

    def draw(self, axes: Any, instance: Values, solution: Any) -> None:
        explaining.draw(axes, instance["sizes"], instance["capacity"], solution)

    def advice_without_wins(self, config: Mapping[str, Any]) -> str:
        settings = self._settings
        if 2 * settings.min_size > settings.capacity:
            return "No two items fit in a bin, so all solvers tie. Lower binpacking.min_size."
        if settings.items * settings.max_size <= settings.capacity:
            return "All items fit in one bin, so all solvers tie. Lower binpacking.capacity."
        if settings.score == "bins":
            return (
                "Solvers often tie on the number of bins, and NF never needs fewer than FF. "
                "Try binpacking.score=fill, or more search.generations."
            )
        if config["search"]["min_gap"] >= 1:
            return "A fill lies between 0 and 1, so no solver can lead by more. Lower search.min_gap."
        other_method = "" if config["search"]["algorithm"] == "spread" else " or method=spread"
        return f"Try more search.generations{other_method}."

    def shifts(self, instances: Sequence[Values]) -> dict[str, Shift]:
        return packing_shifts(instances)

    def decisions(self, instance: Values, solution: Any) -> dict[str, float]:
        return packing_decisions(whole_numbers(solution), *instance.values())

    def is_stepwise(self, instance: Values, solve: Callable[[Values], Outcome]) -> bool:
        return is_online(instance, solve)

    # For `worst`. A climb keeps its number of planted bins.

    def start(self, earlier: Values | None, rng: Generator) -> Values:
        """An earlier find, perhaps twice over. Or a few bins, each cut into items."""
        if earlier is None:
            return self._planted(*cut_bins(self._settings, rng))
        sizes = earlier["sizes"]
        if 2 * len(sizes) <= self._settings.items and below(2, rng):
            sizes = np.repeat(sizes, 2)
        return self._planted(sizes, good_packing(sizes, self._settings.capacity, _THOROUGH_STEPS))

    def vary(self, instance: Values, rng: Generator) -> Values:
        settings, known = self._settings, _known_packing(instance)
        while True:
            sizes, bins = instance["sizes"].tolist(), known.solution.copy()
            change(sizes, bins, settings.capacity, rng)
            if (
                settings.min_items <= len(sizes) <= settings.items
                and settings.min_size <= min(sizes) <= max(sizes) <= settings.max_size
            ):
                return self._planted(np.array(sizes), BestKnown(known.score, 0, bins))

    def in_blocks(self, items: int) -> "Blocks":
        from knapscape.problems.binpacking.blocks import PackingBlocks

        sizes, capacity = (field.span for field in self.fields.values())  # type: ignore[attr-defined]
        return PackingBlocks(sizes, capacity, Span(self._settings.min_items, items))

    def in_words(self, instance: Values, solution: Any) -> str:
        return explaining.in_words(instance["sizes"], whole_numbers(solution))

    def contrast(self, instance: Values, solution: Any, other: Any) -> str:
        return explaining.loads_in_words(instance["sizes"], whole_numbers(solution))

    def first_mistake(
        self, instance: Values, solution: Any, best: float, solver: str | None
    ) -> Mistake | None:
        (sizes, capacity), is_sorting = instance.values(), solver in set(RULES) - set(HEURISTICS)
        return explaining.first_mistake(sizes, capacity, whole_numbers(solution), int(best), is_sorting)

    def size_axes(self) -> dict[str, SizeAxis]:
        """The total size in bins, rounded up. Few bins give high ratios, which would hide the rest."""
        most = max(10, self._settings.items // 3)
        return {"least_bins": SizeAxis(lambda values: -(-sum(values[0]) // values[1]), 1, most)}

    def nearness(self, instance: Values, solution: Any) -> float:
        """The fuller its emptiest bin, the closer a packing is to needing another."""
        if self.maximise or getattr(solution, "dtype", None) != np.int64:
            return 0.0
        return summed_loads(solution, *instance.values())[1] / instance["capacity"]

    def _planted(self, sizes: Integers, known: BestKnown) -> Planted:
        return Planted({"sizes": sizes, "capacity": self._settings.capacity}, known)


def _known_packing(instance: Values) -> BestKnown:
    if type(instance) is Planted:
        return instance.solution
    return good_packing(instance["sizes"], instance["capacity"], _THOROUGH_STEPS)
