"""Instances *in blocks*: a few different items, each many times. Most known worst cases are such.

A search that moves single items seldom finds them, since every copy would have to move alike.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.random import Generator

from knapscape.solvers.solver import Arguments

OPTIMUM, LASTING = "optimum", "lasting"


class Niche(NamedTuple):
    """What one climb holds fixed, so that the small cases, which are often the worst, do not hide the rest.

    The `key` is that of a single number, or `OPTIMUM`, or `LASTING` for a ratio that holds on large
    instances. Without one, the climb is free.
    """

    key: str = ""
    value: int = 0


class Blocks(ABC):
    """One problem's instances in blocks. A *genome* is whatever it holds for one, and is never changed."""

    compiled_solvers: Sequence[str] = ()
    """Those against which `climb` works."""
    largest: Niche = Niche()
    """The niche whose instances take longest."""

    @abstractmethod
    def niches(self, most: int) -> list[Niche]:
        """About `most` of them at most, the small ones first. One that comes twice gets twice the effort."""

    @abstractmethod
    def start(self, niche: Niche, earlier: Any, rng: Generator) -> Any:
        """A new genome, or one near an `earlier` one of any niche. None if it has found no valid one."""

    @abstractmethod
    def vary(self, genome: Any, niche: Niche, rng: Generator) -> Any:
        """`genome` with a small change, or as it is if none is valid."""

    @abstractmethod
    def case(self, genome: Any, niche: Niche) -> Arguments:
        """Its instance."""

    def height(self, genome: Any, niche: Niche, case: Arguments, solution: Any) -> float | None:
        """A finer measure than the severity of the solver's `solution` to `case`, if there is one."""
        return None

    def enlarged(self, factor: int) -> "Blocks":
        """For `LASTING`: the same genomes, with instances of so many times the items."""
        raise NotImplementedError

    def motifs(self, genome: Any) -> tuple[Arguments, list[int]]:
        """For `LASTING`: the smallest instance of these proportions, and where each of its blocks ends."""
        raise NotImplementedError

    def climb(
        self, solver: str, genome: Any, niche: Niche, steps: int, heat: float, rng: Generator
    ) -> tuple[Any, float]:
        """A whole climb in compiled code: its highest genome, and that `height`."""
        raise NotImplementedError
