"""What a worker does in a sweep: run every strategy on a few instances, and rank them."""

from collections.abc import Sequence

import numpy as np

from pipeline.constraints.benchmark import Recipe, draw
from pipeline.constraints.ea import run_strategy
from pipeline.constraints.parameters import TECHNIQUE_NAMES, EAParameters
from pipeline.constraints.policies import Rules
from pipeline.constraints.ranking import standing
from pipeline.kernels.seeds import seed_for
from pipeline.problems.knapsack.instance import Instance
from pipeline.problems.knapsack.optimum.solver import solve
from pipeline.runtime.results import Result


def sweep_batch(
    batch: Sequence[Instance | Recipe],
    strategies: list[str],
    parameters: EAParameters,
    root_seed: int,
    rules: Rules | None,
) -> Result:
    """The results of `batch`, as flat columns that the driver only has to append to its tables.

    `run_*` columns are in the order (instance, strategy, run, budget) and `rank_*` columns in the order
    (instance, strategy, budget). Profits, violations and bounds are in the instance's scaled units.
    """
    return concatenate([_sweep_one(source, strategies, parameters, root_seed, rules) for source in batch])


def concatenate(parts: Sequence[Result]) -> Result:
    """Join results along their first axis."""
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _sweep_one(
    source: Instance | Recipe,
    strategies: list[str],
    parameters: EAParameters,
    root_seed: int,
    rules: Rules | None,
) -> Result:
    if isinstance(source, Recipe):
        profits, weights, capacity = draw(source)
        decimals = 0
        drawn = {
            "profits": profits.astype(np.int16),
            "weights": weights.astype(np.int16),
            "capacity": np.array([capacity]),
        }
    else:
        profits, weights = source.profits, source.weights
        capacity, decimals = source.capacity, source.decimals
        drawn = {}

    optimum = solve(profits, weights, capacity)
    traces = []
    for strategy in strategies:
        stream = () if parameters.shared_seeds else (strategy,)
        seeds = [seed_for(root_seed, "sweep", source.name, run, *stream) for run in range(parameters.runs)]
        traces.append(run_strategy(profits, weights, capacity, strategy, parameters, seeds, rules, decimals))

    # [strategies, runs, budgets], and five features more for the landscape
    profit = np.stack([trace.profit for trace in traces])
    violation = np.stack([trace.violation for trace in traces])
    technique = np.stack([trace.technique for trace in traces])
    landscape = np.stack([trace.landscape for trace in traces])
    # Where nothing fits the bound is 0, and the empty knapsack reaches it.
    gap = np.where(violation == 0, (optimum.upper_bound - profit) / max(optimum.upper_bound, 1), np.nan)
    return {
        **drawn,
        **_rank_columns(profit, violation, technique, landscape, gap),
        "items": np.array([len(profits)]),
        "decimals": np.array([decimals]),
        "upper_bound": np.array([optimum.upper_bound]),
        "proved": np.array([optimum.proved]),
        "solutions": np.packbits([trace.solution for trace in traces], axis=-1).ravel(),
        "run_profit": profit.ravel(),
        "run_violation": violation.ravel(),
        "run_technique": technique.ravel(),
        "run_landscape": landscape.reshape(profit.size, -1),
        "run_gap": gap.ravel(),
    }


def _rank_columns(
    profit: np.ndarray, violation: np.ndarray, technique: np.ndarray, landscape: np.ndarray, gap: np.ndarray
) -> Result:
    """Sum up arrays of [strategies, runs, budgets] over the runs."""
    by_budget = standing(profit.transpose(2, 0, 1), violation.transpose(2, 0, 1))
    rank = by_budget.rank.T
    successes = (violation == 0).sum(axis=1)
    shares = (technique[..., None] == np.arange(len(TECHNIQUE_NAMES))).mean(axis=1)
    return {
        "rank_success": by_budget.success.T.ravel(),
        "rank_profit": by_budget.profit.T.ravel(),
        "rank_violation": by_budget.violation.T.ravel(),
        "rank_rank": rank.ravel(),
        "rank_worst": (rank == rank.max(axis=0)).ravel(),
        "rank_gap": (np.nansum(gap, axis=1) / np.where(successes, successes, np.nan)).ravel(),
        "rank_landscape": landscape.mean(axis=1).reshape(rank.size, -1),
        "rank_shares": shares.reshape(rank.size, -1),
    }
