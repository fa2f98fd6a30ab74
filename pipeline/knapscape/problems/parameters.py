"""How solvers are called, and how large a search may be. The defaults are in `conf/`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from knapscape.errors import require, require_range

INSTANCE, SEED = "{instance}", "{seed}"
"""The placeholders in a solver's command."""
MOST_SOLVERS = 32
"""In the portfolio of a search."""
ENOUGH_FOR_RANGES = 20
"""Fewer given instances show little of their ranges, which are therefore widened."""
YARDSTICKS = ("auto", "optimum", "bound", "best")
_MAX_SEARCH_GENES = 250_000_000


@dataclass
class ProblemSettings:
    """The keys of one built-in problem, which say what instances a search may make."""

    size_key: ClassVar[str] = "items"
    """The key that says how many items an instance has. With `min_` in front, the fewest for `worst`."""

    @classmethod
    def implied(cls, keys: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
        """Those of the `keys` that must change, because the user has `given` others."""
        return {}

    def check_search(self, evaluations: int) -> None:
        """Raise `InputError` if the instances of a search this long could not be held in memory."""
        genes, keys = self.genes()
        require(
            genes * evaluations <= _MAX_SEARCH_GENES,
            f"{keys} × search.population × search.generations is {genes * evaluations:,}; "
            f"the limit is {_MAX_SEARCH_GENES:,}",
        )

    def genes(self) -> tuple[int, str]:
        """How many numbers a search holds for each instance, and that number in terms of the keys."""
        return 0, ""

    def keys_in_use(self) -> dict[str, bool]:
        """For each key that other keys can switch off, whether it has an effect."""
        return {}


@dataclass
class ComparisonParameters:
    """The `compare` keys."""

    runs: int
    shuffles: int
    known: str | None
    yardstick: str
    mine: str | None
    reuse: bool

    def __post_init__(self) -> None:
        require_range("compare.runs", self.runs, 1, 10_000)
        require_range("compare.shuffles", self.shuffles, 0, 10_000)
        require(
            self.yardstick in YARDSTICKS,
            f"compare.yardstick must be one of {', '.join(YARDSTICKS)}, not {self.yardstick!r}",
        )


@dataclass
class StressParameters:
    """The `stress` keys."""

    shifts: list[str] | None
    combinations: int | None
    most_samples: int | None
    curve_samples: int
    samples: int

    def __post_init__(self) -> None:
        require_range("stress.combinations", self.combinations or 0, 0, 10_000)
        if self.most_samples is not None:
            require_range("stress.most_samples", self.most_samples, 32, 100_000)
        require_range("stress.curve_samples", self.curve_samples, 4, 100_000)
        require_range("stress.samples", self.samples, 1, 2_000)


@dataclass
class BlockParameters:
    """The `blocks` keys."""

    evaluations: int
    items: int | None
    max_capacity: int | None

    def __post_init__(self) -> None:
        require_range("blocks.evaluations", self.evaluations, 0, 10**11)
        for key, least, most in (("items", 2, 2000), ("max_capacity", 2, 10**6)):
            if (value := getattr(self, key)) is not None:
                require_range(f"blocks.{key}", value, least, most)


@dataclass
class SolverParameters:
    """The `solver` keys."""

    timeout: float | None
    on_failure: str
    commands: dict[str, str]

    def __post_init__(self) -> None:
        if self.timeout is not None:
            require_range("solver.timeout", self.timeout, 0.001, 10**7)
        require(
            self.on_failure in ("stop", "lose"),
            f"solver.on_failure must be stop or lose, not {self.on_failure!r}",
        )
        for name, command in self.commands.items():
            require(
                INSTANCE in command,
                f"solver.commands.{name} must hold {INSTANCE} where the instance's file goes, as in "
                f"'./solve {INSTANCE}', not {command!r}",
            )
