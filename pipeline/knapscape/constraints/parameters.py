"""The names and parameters of the EA. The values are in `conf/ea`."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from knapscape.errors import require, require_range

TECHNIQUES = ("LP", "QP", "FR", "BO")
TECHNIQUE_NAMES = (*TECHNIQUES, "auto")
"""What ranks a population in engine.py: the paper's four techniques, and the adaptive penalty."""
OTHER_TECHNIQUE = len(TECHNIQUE_NAMES)
"""In a trace, the number of any technique that is none of those."""
ENGINE_STRATEGIES = (*TECHNIQUES, "RS", "LA", "trees", "auto")
"""What engine.py runs. All other strategies are techniques that loop.py runs."""
STRATEGIES = (*ENGINE_STRATEGIES, "SR", "EPS", "repair")
VARIANTS = ("paper", "fitted")
LANDSCAPE = ("fsr", "rfbx", "fvc", "piz25", "piz04")
"""Features of the solutions that a run has accepted.

They are the share that is feasible, the share of steps that change feasibility, the rank correlation of
profit and violation among the infeasible, and the shares that are in the best half, and fifth, by both.
"""

MAX_POPULATION = 64
MAX_BUDGET = 10_000_000
MAX_RUNS = 10_000


@dataclass
class AutoParameters:
    """The `ea.auto` keys. They do not depend on the units of profit or weight."""

    start: float
    window: float
    gain: float
    patience: int

    def __post_init__(self) -> None:
        require_range("ea.auto.start", self.start, 0.001, 1000)
        require_range("ea.auto.window", self.window, 0.001, 1000)
        require_range("ea.auto.gain", self.gain, 0, 20)
        require_range("ea.auto.patience", self.patience, 1, MAX_BUDGET)


@dataclass
class EAParameters:
    """The `ea` keys."""

    variant: str
    population: int
    budget: int
    runs: int
    shared_seeds: bool | None
    """None leaves it to `can_share_seeds`."""
    auto: AutoParameters

    def __post_init__(self) -> None:
        require(self.variant in VARIANTS, f"ea.variant must be {' or '.join(VARIANTS)}, not {self.variant!r}")
        require_range("ea.population", self.population, 2, MAX_POPULATION)
        require(
            self.budget >= self.population,
            f"ea.budget must be at least ea.population ({self.population}), not {self.budget:,}: "
            "the first population counts in the budget",
        )
        require_range("ea.budget", self.budget, self.population, MAX_BUDGET)
        require_range("ea.runs", self.runs, 1, MAX_RUNS)


def can_share_seeds(strategies: Sequence[str]) -> bool:
    """Whether `strategies` can be ranked fairly on the same random numbers.

    Any but the four techniques may follow one of them for a while. On the same numbers it then ties with that
    one, and ties share the better rank. Among the four, `train` needs the ties: without them, luck decides
    which of two techniques that act alike is labelled the best.
    """
    return set(strategies) <= set(TECHNIQUES)


def budgets(parameters: EAParameters) -> list[int]:
    """The checkpoints: every ceil(10^(1 + k/4)) from the population size on, and `ea.budget` as the last."""
    scale = (math.ceil(10 ** (1 + k / 4)) for k in itertools.count())
    earlier = itertools.takewhile(lambda budget: budget < parameters.budget, scale)
    return [*(budget for budget in earlier if budget >= parameters.population), parameters.budget]


MEANINGS = {
    "LP": "linear penalty: the excess weight is taken off the profit",
    "QP": "quadratic penalty: the square of the excess weight is taken off the profit",
    "FR": "feasibility rules: less excess weight comes first, and profit settles ties",
    "BO": "bi-objective: profit and excess weight count as two separate aims",
    "SR": "stochastic ranking: as FR, but 45% of the comparisons go by profit alone",
    "EPS": "ε-constrained: as FR, but a small excess counts as none in the first 10,000 evaluations",
    "repair": "greedy repair: items are dropped and added by profit per weight before each evaluation",
    "RS": "random switching among LP, QP, FR and BO",
    "LA": "landscape-aware switching among LP, QP, FR and BO, by the rules of Liefooghe and Malan (2023)",
    "trees": "landscape-aware switching among LP, QP, FR and BO, by rules that knapscape train has learned",
    "auto": "adaptive penalty: knapscape's own strategy, which adjusts its penalty during the run",
}
"""Of each of `STRATEGIES`, for reports."""
