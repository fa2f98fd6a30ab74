"""What runs in the process that executes a task. It imports little, because every Ray worker loads it."""

import io
import os
import pickle
import socket
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from pipeline.errors import InputError, RunError
from pipeline.runtime.environment import REAL_HOME
from pipeline.runtime.results import Outcome, encode

_adopted = False


def perform(key: str, function: Callable[..., Mapping[str, Any]], args: tuple[Any, ...]) -> Outcome:
    """Call a task's function."""
    began, counter = time.time(), time.perf_counter()
    data = encode(function(*args))
    return Outcome(key, data, socket.gethostname(), time.perf_counter() - counter, began)


def adopt(environment: dict[str, str]) -> None:
    """Give this worker the driver's settings, once, before it imports numba or a user's module.

    A Ray runtime environment would do the same, but cannot use the workers that Ray starts ahead of time.
    """
    global _adopted
    if not _adopted:
        _adopted = True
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
    reply: Outcome | Exception
    try:
        reply = perform(key, *pickle.load(stream))
    except InputError as error:
        reply = InputError(str(error))
    except (RunError, OSError, MemoryError) as error:
        reply = RunError(f"Task {key} failed on {socket.gethostname()}: {error!r}")
    except Exception:
        reply = RunError(f"Task {key} failed on {socket.gethostname()}:\n{traceback.format_exc()}")
    return pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)
