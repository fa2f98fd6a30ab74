"""What runs in the process that executes a task. It imports little, because every Ray worker loads it."""

import functools
import io
import os
import pickle
import socket
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from knapscape.errors import InputError, RunError
from knapscape.execution.environment import REAL_HOME
from knapscape.execution.remote import Remote, first_line
from knapscape.execution.results import PRINTED, Finished, Result, Task, encode
from knapscape.solvers.printing import take_printed

_adopted: list[tuple[dict[str, str], list[str]]] = []
_parts: list[list[Finished]] = []


def perform(key: str, function: Callable[..., Mapping[str, Any]], args: tuple[Any, ...]) -> Finished:
    """Call a task's function."""
    began, counter = time.time(), time.perf_counter()
    result = function(*args)
    data = encode({**result, PRINTED: printed} if (printed := take_printed()) else result)
    parts = _parts.pop() if _parts else None
    return Finished(key, data, socket.gethostname(), time.perf_counter() - counter, began, parts)


def perform_all(tasks: Sequence[Task]) -> Result:
    """A task that stands for these, which it performs in turn."""
    _parts.append([perform(*task[:3]) for task in tasks])
    return {}


def perform_on_ray(tasks: Sequence[Task]) -> list[Finished]:
    """For the task of a coordinator, once: have Ray's workers perform `tasks`, and wait for them all."""
    import ray

    references = [_remote().submit(pickled_call(*task[:3]), task.cpus) for task in tasks]
    try:
        outcomes = list(map(pickle.loads, ray.get(references)))
    except ray.exceptions.RayError as error:
        raise RunError(f"Ray could not finish a task: {first_line(error)}") from None
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
    _parts.append(outcomes)
    return outcomes


@functools.cache
def _remote() -> Remote:
    return Remote(*_adopted[0])


def adopt(environment: dict[str, str], import_path: list[str]) -> None:
    """Give this worker the driver's settings, once, before it imports numba or a user's module.

    A Ray runtime environment would do the same, but cannot use the workers that Ray starts ahead of time.
    """
    if not _adopted:
        _adopted.append((environment, import_path))
        os.environ.update(environment)
        if REAL_HOME in os.environ:  # A solver may keep its licence or its settings there.
            os.environ["HOME"] = os.environ.pop(REAL_HOME)
        threadpool_limits(1)


def pickled_call(key: str, function: Callable[..., Mapping[str, Any]], args: tuple[Any, ...]) -> bytes:
    """What `perform_pickled` takes. The key stands apart, to name a task whose function fails to import."""
    return pickle.dumps(key) + pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)


def perform_pickled(call: bytes) -> bytes:
    """`perform` for a Ray worker. An error comes back as a value, in a type that the driver can unpickle."""
    stream = io.BytesIO(call)
    key = pickle.load(stream)
    reply: Finished | Exception
    try:
        reply = perform(key, *pickle.load(stream))
    except InputError as error:
        reply = InputError(str(error))
    except (RunError, OSError, MemoryError) as error:
        reply = RunError(f"Task {key} failed on {socket.gethostname()}: {error!r}")
    except Exception:
        reply = RunError(f"Task {key} failed on {socket.gethostname()}:\n{traceback.format_exc()}")
    return pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)
