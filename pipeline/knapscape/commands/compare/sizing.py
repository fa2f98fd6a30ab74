"""The runs of a comparison for its `minutes`. It never leaves out an instance or a solver."""

from collections.abc import Sequence

import numpy as np

from knapscape.commands.common.sizing import Step, cpus_of, fit
from knapscape.commands.compare.given import Given
from knapscape.commands.compare.tasks import Character, CompareSetup, examine_task
from knapscape.execution.results import from_plain
from knapscape.solvers.solver import Solver

_MOST_TRIED = 8
_CALL_SECONDS = 1e-4  # besides the solver's own


def fit_runs(setup: CompareSetup, given: Given, solvers: Sequence[Solver], most_calls: int) -> None:
    """Of many `solvers`, a few stand for all. They are timed on an instance of the mean size."""
    config, usual = setup.config, given.instances[int(abs(given.sizes - given.sizes.mean()).argmin())]
    tried, seconds = solvers[:: -(-len(solvers) // _MOST_TRIED)], np.zeros(2)  # of one run, and of several
    for solver in tried:
        character = Character.from_plain(from_plain(examine_task(setup, solver.name, [usual])))
        seconds[int(solver._replace(habits=character.habits).stochastic)] += character.seconds + _CALL_SECONDS
    calls = len(given) * max(config.compare.shuffles, 1) * len(solvers)
    once, a_run = (seconds * calls / len(tried) / cpus_of(config)).tolist()
    lower, higher = [
        [Step("compare.runs", end)] if a_run else [] for end in (1, min(10_000, most_calls // calls))
    ]
    fit(config, lambda: once + config.compare.runs * a_run, lower, higher)
