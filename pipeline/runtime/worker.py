"""What runs in the process that executes a task. It imports little, because every Ray worker loads it."""

import os
import pickle
import socket
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from pipeline.errors import InputError, RunError
from pipeline.runtime.results import Outcome, encode

_adopted = False


def perform(key: str, function: Callable[..., Mapping[str, Any]], args: tuple[Any, ...]) -> Outcome:
    """Call a task's function."""
    began = time.perf_counter()
    data = encode(function(*args))
    return Outcome(key, data, socket.gethostname(), time.perf_counter() - began)


def adopt(environment: dict[str, str], import_path: list[str]) -> None:
    """Give this worker the driver's settings, once, before it imports numba or a user's module.

    A Ray runtime environment would do the same, but cannot use the workers that Ray starts ahead of time.
    """
    global _adopted
    if not _adopted:
        _adopted = True
        os.environ.update(environment)
        sys.path[:] = dict.fromkeys([*import_path, *sys.path])
        threadpool_limits(1)


def perform_pickled(key: str, call: bytes) -> Outcome | Exception:
    """`perform` for a Ray worker. An error comes back as a value, in a type that the driver can unpickle."""
    try:
        return perform(key, *pickle.loads(call))
    except InputError as error:
        return InputError(str(error))
    except (RunError, OSError, MemoryError) as error:
        return RunError(f"Task {key} failed on {socket.gethostname()}: {error!r}")
    except Exception:
        return RunError(f"Task {key} failed on {socket.gethostname()}:\n{traceback.format_exc()}")
