"""What a worker does in a sweep: run every strategy on a few instances, and rank them."""

from collections.abc import Sequence

import numpy as np

from knapscape.commands.sweep.participants import Participants
from knapscape.constraints.benchmark import Recipe, draw
from knapscape.constraints.parameters import TECHNIQUE_NAMES
from knapscape.constraints.ranking import standing
from knapscape.constraints.relaxation import relax
from knapscape.execution.results import Result
from knapscape.kernels.seeds import seed_for
from knapscape.problems.knapsack.instance import Instance
from knapscape.problems.knapsack.optimum.solver import solve

Source = Instance | Recipe


def sweep_batch(batch: Sequence[Source], participants: Participants) -> Result:
    """The results of `batch`, as flat columns that the driver only has to append to its tables.

    `run_*` columns are in the order (instance, strategy, run, budget), `rank_*` columns in the order
    (instance, strategy, budget), and `reference_*` columns in the order (instance, reference, run). Profits,
    violations and bounds are in the instance's scaled units.
    """
    return concatenate([_sweep_one(source, participants) for source in batch])


def instance_of(source: Source) -> Instance:
    """The instance that `source` is, or describes."""
    if not isinstance(source, Recipe):
        return source
    return Instance(source.name, *draw(source))


def bound_of(one: Instance) -> tuple[float, bool]:
    """A profit that no solution passes, and whether one has it."""
    if one.constraints > 1:
        return relax(one.profits, one.weights, one.capacity).bound, False
    optimum = solve(one.profits, one.weights, one.capacity)
    return optimum.bound, optimum.proved


def concatenate(parts: Sequence[Result]) -> Result:
    """Join results along their first axis."""
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _sweep_one(source: Source, participants: Participants) -> Result:
    one, config, drawn = instance_of(source), participants.config, {}
    if isinstance(source, Recipe):
        drawn = {
            "profits": one.profits.astype(np.int16),
            "weights": one.weights.astype(np.int16).ravel(),
            "capacity": np.array([one.capacity]),
        }
    bound, proved = bound_of(one)

    def seeds_of(name: str) -> list[int]:
        stream = () if config.ea.shared_seeds else (name,)
        return [seed_for(config.seed, "sweep", one.name, run, *stream) for run in range(config.ea.runs)]

    traces = [participants.trace(name, one, config.ea, seeds_of(name)) for name in config.strategies]
    references = [participants.profits(name, one, seeds_of(name), bound) for name in config.references]
    of_references = {}
    if references:
        profits = np.array(references, float).ravel()
        of_references = {"reference_profit": profits, "reference_gap": (bound - profits) / max(bound, 1)}

    # Each array of a `Trace`, with the strategies as a first axis.
    profit, violation, technique, landscape, solution = map(np.stack, zip(*traces, strict=True))
    # Where nothing fits the bound is 0, and the empty knapsack reaches it.
    gap = np.where(violation == 0, (bound - profit) / max(bound, 1), np.nan)
    return {
        **drawn,
        **_rank_columns(profit, violation, technique, landscape, gap),
        "items": np.array([len(one.profits)]),
        "decimals": np.array([one.decimals]),
        "upper_bound": np.array([bound]),
        "proved": np.array([proved]),
        "solutions": np.packbits(solution, axis=-1).ravel(),
        "run_profit": profit.ravel(),
        "run_violation": violation.ravel(),
        "run_technique": technique.ravel(),
        "run_landscape": landscape.reshape(profit.size, -1),
        "run_gap": gap.ravel(),
        **of_references,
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
