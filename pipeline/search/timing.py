"""Confirming the wins of `measure=seconds`. One timing proves little, and a search keeps the lucky ones."""

from collections.abc import Sequence

import numpy as np

from pipeline.problems.protocol import Floats, Genome
from pipeline.search.evaluator import Calls, Evaluator, Steps
from pipeline.search.parameters import SearchParameters


def confirm_times(
    evaluator: Evaluator, genomes: Sequence[Genome], target: int, parameters: SearchParameters, seed: int
) -> Steps[tuple[np.ndarray, Floats]]:
    """Which of `genomes` the target is really the fastest on, and the median times: (genomes, solvers).

    All solvers run on an instance `search.timing_runs` more times, back to back and in changing order. The
    target must lead by the margin every time, and so must its best time lead each rival's best. An instance
    is dropped at its first miss, so false wins cost little.
    """
    random, rows = np.random.default_rng(seed), np.arange(len(genomes))
    times = np.zeros((parameters.timing_runs, len(genomes), len(evaluator.solvers)))

    def leading(seconds: Floats) -> np.ndarray:
        return evaluator.leads(seconds, target) >= parameters.timing_margin

    for turn, run in enumerate(times):
        seeds = random.integers(2**31, size=(len(rows), 1))
        (run[rows],) = yield [
            Calls([genomes[row] for row in rows.tolist()], seeds, evaluator.called, rows + turn)
        ]
        rows = rows[leading(run[rows])]
    rows = rows[leading(times[:, rows].min(axis=0))]
    return np.isin(np.arange(len(genomes)), rows), np.median(times, axis=0)
