"""Cutting a sweep's instances into batches, one a task, around those that an earlier attempt finished.

A batch's key names its last instance, and its result says how many instances it holds. So a resumed sweep
learns from its checkpoint which instances are done, whatever the size of the batches that did them.
"""

from collections.abc import Iterator, Sequence

from knapscape.commands.sweep.participants import Participants
from knapscape.commands.sweep.task import Source, sweep_batch
from knapscape.constraints.benchmark import Recipe
from knapscape.execution.results import Task
from knapscape.execution.tasks import Tasks
from knapscape.problems.knapsack.instance import Instance

# Work is counted in evaluations. A task of the papers' size, one instance, dwarfs the cost of sending it,
# so smaller instances are batched up to that size.
TASK_WORK = 4_000_000
RUN_OVERHEAD = 2_000
LOOP_COST = 100  # of an evaluation under a technique that the engine does not run
# The optimum takes up to items × capacity states. Counting them gives a hard file a task of its own.
STATES_PER_EVALUATION = 100


def batch_tasks(sources: Sequence[Source], participants: Participants, tasks: Tasks) -> Iterator[Task]:
    """The task of each batch, in order.

    The finished batches stay as they were. Any other is closed once its instances' work adds up to
    `TASK_WORK`, or where a finished one begins.
    """
    finished, batch, work = _finished_batches(tasks, len(sources)), [], 0
    for index, source in enumerate(sources):
        batch.append(source)
        work += _work(participants, source)
        first = index - len(batch) + 1
        if first in finished:
            complete = index == finished[first]
        else:
            complete = work >= TASK_WORK or index + 1 in finished or index + 1 == len(sources)
        if complete:
            yield Task(_batch_key(index), sweep_batch, (batch, participants))
            batch, work = [], 0


def _batch_key(last: int) -> str:
    """The key of the task whose batch ends with instance number `last`."""
    return f"instances-to-{last}"


def _finished_batches(tasks: Tasks, instances: int) -> dict[int, int]:
    """The batches that earlier attempts finished, as {first instance: last instance}."""
    finished, last = {}, instances - 1
    while last >= 0:
        size = 1
        if tasks.has_earlier(_batch_key(last)):
            size = len(tasks.earlier(_batch_key(last))["items"])
            finished[last - size + 1] = last
        last -= size
    return finished


def _work(participants: Participants, source: Source) -> int:
    """What sweeping one instance costs, in the engine's evaluations."""
    config, optimum = participants.config, 0
    if any(solver.function for solver in participants.references.values()):
        return TASK_WORK  # there is no telling
    items = source.items if isinstance(source, Recipe) else len(source.profits)
    if isinstance(source, Instance) and source.constraints == 1:
        optimum = items * source.capacity // STATES_PER_EVALUATION
    strategies = len(config.strategies) + LOOP_COST * len(participants.techniques)
    return optimum + strategies * config.ea.runs * (config.ea.budget + RUN_OVERHEAD + items)
