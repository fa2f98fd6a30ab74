"""The knapsack problem as compiled kernels, for the fused loop and for whole batches."""

from collections.abc import Sequence

import numpy as np

from knapscape.arrays import Floats
from knapscape.problems.compiled.domain import Domain
from knapscape.problems.knapsack.compiled import evaluation, genome, sorting
from knapscape.problems.knapsack.compiled.reshaping import reshape
from knapscape.problems.knapsack.compiled.variation import remap
from knapscape.problems.knapsack.settings import (
    FEATURES,
    HEURISTICS,
    SHAPE_FEATURES,
    STANDARD_FEATURES,
    Settings,
)
from knapscape.solvers.solver import Solver


def feature_rows(features: Sequence[str]) -> int:
    """How many of `FEATURES` the kernels compute to give `features`. They do so a group at a time."""
    groups = (STANDARD_FEATURES, STANDARD_FEATURES + SHAPE_FEATURES, FEATURES)
    return next(len(group) for group in groups if set(features) <= set(group))


def knapsack_domain(
    parameters: Settings,
    ranges: Floats,
    features: Sequence[str],
    portfolio: Sequence[Solver],
) -> Domain:
    """The domain of these instances, with at least these `features`. `ranges` are those of all `FEATURES`."""
    settings = np.zeros(genome.SETTINGS, np.int64)
    settings[genome.FEATURE_ROWS] = rows = feature_rows(features)
    settings[genome.ITEMS] = parameters.items
    settings[genome.MIN_VALUE], settings[genome.MAX_VALUE] = parameters.min_value, parameters.max_value
    for row, solver in enumerate(portfolio, start=rows):
        if solver.function is None:
            settings[genome.ROWS + HEURISTICS.index(solver.name)] = row
    settings[genome.EXTREMES :] = ranges[1:5].clip(parameters.min_value, parameters.max_value).ravel()
    bounds = [[parameters.min_value, parameters.max_value]] * (2 * parameters.items)
    if parameters.capacity == "evolved":
        bounds.append([round(ratio * genome.RATIO_UNIT) for ratio in parameters.evolved_ratios])
        settings[[genome.LEAST_RATIO, genome.MOST_RATIO]] = bounds[-1]
    elif parameters.capacity == "ratio":
        settings[genome.RATIO] = round(parameters.capacity_ratio * genome.RATIO_UNIT)
    else:
        settings[genome.FIXED] = parameters.fixed_capacity or 0

    small = parameters.items <= evaluation.SMALL_ITEMS and parameters.max_value <= evaluation.SMALL_VALUE
    evaluate = evaluation.evaluate_small if small else sorting.evaluate_any
    return Domain(
        features=FEATURES[:rows],
        ranges=ranges[:rows],
        solvers=tuple(solver.name for solver in portfolio),
        score_prefix="profit",
        bounds=np.array(bounds, np.int32),
        settings=settings,
        workspace_shape=evaluation.WORKSPACE_SHAPE,
        evaluate=sorting.evaluate_all if rows == len(FEATURES) else evaluate,
        move=remap,
        reshape=reshape,
        seeded=tuple(solver.stochastic for solver in portfolio),
    )
