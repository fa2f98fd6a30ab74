"""The knapsack problem as compiled kernels, for the fused loop and for whole batches."""

from collections.abc import Sequence

import numpy as np

from pipeline.kernels.jit import Compiled
from pipeline.problems.domain import Domain, Floats
from pipeline.problems.knapsack import evaluation, genome
from pipeline.problems.knapsack.linking import no_solvers
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS, Parameters
from pipeline.problems.knapsack.variation import remap
from pipeline.problems.protocol import Solver


def knapsack_domain(
    parameters: Parameters,
    ranges: Floats,
    portfolio: Sequence[Solver],
    solve: Compiled = no_solvers,
    callback: int = 0,
) -> Domain:
    """The domain of these instances and feature ranges. `solve` and `callback` are what `link` gives."""
    settings = np.zeros(genome.SETTINGS, np.int64)
    settings[genome.ITEMS], settings[genome.CALLBACK] = parameters.items, callback
    settings[genome.MIN_VALUE], settings[genome.MAX_VALUE] = parameters.min_value, parameters.max_value
    for row, solver in enumerate(portfolio, start=len(FEATURES)):
        if solver.function is None:
            settings[genome.ROWS + HEURISTICS.index(solver.name)] = row
    settings[genome.EXTREMES :] = ranges[1:5].clip(parameters.min_value, parameters.max_value).ravel()
    bounds = [[parameters.min_value, parameters.max_value]] * (2 * parameters.items)
    if parameters.capacity == "evolved":
        bounds.append([round(ratio * genome.RATIO_UNIT) for ratio in parameters.evolved_ratios])
    elif parameters.capacity == "ratio":
        settings[genome.RATIO] = round(parameters.capacity_ratio * genome.RATIO_UNIT)
    else:
        settings[genome.FIXED] = parameters.fixed_capacity or 0

    small = parameters.items <= evaluation.SMALL_ITEMS and parameters.max_value <= evaluation.SMALL_VALUE
    return Domain(
        features=FEATURES,
        ranges=ranges,
        solvers=tuple(solver.name for solver in portfolio),
        score_prefix="profit",
        bounds=np.array(bounds, np.int32),
        settings=settings,
        workspace_shape=evaluation.WORKSPACE_SHAPE,
        evaluate=evaluation.evaluate_small if small else evaluation.evaluate_any,
        solve=solve,
        move=remap,
        seeded=tuple(solver.stochastic for solver in portfolio),
    )
