"""Bin packing as a `Problem`. A genome is the items' sizes, in their order of arrival."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline.problems.binpacking.evaluation import binpacking_domain
from pipeline.problems.binpacking.features import feature_ranges
from pipeline.problems.binpacking.files import bpplib_text
from pipeline.problems.binpacking.heuristics import fill, packing
from pipeline.problems.binpacking.optimum import fewest_bins, fullest_bins
from pipeline.problems.binpacking.parameters import FEATURES, SOLVERS, STANDARD_FEATURES, Parameters
from pipeline.problems.binpacking.solutions import by_priority, loads_of
from pipeline.problems.code import Failed
from pipeline.problems.domain import Domain, Integers
from pipeline.problems.genes import GeneProblem, list_column, with_given
from pipeline.problems.protocol import LARGEST, Arguments, Form, Solver

if TYPE_CHECKING:
    import pyarrow as pa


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
    forms = tuple(Form((item, "bins"), by_priority, is_rule=True) for item in ("item", "item_size"))

    def __init__(self, settings: Parameters, ranges: Mapping[str, Sequence[float]]) -> None:
        self._settings, self.ranges = settings, ranges
        self.maximise, self.whole_scores = settings.score == "fill", settings.score == "bins"
        self.score_range = (0, 1) if self.maximise else (1, LARGEST)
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
        loads = loads_of(solution, *arguments)
        return fill(int(loads @ loads), len(loads), arguments[1]) if self.maximise else len(loads)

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
