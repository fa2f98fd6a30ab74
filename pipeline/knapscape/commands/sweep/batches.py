"""Cutting a sweep's instances into batches, one a task, around those that an earlier attempt finished.

A batch's key names its last instance, and its result says how many instances it holds. So a resumed sweep
learns from its checkpoint which instances are done, whatever the size of the batches that did them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from knapscape.commands.sweep.task import Source
from knapscape.execution.tasks import Tasks


def _batch_key(last: int) -> str:
    """The key of the task whose batch ends with instance number `last`."""
    return f"instances-to-{last}"


def finished_batches(tasks: Tasks, instances: int) -> dict[int, int]:
    """The batches that earlier attempts finished, as {first instance: last instance}."""
    finished, last = {}, instances - 1
    while last >= 0:
        size = 1
        if tasks.has_earlier(_batch_key(last)):
            size = len(tasks.earlier(_batch_key(last))["items"])
            finished[last - size + 1] = last
        last -= size
    return finished


def batches(
    sources: Sequence[Source],
    work_of: Callable[[Source], int],
    task_work: int,
    finished: Mapping[int, int],
) -> Iterator[tuple[str, list[Source]]]:
    """The key and the instances of each batch, in order.

    The `finished` batches stay as they were. Any other is closed once its instances' work adds up to
    `task_work`, or where a finished one begins.
    """
    batch, work = [], 0
    for index, source in enumerate(sources):
        batch.append(source)
        work += work_of(source)
        first = index - len(batch) + 1
        if first in finished:
            complete = index == finished[first]
        else:
            complete = work >= task_work or index + 1 in finished or index + 1 == len(sources)
        if complete:
            yield _batch_key(index), batch
            batch, work = [], 0
