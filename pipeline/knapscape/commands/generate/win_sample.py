"""The wins that are solved again before a run reports: those that its page shows, and a few others."""

import math

import numpy as np
import pandas as pd
import pyarrow as pa

from knapscape.analysis.margins import clearest_wins
from knapscape.commands.generate.instance_table import instances_in
from knapscape.search.study import Study
from knapscape.solvers.examination import Probe

_LEAST = 8  # with fewer wins, each is solved more often
_OTHERS_A_PASS = 4  # of each winner


class WinSample:
    """Draws on the tables of a run's passes, one after the other."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._scores = study.evaluator.score_columns
        self._kept: pa.Table | None = None

    def add(self, table: pa.Table) -> None:
        """Keep the clearest wins so far, and a few that are spread over the others."""
        if len(table):
            table = self._thinned(table)
            self._kept = self._thinned(table if self._kept is None else pa.concat_tables([self._kept, table]))

    def probes(self, place: int) -> list[Probe]:
        """For the solver at `place` in the portfolio. Where its call failed, there is nothing to repeat."""
        if self._kept is None:
            return []
        study, solver, labels = self._study, self._study.solvers[place], self._labels(self._kept)
        shown, scores = set(self._clearest(labels)), labels[self._scores[place]].tolist()
        probes = []
        for row, (score, instance) in enumerate(zip(scores, instances_in(study, self._kept), strict=True)):
            if not math.isnan(score):
                seed = row if solver.stochastic else 0
                expected = None if solver.stochastic or study.timed else score
                probes.append(Probe(study.problem.restored(instance), seed, expected, is_shown=row in shown))
        repeats = [probe._replace(is_shown=False) for probe in probes] * _LEAST
        return probes + repeats[: max(0, _LEAST - len(probes))]

    def _labels(self, table: pa.Table) -> pd.DataFrame:
        return table.select(["target", "gap", *self._scores]).to_pandas()

    def _clearest(self, labels: pd.DataFrame) -> list[int]:
        evaluator = self._study.evaluator
        return clearest_wins(labels, evaluator.score_prefix, evaluator.maximise).tolist()

    def _thinned(self, table: pa.Table) -> pa.Table:
        labels = self._labels(table)
        spread = [
            rows[np.linspace(0, len(rows) - 1, _OTHERS_A_PASS).round().astype(int)]
            for rows in labels.groupby("target").indices.values()
        ]
        return table.take(sorted({*self._clearest(labels), *np.concatenate(spread).tolist()}))
