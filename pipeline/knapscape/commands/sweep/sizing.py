"""How long a sweep takes, and its sizes for its `minutes`."""

import dataclasses
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from knapscape.commands.common.sizing import Step, cpus_of, fit, is_wanted
from knapscape.commands.sweep.batches import rows_an_instance
from knapscape.commands.sweep.participants import Participants
from knapscape.commands.sweep.task import bound_of
from knapscape.constraints.benchmark import MOST_INSTANCES
from knapscape.constraints.parameters import MAX_RUNS, STRATEGIES
from knapscape.problems.knapsack.instance import Instance

_ROW_SECONDS = 4e-6  # for a row of runs.parquet, from the task to the report
_INSTANCE_SECONDS = 4e-3  # to draw, rank, send and report it


def fit_sizes(participants: Participants, examples: Sequence[Instance], given: int | None) -> None:
    """For so many `given` instances, or else for the benchmark."""
    config, ea, benchmark = participants.config, participants.config.ea, participants.config.benchmark
    has_users_code = set(config.strategies) - set(STRATEGIES) or participants.habits
    if not is_wanted(config, bool(has_users_code)):
        return
    an_evaluation = evaluation_seconds(participants, examples)
    began, cpus = time.perf_counter(), cpus_of(config)
    for one in examples[: 1 if given is None else None]:
        bound_of(one)
    once = _INSTANCE_SECONDS + (time.perf_counter() - began) / (1 if given is None else len(examples))

    def seconds() -> float:
        count = given or benchmark.seeds * len(benchmark.rhos) * len(benchmark.capacity_ratios)
        each = once + an_evaluation * ea.runs * ea.budget + participants.reference_seconds()
        return math.ceil(count / cpus) * each + count * rows_an_instance(config) * _ROW_SECONDS

    cells = len(benchmark.rhos) * len(benchmark.capacity_ratios)
    lower = [
        Step("benchmark.seeds", 1),
        Step("ea.runs", 3),
        Step("ea.budget", max(10_000, ea.population)),
        Step("ea.runs", 1),
        Step("benchmark.capacity_ratios", 3, _spread),
        Step("benchmark.correlations", 3, _spread),
        Step("ea.budget", 100),
    ]
    higher = [Step("benchmark.seeds", MOST_INSTANCES // cells), Step("ea.runs", MAX_RUNS)]
    if given is not None:
        lower, higher = [step for step in lower if step.key.startswith("ea.")], higher[1:]
    if (
        participants.reference_seconds() > an_evaluation * ea.runs * ea.budget
    ):  # a lower budget would not help
        lower.sort(key=lambda step: step.key == "ea.budget")
    fit(config, seconds, lower, higher)


def evaluation_seconds(participants: Participants, examples: Sequence[Instance]) -> float:
    """What one evaluation under each of the strategies takes, together. The engine's are timed now."""
    ea = participants.config.ea
    ea, began = dataclasses.replace(ea, budget=min(ea.budget, 100_000)), time.perf_counter()
    for name in participants.config.strategies:
        for one in () if name in participants.seconds else examples:
            participants.trace(name, one, ea, [0, 1, 2])
    timed = sum(participants.seconds[name] for name in participants.techniques)
    return timed + (time.perf_counter() - began) / (3 * len(examples) * ea.budget)


def _spread(values: list[Any], count: int) -> list[Any]:
    return [values[place] for place in np.linspace(0, len(values) - 1, count).round().astype(int)]
