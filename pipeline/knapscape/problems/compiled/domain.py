"""A problem as compiled kernels, for the fast loops in `search/fused/`. Users' problems have none."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import types
from numpy.typing import NDArray

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import Compiled, kernel
from knapscape.kernels.pointers import address_of
from knapscape.kernels.vectors import BLOCK, aligned_empty
from knapscape.solvers.solver import Solver

Genomes = NDArray[np.int32]
"""One instance a row, from `new_genomes`."""

_GENOMES, _SETTINGS, _VALUES = types.int32[:, ::1], types.int64[::1], types.float64[:, ::1]
EVALUATE = types.none(_GENOMES, _SETTINGS, types.int32[:, ::1], _VALUES)
SOLVE = types.none(_GENOMES, _SETTINGS, types.int64[:, ::1], _VALUES)
MOVE = types.none(types.int32[::1], _SETTINGS, types.uint64[::1])
RESHAPE = types.none(types.int32[::1], types.int32[::1], _SETTINGS, types.uint64[::1])

CALLBACK = 0
"""The place in every domain's settings that `callback.py` keeps for itself."""


@kernel
def no_solvers(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
    """`Domain.solve` for a portfolio of built-in heuristics."""


@dataclass(frozen=True)
class Domain:
    """A space of instances, each a row of integer genes, with its features and its portfolio.

    The kernels fill `values`, of shape (features + solvers, instances): first the features, and then each
    solver's score.
    """

    features: tuple[str, ...]
    ranges: Floats
    """The span of each feature that is worth covering, shape (features, 2)."""
    bounds: NDArray[np.int32]
    """The least and the greatest value of each gene, shape (genes, 2)."""
    settings: Integers
    """Whatever the kernels below need to know."""
    heuristics: Mapping[str, int]
    """For each built-in solver, the place in the `settings` that has its row of the values, or 0 if none."""
    workspace_shape: tuple[int, int]
    evaluate: Compiled
    """(genomes, settings, workspace, values): the features, and the scores of the built-in solvers."""
    move: Compiled
    """(genome, settings, stream): a random change to many genes at once, which tends to keep the winner."""
    reshape: Compiled
    """(genome, mate, settings, stream): `Space.reshape`, in place."""
    score_prefix: str = "score"
    solvers: tuple[str, ...] = ()
    stochastic: bool = False
    """Whether any solver takes a seed."""
    solve: Compiled = no_solvers
    """(genomes, settings, seeds, values): the other solvers' scores, as means over each instance's seeds.

    A solver that fails raises `InputError`, or else leaves NaN as its score and raises anything.
    """

    def with_portfolio(self, portfolio: Sequence[Solver]) -> "Domain":
        """This domain with a row for each solver. `evaluate` fills the rows of those without a function."""
        settings, names = self.settings.copy(), tuple(solver.name for solver in portfolio)
        for row, solver in enumerate(portfolio, len(self.features)):
            if solver.function is None:
                settings[self.heuristics[solver.name]] = row
        stochastic = any(solver.stochastic for solver in portfolio)
        return replace(self, settings=settings, solvers=names, stochastic=stochastic)

    @property
    def columns(self) -> tuple[str, ...]:
        """The name of each of the values."""
        return (*self.features, *(f"{self.score_prefix}_{solver}" for solver in self.solvers))

    @functools.cached_property
    def addresses(self) -> tuple[int, int]:
        """Where `evaluate` and `solve` start."""
        return address_of(self.evaluate, EVALUATE), address_of(self.solve, SOLVE)

    def new_workspace(self) -> NDArray[np.int32]:
        """The memory that `evaluate` keeps from call to call."""
        workspace = aligned_empty(self.workspace_shape, np.int32)
        workspace[:] = 0
        return workspace

    def new_genomes(self, count: int, dtype: type = np.int32) -> np.ndarray:
        """Unset rows of whole blocks. Kernels may read, but must ignore, a block past a row's genes."""
        return aligned_empty((count, -(-len(self.bounds) // BLOCK) * BLOCK), dtype)
