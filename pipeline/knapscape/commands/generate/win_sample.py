"""The wins that are solved again before a run reports: those that its page shows, and a few others."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knapscape.analysis.margins import clearest_wins
from knapscape.io.stored import values_in
from knapscape.search.study import Study
from knapscape.solvers.answers import plain_solution
from knapscape.solvers.caller import Caller, Options
from knapscape.solvers.examination import Probe
from knapscape.solvers.outcome import Call

_LEAST = 8  # with fewer wins, each is solved more often
_OTHERS_A_PASS = 4  # of each winner


class WinSample:
    """Draws on the tables of a run's passes, one after the other."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._scores = list(study.evaluator.columns[len(study.features) :])
        self._kept: pa.Table | None = None

    def add(self, table: pa.Table) -> None:
        """Keep the clearest wins so far, and a few that are spread over the others."""
        if len(table):
            table = table.take(self._chosen(self._labels(table), _OTHERS_A_PASS))
            table = table if self._kept is None else pa.concat_tables([self._kept, table])
            self._kept = table.take(self._chosen(self._labels(table), _OTHERS_A_PASS))

    def probes(self, place: int) -> list[Probe]:
        """For the solver at `place` in the portfolio. Where its call failed, there is nothing to repeat."""
        if self._kept is None:
            return []
        problem, solver, labels = self._study.problem, self._study.solvers[place], self._labels(self._kept)
        columns = [values_in(Path("instances.parquet"), self._kept, name) for name in problem.parameters]
        shown, scores = set(self._clearest(labels)), labels[self._scores[place]].tolist()
        is_exact = not (solver.stochastic or self._study.evaluator.timed)
        probes = [
            Probe(
                problem.restored(tuple(values)),
                row * solver.stochastic,
                score if is_exact else None,
                row in shown,
            )
            for row, (score, *values) in enumerate(zip(scores, *columns, strict=True))
            if not math.isnan(score)
        ]
        repeats = [probe._replace(is_shown=False) for probe in probes] * _LEAST
        return probes + repeats[: max(0, _LEAST - len(probes))]

    def solutions(self, caller: Caller) -> dict[str, Any]:
        """For the drawings: by the name of each clearest win, the solution of its winner, if that is a
        user's.
        """
        problem, solutions = self._study.problem, {}
        if self._kept is None or not problem.can("draw"):
            return {}
        shown, names = (
            self._kept.take(self._clearest(self._labels(self._kept))),
            [solver.name for solver in caller.solvers],
        )
        columns = [values_in(Path("instances.parquet"), shown, name) for name in problem.parameters]
        for name, target, *values in zip(
            shown["name"].to_pylist(), shown["target"].to_pylist(), *columns, strict=True
        ):
            solver = caller.solvers[names.index(target)]
            if not (solver.trusted or solver.habits.claims):
                (outcome,) = caller.outcomes(
                    [Call(names.index(target), problem.restored(values))], Options(solutions=True)
                )
                solutions[name] = plain_solution(outcome.solution)
        return solutions

    def _labels(self, table: pa.Table) -> pd.DataFrame:
        return table.select(["target", "gap", *self._scores]).to_pandas()

    def _clearest(self, labels: pd.DataFrame) -> list[int]:
        evaluator = self._study.evaluator
        return clearest_wins(labels, evaluator.score_prefix, evaluator.maximise).tolist()

    def _chosen(self, labels: pd.DataFrame, others: int) -> list[int]:
        spread = [
            rows[np.linspace(0, len(rows) - 1, others).round().astype(int)]
            for rows in labels.groupby("target").indices.values()
        ]
        return sorted({*self._clearest(labels), *np.concatenate(spread).tolist()})
