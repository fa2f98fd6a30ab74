"""The passes of an `evolve` or `generate` run. Every mean over passes gets its interval here."""

import math
from dataclasses import dataclass, replace

import pandas as pd

from knapscape.analysis import statistics
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.reporting.tables import Number

_FALSE_WINS = 0.001  # the share of candidates that could pass a stochastic win's first confirmation by luck


@dataclass(frozen=True)
class Passes:
    """`table` has a row per pass, indexed by `repeat`. `ceilings` is the most that each column can hold."""

    table: pd.DataFrame
    ceilings: dict[str, int]

    @classmethod
    def of(cls, run: Run, descriptor: str | None = None) -> "Passes":
        """The passes of `descriptor`, or else of the run's own, which is the first."""
        table, summary = run.table("passes").set_index("repeat"), run.summary
        table = table[table["descriptor"] == (descriptor or table["descriptor"].iloc[0])]
        wins = {f"wins_{solver}": most_wins(run) for solver in summary["portfolio"]}
        random = {f"random_{measure}": most for measure, most in summary["ceilings"].items()}
        return cls(table, summary["ceilings"] | wins | random | {"families": sum(wins.values())})

    def __len__(self) -> int:
        return len(self.table)

    def on_seeds_of(self, other: "Passes") -> "Passes":
        """Only the passes that `other` made too."""
        return replace(self, table=self.table.loc[other.table.index])

    def mean(self, column: str, digits: int = 1) -> Number:
        """The mean per pass of a column, such as a measure of coverage or `wins_SOLVER`."""
        return statistics.mean(self.table[column], digits, 0, self.ceilings[column])

    def minus(self, other: "Passes", column: str) -> Number:
        """The mean difference from `other`, over the passes that both made, which share their seeds."""
        differences = self._differences(other, column)
        return statistics.mean(differences, 1, -other.ceilings[column], self.ceilings[column])

    def compared_with(self, column: str, *others: "Passes") -> list[str]:
        """For each of `others`, the words between the two subjects, by corrected paired t-tests."""
        differences = [self._differences(other, column) for other in others]
        p_values = statistics.holm(list(map(statistics.t_test, differences)))
        outcomes = []
        for gains, p_value in zip(differences, p_values, strict=True):
            if math.isnan(p_value):
                outcomes.append("cannot be tested, on passes too few or too alike, against")
            elif p_value >= statistics.LEVEL:
                outcomes.append("cannot be told apart from")
            else:
                outcomes.append("beats" if gains.mean() > 0 else "falls behind")
        return outcomes

    def _differences(self, other: "Passes", column: str) -> pd.Series:
        return self.table[column].astype(float) - other.table[column]


def most_wins(run: Run) -> int:
    """The most instances that one search of `run` can keep: all that it evaluates."""
    search = run.config["search"]
    return search["population"] * (search["generations"] + 1)


def lucky_winners(run: Run) -> list[str]:
    """The solvers that have wins, but no more than stochastic solvers that are all the same could have.

    That concerns only runs from before the confirmation allowed for how many candidates were tried.
    """
    if not run.summary["predates_checks"]:
        return []
    if not StoredProblem.of(run).stochastic or run.config["measure"] == "seconds":
        return []
    wins, candidates = run.summary["wins"], most_wins(run) * run.config["search"]["repeats"]
    p_values = [statistics.binomial_test(count, candidates, _FALSE_WINS) for count in wins.values()]
    return [
        solver
        for solver, p_value in zip(wins, statistics.holm(p_values), strict=True)
        if wins[solver] and p_value >= statistics.LEVEL
    ]
