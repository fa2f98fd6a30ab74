"""One whole run of the EA as a kernel. At each checkpoint it records its state, and may switch technique."""

from typing import NamedTuple

import numpy as np

from knapscape.constraints.ea.adaptive import Steering, start_steering, steer
from knapscape.constraints.ea.fronts import evolve_by_fronts
from knapscape.constraints.ea.landscape import DIGIT_BITS, measure
from knapscape.constraints.ea.penalties import evolve_by_fitness
from knapscape.constraints.ea.population import (
    admit_members,
    draw_members,
    list_changes,
    order_by_feasibility,
    reorder,
)
from knapscape.constraints.ea.state import AUTO, BO, LANES, LP, QP, Arrays, Loads, Run
from knapscape.constraints.parameters import LANDSCAPE, TECHNIQUES
from knapscape.kernels.jit import allocating_kernel, helper
from knapscape.kernels.rng import Stream, random_below, random_bits

AT_RANDOM = -1
FEATURES, CHOICES = len(LANDSCAPE), len(TECHNIQUES)


class Settings(NamedTuple):
    """What a run does, apart from its instance, seed, rules and budgets."""

    population: int
    crossover: bool  # under LP, QP, FR and auto. BO always has it.
    technique: int  # the first one, or AT_RANDOM
    switching: bool
    observing: bool  # whether to measure the landscape, which rules need
    unit: int  # the integer that stands for 1
    steering: Steering


RULE = np.dtype(
    [("technique", np.int64), ("low", np.float64, FEATURES + 1), ("high", np.float64, FEATURES + 1)],
    align=True,
)
"""A technique is a candidate if low < value <= high for every feature, and for the budget."""
CHECKPOINT = np.dtype(
    [
        ("profit", np.int64),
        ("violation", np.int64),
        ("technique", np.int8),
        ("landscape", np.float64, FEATURES),
    ],
    align=True,
)


@helper
def _switch(rules: np.ndarray, features: np.ndarray, budget: int, stream: Stream) -> int:
    """A uniform choice among the candidates, or among all four if there is none."""
    chosen = 0
    for rule in rules:
        holds = rule.low[FEATURES] < budget <= rule.high[FEATURES]
        for feature in range(FEATURES):
            holds &= rule.low[feature] < features[feature] <= rule.high[feature]
        chosen |= np.int64(holds) << rule.technique
    chosen = chosen or 2**CHOICES - 1
    while True:
        technique = random_below(stream, CHOICES)
        if chosen >> technique & 1:
            return technique


@helper
def _advance(run: Run, arrays: Arrays, settings: Settings, technique: int, spent: int, budget: int) -> None:
    """Go on under `technique` from `spent` evaluations to `budget`."""
    if run.penalty == 0:
        if technique == LP:
            reorder(run, arrays, 1, 1, 0)
        elif technique == QP:  # with real values p/u and v/u, p/u − (v/u)² orders solutions as u·p − v² does
            reorder(run, arrays, settings.unit, 0, 1)
        else:
            order_by_feasibility(run, arrays)
    if technique == BO:
        evolve_by_fronts(run, arrays, budget - spent)
        return
    while spent < budget:
        stop = min(budget, run.window_end) if run.adaptive else budget
        evolve_by_fitness(run, arrays, stop - spent)
        spent = stop
        if run.adaptive and spent == run.window_end:
            steer(run, arrays, settings.steering)


@helper
def begin(run: Run, arrays: Arrays, settings: Settings, flip_thresholds: np.ndarray, stream: Stream) -> None:
    """Set a run up, as far as the bits of its first population. The EA takes one word of `stream`."""
    run.random = random_bits(stream)
    run.size, run.items = settings.population, len(arrays.changes) // 2
    run.crossover, run.adaptive = settings.crossover, settings.technique == AUTO
    for flips in range(len(flip_thresholds)):
        run.flip_thresholds[flips] = flip_thresholds[flips]
    draw_members(run, arrays)


@helper
def observe(
    run: Run, arrays: Arrays, known: int, work: np.ndarray, counts: np.ndarray, trace: np.ndarray, index: int
) -> None:
    """Give trace[index] its landscape features. The sample had `known` points at the checkpoint before."""
    if run.accepted > known:
        measure(arrays.sample[: run.accepted], known, work, counts, trace[index].landscape)
    else:
        for feature in range(FEATURES):
            trace[index].landscape[feature] = trace[index - 1].landscape[feature]


@allocating_kernel
def run_once(
    profits: np.ndarray,
    weights: np.ndarray,
    capacity: int,
    loads: Loads | None,
    seed: int,
    flip_thresholds: np.ndarray,
    settings: Settings,
    rules: np.ndarray,
    budgets: np.ndarray,
    record: np.ndarray,
    trace: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `trace` CHECKPOINT[budgets] and `best` int64[words_for(items)], the bits of the best solution.

    With `loads`, they hold the constraints, and `weights` and `capacity` play no part. `record` is an empty
    RUN[1]. It is the caller's because numba would free an array of its own as soon as only the record in it
    was still in use.
    """
    changes = np.zeros((2 * len(profits) + 1, LANES), np.int64)
    list_changes(profits, weights, changes, np.zeros(1, np.uint64))
    words = np.empty((settings.population + 1, len(best), LANES), np.int64)
    sample = np.empty((budgets[-1], 2), np.int64)
    work = np.empty((4, budgets[-1] * settings.observing), np.uint32)
    counts = np.empty(2**DIGIT_BITS, np.uint32)
    stream = np.empty(1, np.uint64)  # after the EA's word, the rest is for the switches
    stream[0] = seed

    run, arrays = record[0], Arrays(changes, words, best, sample, loads)
    run.capacity = capacity
    begin(run, arrays, settings, flip_thresholds, stream)
    admit_members(run, arrays)
    start_steering(run, arrays, settings.steering)

    technique = random_below(stream, CHOICES) if settings.technique == AT_RANDOM else settings.technique
    spent, measured = settings.population, np.int64(0)
    for index in range(len(budgets)):
        _advance(run, arrays, settings, technique, spent, budgets[index])
        spent, checkpoint = budgets[index], trace[index]
        checkpoint.profit, checkpoint.violation = run.best_profit, run.best_violation
        checkpoint.technique = technique
        if settings.observing:
            observe(run, arrays, measured, work, counts, trace, index)
            measured = np.int64(run.accepted)
        if settings.switching:
            technique = _switch(rules, checkpoint.landscape, spent, stream)
