"""Independent repetitions of CMA-ES, side by side. The caller scores the candidates."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from knapscape.arrays import Floats
from knapscape.kernels.seeds import seed_for
from knapscape.search.learning.parameters import MetaParameters

_DECIMALS = 8  # hides the last bits, in which linear algebra differs between machines


class Scorer(Protocol):
    """Scores whole generations, higher being better, and may finish them in any order."""

    def submit(self, repetition: int, generation: int, candidates: Floats) -> None:
        """Start on `candidates`, of shape (population, weights)."""

    def completed(self) -> Iterator[tuple[int, Floats]]:
        """Yield each repetition whose generation is scored, with the scores, until none is pending."""


class Generation(NamedTuple):
    """What an observer hears after each generation."""

    repetition: int
    number: int
    fitness: Floats
    best_so_far: float
    sigma: float


@dataclass
class Repetition:
    """The outcome of one run of CMA-ES."""

    fitness: list[Floats] = field(default_factory=list)
    """The candidates' fitness, generation by generation."""
    finalists: dict[str, Floats] = field(default_factory=dict)
    """The final mean and the best candidates by name. Fitness is noisy, so the caller scores them again."""


def evolve_weights(
    size: int, parameters: MetaParameters, seed: int, scorer: Scorer, observe: Callable[[Generation], None]
) -> list[Repetition]:
    """Maximise the scorer's fitness over vectors of `size` weights."""
    runs = [Strategy(size, parameters, seed, number) for number in range(parameters.repetitions)]
    for number, run in enumerate(runs):
        scorer.submit(number, 0, run.ask())
    for number, fitness in scorer.completed():
        run = runs[number]
        run.tell(fitness)
        # The next generation goes out first, so that workers do not wait for the observer.
        if len(run.fitness) < parameters.generations:
            scorer.submit(number, len(run.fitness), run.ask())
        observe(Generation(number, len(run.fitness) - 1, fitness, run.best, run.sigma))
    return [run.outcome() for run in runs]


class Strategy:
    """CMA-ES over `size` weights, for repetition `number` under the root `seed`."""

    def __init__(self, size: int, parameters: MetaParameters, seed: int, number: int) -> None:
        with warnings.catch_warnings(action="ignore"):  # about plotting, which we do not use
            import cma

        random = np.random.default_rng(seed_for(seed, "cma", number))
        options = {
            "popsize": parameters.population,
            "CMA_mu": parameters.population // 2,
            "CMA_active": False,  # as in the library DEAP, which Marrero et al. (2024) used
            "CMA_mirrors": 0,
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
            "seed": np.nan,  # leaves NumPy's global generator alone
            "randn": lambda *shape: random.standard_normal(shape),
            "verbose": -9,
            "verb_log": 0,
            "verb_disp": 0,
            "signals_filename": "",
        }
        # We never ask the strategy whether to stop, so integer fitness cannot end a run early.
        self.strategy = cma.CMAEvolutionStrategy(np.full(size, parameters.centre), parameters.sigma, options)
        self.fitness: list[Floats] = []
        self.best = -np.inf
        self._finalist_count = parameters.finalists
        self._leaders: list[tuple[float, int, int, Floats]] = []
        self._asked: list[Floats] = []

    @property
    def sigma(self) -> float:
        """The step size."""
        return float(self.strategy.sigma)

    def ask(self) -> Floats:
        """The next candidates, shape (population, weights)."""
        self._asked = self.strategy.ask()
        return np.round(self._asked, _DECIMALS)

    def tell(self, fitness: Floats) -> None:
        """Learn from the `fitness` of the candidates that `ask` gave last."""
        generation = len(self.fitness)
        self.fitness.append(fitness)
        self.best = max(self.best, float(fitness.max()))
        self._leaders += [(fitness[at], generation, at, weights) for at, weights in enumerate(self._asked)]
        self._leaders.sort(key=lambda entry: entry[:3], reverse=True)
        del self._leaders[self._finalist_count :]
        # Fitness often ties, and NumPy orders ties differently from machine to machine. Ranks do not tie.
        ranks = np.argsort(np.argsort(-fitness, kind="stable"))
        self.strategy.tell(self._asked, ranks.astype(float).tolist())

    def outcome(self) -> Repetition:
        """What has been found so far."""
        finalists = {"mean": np.round(self.strategy.mean, _DECIMALS)}
        for _, generation, candidate, weights in self._leaders:
            finalists[f"generation {generation} candidate {candidate}"] = np.round(weights, _DECIMALS)
        return Repetition(self.fitness, finalists)
