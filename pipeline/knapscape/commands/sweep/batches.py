"""Cutting a sweep's instances into batches, one a task, around those that an earlier attempt finished.

A batch's key names its last instance, and its result says how many instances it holds. So a resumed sweep
learns from its checkpoint which instances are done, whatever the size of the batches that did them.
"""

from collections.abc import Iterator, Sequence

from knapscape.commands.sweep.participants import Participants
from knapscape.commands.sweep.task import Source, sweep_batch
from knapscape.config.schema import Config
from knapscape.constraints.benchmark import Recipe
from knapscape.constraints.parameters import budgets
from knapscape.execution.results import Task
from knapscape.execution.tasks import Tasks
from knapscape.problems.knapsack.instance import Instance

EVALUATION_SECONDS = 2.5e-8  # in the engine, on a quick machine
_RUN_OVERHEAD = 2_000  # evaluations
_MANY_ROWS = 50_000  # about 4 MB. A task with so large a result is kept as short as tasks may be
_STATE_SECONDS = 5e-10  # the optimum takes up to items × capacity states, so a hard file gets its own task


def rows_an_instance(config: Config) -> int:
    """In runs.parquet."""
    return len(config.strategies) * config.ea.runs * len(budgets(config.ea))


def batch_tasks(sources: Sequence[Source], participants: Participants, tasks: Tasks) -> Iterator[Task]:
    """The task of each batch, in order.

    The finished batches stay as they were. Any other is closed once it is as long as a task should be,
    or where a finished one begins.
    """
    finished, batch, work = _finished_batches(tasks, len(sources)), [], 0.0
    seconds = [_seconds(participants, source) for source in sources]
    left, rows = sum(seconds), rows_an_instance(participants.config)
    for index, source in enumerate(sources):
        batch.append(source)
        work += seconds[index]
        first = index - len(batch) + 1
        if first in finished:
            complete = index == finished[first]
        else:
            enough = tasks.seconds_a_task(left if len(batch) * rows < _MANY_ROWS else 0)
            complete = work >= enough or index + 1 in finished or index + 1 == len(sources)
        if complete:
            yield Task(_batch_key(index), sweep_batch, (batch, participants))
            batch, work, left = [], 0.0, left - work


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


def _seconds(participants: Participants, source: Source) -> float:
    """Roughly what sweeping one instance takes."""
    config, optimum = participants.config, 0.0
    items = source.items if isinstance(source, Recipe) else len(source.profits)
    if isinstance(source, Instance) and source.constraints == 1:
        optimum = items * source.capacity * _STATE_SECONDS
    evaluation = sum(participants.seconds.get(name, EVALUATION_SECONDS) for name in config.strategies)
    runs = evaluation * config.ea.runs * (config.ea.budget + _RUN_OVERHEAD + items)
    return optimum + runs + participants.reference_seconds()
