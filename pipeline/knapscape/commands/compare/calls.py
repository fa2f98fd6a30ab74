"""The calls of one solver in a comparison, and what they gave."""

import numpy as np

from knapscape.commands.compare.given import Given, call_seeds
from knapscape.commands.compare.tasks import Batch, Character
from knapscape.config.schema import Config
from knapscape.execution.results import Result, from_plain
from knapscape.solvers.outcome import Failure
from knapscape.solvers.solver import Solver


class Calls:
    """Each array has an entry for each call: for the first instance each run in each order, and so on."""

    def __init__(self, solver: Solver, character: Character, given: Given, config: Config) -> None:
        self.solver, self.character = solver._replace(habits=character.habits), character
        self._given, self._seed, self._shuffles = given, config.seed, config.compare.shuffles
        self.runs_an_order = config.compare.runs if self.solver.stochastic else 1
        self.runs = self.runs_an_order * max(self._shuffles, 1)
        """On each instance."""
        count = len(given) * self.runs
        self.scores, self.seconds = np.full(count, np.nan), np.zeros(count)
        """In the units of the instances' files."""
        self.is_done, self.is_claim = np.zeros((2, count), bool)
        self.failures = np.zeros(count, np.int32)
        """A place among the `causes`."""
        self.causes: dict[Failure | None, int] = {None: 0}
        self.reused = 0
        """How many calls an earlier comparison has made."""

    def orders(self, calls: np.ndarray) -> np.ndarray | None:
        """The number of the random order of each of these `calls`. None without shuffles."""
        return calls % self.runs // self.runs_an_order if self._shuffles else None

    def seeds(self, calls: np.ndarray) -> np.ndarray:
        """Those of these `calls`."""
        return call_seeds(self._seed, self._given.identities[calls // self.runs], calls % self.runs)

    def batch(self, start: int, stop: int) -> Batch:
        """The calls from `start` to before `stop`."""
        calls = np.arange(start, stop)
        rows = slice(start // self.runs, (stop - 1) // self.runs + 1)
        places, identities = calls // self.runs - rows.start, self._given.identities[rows].tolist()
        return Batch(self._given.instances[rows], identities, places, self.orders(calls), self.seeds(calls))

    def add(self, start: int, result: Result) -> int:
        """Take in what `calls_task` gave for the calls from `start` on. Returns how many it has made."""
        calls = start + np.arange(len(result["scores"]))
        self.scores[calls] = result["scores"] / self._given.file.factors[calls // self.runs]
        self.seconds[calls], self.is_claim[calls], self.is_done[calls] = (
            result["seconds"],
            result["claims"],
            True,
        )
        for place, failure in zip(result["failed"].tolist(), from_plain(result), strict=True):
            self.fail(start + place, Failure(*failure))
        return len(calls)

    def fail(self, call: int, failure: Failure) -> None:
        """Note that this `call` has no score."""
        self.scores[call], self.failures[call] = np.nan, self.causes.setdefault(failure, len(self.causes))

    def waiting(self) -> list[tuple[int, int]]:
        """The start and the stop of each stretch of calls that are not done."""
        edges = np.flatnonzero(np.diff(self.is_done, prepend=True, append=True)).tolist()
        return list(zip(edges[::2], edges[1::2], strict=True))

    def by_instance(self, values: np.ndarray) -> np.ndarray:
        """One of the arrays, in the shape (instances, runs)."""
        return values.reshape(len(self._given), self.runs)
