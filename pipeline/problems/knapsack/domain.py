"""The knapsack problem as a `Domain` of the search."""

from collections.abc import Sequence

import numpy as np

from pipeline.problems.domain import Domain, Floats
from pipeline.problems.knapsack import evaluation, genome
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS, KnapsackParameters
from pipeline.problems.knapsack.plugins import Plugin, link
from pipeline.problems.knapsack.variation import remap


def knapsack_domain(
    parameters: KnapsackParameters, ranges: Floats, portfolio: Sequence[str | Plugin] = HEURISTICS
) -> Domain:
    """The domain of these instances and feature ranges, with heuristics by name, and plug-ins."""
    rows = dict(enumerate(portfolio, start=len(FEATURES)))
    plugins = {row: solver for row, solver in rows.items() if isinstance(solver, Plugin)}
    solve, callback = link(plugins)

    settings = np.zeros(genome.SETTINGS, np.int64)
    settings[genome.ITEMS], settings[genome.CALLBACK] = parameters.items, callback
    settings[genome.MIN_VALUE], settings[genome.MAX_VALUE] = parameters.min_value, parameters.max_value
    for row, solver in rows.items():
        if isinstance(solver, str):
            settings[genome.ROWS + HEURISTICS.index(solver)] = row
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
        solvers=tuple(solver if isinstance(solver, str) else solver.name for solver in portfolio),
        bounds=np.array(bounds, np.int32),
        settings=settings,
        workspace_shape=evaluation.WORKSPACE_SHAPE,
        evaluate=evaluation.evaluate_small if small else evaluation.evaluate_any,
        solve=solve,
        move=remap,
        seeded=tuple(isinstance(solver, Plugin) and solver.stochastic for solver in portfolio),
    )
