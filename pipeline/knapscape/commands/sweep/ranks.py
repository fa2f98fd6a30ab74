"""A sweep's `ranks.parquet` as arrays, read one column at a time to keep memory small."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from knapscape.analysis import statistics
from knapscape.analysis.stored_instances import read_table, relatives_in
from knapscape.folders.folder import Run
from knapscape.reporting.tables import Number


class Ranks:
    """`ranks[column]` is an array [instances, budgets, strategies].

    With `strategies`, only those are kept, and they are ranked again among themselves. Every mean over
    instances gets its interval here, so that relatives count as one observation in all of them.
    """

    def __init__(self, run: Run, strategies: Sequence[str] | None = None) -> None:
        self.run = run
        self.summary = summary = run.summary
        self.budgets: list[int] = summary["budgets"]
        self.strategies: list[str] = list(strategies or summary["strategies"])
        keys = read_table(
            run, "ranks", ["instance", "budget", "strategy"], read_dictionary=["instance", "strategy"]
        ).to_pandas()
        instance, names = pd.factorize(keys["instance"])
        self.names: list[str] = list(names)
        self.relatives = relatives_in(run, self.names)
        self._rows = np.zeros((len(names), len(self.budgets), len(summary["strategies"])), dtype=np.int64)
        budget = np.searchsorted(self.budgets, keys["budget"])
        strategy = keys["strategy"].cat.set_categories(summary["strategies"]).cat.codes
        self._rows[instance, budget, strategy] = np.arange(len(keys))
        self._rows = self._rows[:, :, [summary["strategies"].index(name) for name in self.strategies]]
        # The stored ranks hold the exact order, which means of profits in floating point might not.
        stored = self["rank"].astype(np.int8)
        self.rank = 1 + (stored[..., None, :] < stored[..., :, None]).sum(axis=-1, dtype=np.int8)
        self.best = self.rank == 1
        self.worst = self.rank == self.rank.max(axis=-1, keepdims=True)

    def __getitem__(self, column: str) -> np.ndarray:
        return read_table(self.run, "ranks", [column])[column].to_numpy()[self._rows]

    @property
    def main_budgets(self) -> list[int]:
        """The budgets that findings, tests and maps single out: 1,000, 100,000 and the last."""
        return [budget for budget in self.budgets if budget in (1_000, 100_000, self.budgets[-1])]

    @property
    def gap_reference(self) -> str:
        """What gaps are measured from."""
        if self.summary["constraints"] > 1 and not self.summary["proved"]:
            return "linear bound"
        return "optimum" if self.summary["proved"] == self.summary["instances"] else "upper bound"

    @property
    def decades(self) -> list[int]:
        """The budgets that are powers of ten from 100 on, at which the paper reads its landscapes."""
        return [budget for budget in self.budgets if budget >= 100 and str(budget).rstrip("0") == "1"]

    def at(self, values: np.ndarray, budget: int, strategy: str) -> np.ndarray:
        """One value per instance, out of an array [instances, budgets, strategies]."""
        return values[:, self.budgets.index(budget), self.strategies.index(strategy)]

    def mean(self, values: np.ndarray, digits: int, lowest: float, highest: float) -> Number:
        """The mean of one value per instance, whose possible range is from `lowest` to `highest`."""
        return statistics.mean(values, digits, lowest, highest, self.relatives.groups)

    def mean_rank(self, budget: int, strategy: str) -> Number:
        return self.mean(self.at(self.rank, budget, strategy), 2, 1, len(self.strategies))

    def best_share(self, budget: int, strategy: str) -> Number:
        return statistics.percentage(self.at(self.best, budget, strategy), self.relatives.groups)

    def worst_share(self, budget: int, strategy: str) -> Number:
        return statistics.percentage(self.at(self.worst, budget, strategy), self.relatives.groups)
