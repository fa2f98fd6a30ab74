"""The steady-state EA of Liefooghe and Malan (2023), under the strategies that engine.py runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from knapscape.constraints.ea.adaptive import Steering
from knapscape.constraints.ea.breeding import flip_thresholds
from knapscape.constraints.ea.engine import AT_RANDOM, CHECKPOINT, RULE, Settings, run_once
from knapscape.constraints.ea.loads import new_loads
from knapscape.constraints.ea.state import BO, RUN, words_for
from knapscape.constraints.parameters import (
    ENGINE_STRATEGIES,
    TECHNIQUE_NAMES,
    TECHNIQUES,
    AutoParameters,
    EAParameters,
    budgets,
)
from knapscape.constraints.switching.policies import Rules, check_rules, intervals, published_rules
from knapscape.errors import InputError, require, require_range

MAX_ITEMS = 10**7
"""A limit on memory: a run takes up to 100 bytes an item."""
MAX_TOTAL = 10**18
"""The limit on the sum of the profits, and on that of the weights. Fitness then fits in 128 bits."""
MAX_DECIMALS = 18


class Trace(NamedTuple):
    """The runs of one strategy on one instance, at every budget of `parameters.budgets`."""

    profit: np.ndarray  # int64[runs, budgets], of the best solution so far
    violation: np.ndarray  # int64[runs, budgets]
    technique: np.ndarray  # int8[runs, budgets], the index in TECHNIQUE_NAMES of what ran up to the budget
    landscape: np.ndarray  # float64[runs, budgets, 5], in the order of LANDSCAPE
    solution: np.ndarray  # bool[runs, items], the best solution at the last budget


def settings_for(strategy: str, parameters: EAParameters, *, observing: bool, decimals: int = 0) -> Settings:
    """What the kernel needs to know of `strategy` and `parameters`."""
    require(
        strategy in ENGINE_STRATEGIES, f"unknown strategy {strategy!r}: use {', '.join(ENGINE_STRATEGIES)}"
    )
    require_range("decimals", decimals, 0, MAX_DECIMALS)
    switching = strategy not in TECHNIQUE_NAMES
    first = (AT_RANDOM if strategy == "RS" else BO) if switching else TECHNIQUE_NAMES.index(strategy)
    auto = parameters.auto
    return Settings(
        population=int(parameters.population),
        crossover=parameters.variant == "paper",
        technique=first,
        switching=switching,
        observing=observing,
        unit=10 ** int(decimals),
        steering=Steering(float(auto.start), float(auto.window), float(auto.gain), int(auto.patience)),
    )


def rule_table(rules: Rules) -> np.ndarray:
    """`rules` as RULE[conjunctions]."""
    rows = [
        (TECHNIQUES.index(technique), *zip(*intervals(line), strict=True))
        for technique, lines in check_rules(rules).items()
        for line in lines
    ]
    return np.array(rows, RULE)


def _checked(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    require(
        array.ndim == 1 and array.dtype.kind in "iu",
        f"the {name} must be a list of integers: multiply decimals by a power of ten, and give `decimals`",
    )
    require_range("the number of items", len(array), 1, MAX_ITEMS)
    require(array.min() >= 0, f"the {name} must not be negative")
    # The integer sum is exact once the rounded one has shown that it cannot overflow.
    if array.sum(dtype=float) > 2 * MAX_TOTAL or array.sum() > MAX_TOTAL:
        raise InputError(f"the {name} add up to more than {MAX_TOTAL:,}: give them in a larger unit")
    return array.astype(np.int64)


def checked_instance(
    profits: ArrayLike, weights: ArrayLike, capacity: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The int64 profits[items], weights[constraints, items] and capacities[constraints]."""
    profits = _checked("profits", profits)
    weights = np.array([_checked("weights", row) for row in np.atleast_2d(weights)])
    capacities = np.atleast_1d(np.array(capacity, object))
    require(len(profits) == len(weights.T), f"there are {len(profits)} profits but {len(weights.T)} weights")
    require(len(capacities) == len(weights), "give one capacity for each row of weights")
    for limit in capacities:
        require(limit >= 0 and limit % 1 == 0, f"the capacity must be an integer from 0 up, not {limit}")
    return profits, weights, np.minimum(capacities, MAX_TOTAL).astype(np.int64)


def run_strategy(
    profits: ArrayLike,
    weights: ArrayLike,
    capacity: ArrayLike,
    strategy: str,
    parameters: EAParameters,
    seeds: Sequence[int],
    rules: Rules | None = None,
    decimals: int = 0,
) -> Trace:
    """Run the compiled EA once for each of `seeds`, which are integers from 0 to 2⁶³ − 1.

    `profits` and `weights` are int[items]. With several constraints, `weights` has a row and `capacity` a
    number for each. These and the results are the real values times 10**`decimals`. `rules` are those of the
    strategy "trees"; no other strategy reads them.
    """
    settings = settings_for(strategy, parameters, observing=True, decimals=decimals)
    profits, weights, capacities = checked_instance(profits, weights, capacity)
    for seed in seeds:
        require_range("a seed", seed, 0, 2**63 - 1)
    if strategy != "trees":
        rules = published_rules() if strategy == "LA" else {}
    elif rules is None:
        raise InputError("the strategy trees needs rules: give policy=RUN, the folder of a train run")

    items = len(profits)
    loads = new_loads(weights, capacities, parameters.population) if len(capacities) > 1 else None
    instance = profits, weights[0], int(capacities[0]), loads
    plan = flip_thresholds(items), settings, rule_table(rules), np.array(budgets(parameters), np.int64)
    trace = np.zeros((len(seeds), len(plan[-1])), CHECKPOINT)
    best = np.empty((len(seeds), words_for(items)), np.int64)
    for run, seed in enumerate(seeds):
        run_once(*instance, int(seed), *plan, np.empty(1, RUN), trace[run], best[run])
    return trace_of(trace, best, items)


def trace_of(checkpoints: np.ndarray, best: np.ndarray, items: int) -> Trace:
    """From CHECKPOINT[runs, budgets], and the words[runs, words_for(items)] of the best solutions."""
    bits = np.unpackbits(best.astype("<i8").view(np.uint8), axis=1, count=items, bitorder="little")
    fields = {field: checkpoints[field].copy() for field in Trace._fields[:-1]}
    return Trace(**fields, solution=bits.view(bool))


def warm_up(constraints: int = 1) -> None:
    """Compile the kernel, or load it from the cache. There is one for one constraint, and one for several."""
    parameters = EAParameters("paper", 2, 2, 1, True, AutoParameters(1, 1, 1, 1))
    run_strategy([1], [[1]] * constraints, [1] * constraints, "LP", parameters, [0])
