"""Handing pickled calls to Ray, from the relay and from coordinators.

A *coordinator* is a Ray actor that hands out tasks of its own, and so takes that work off the driver and the
relay. It holds no state that a task cannot rebuild, so Ray may restart it anywhere.
"""

import functools
import pickle
import sys
from collections.abc import Callable
from typing import Any

from knapscape.errors import RunError

RETRIES = 5
"""How often a task runs again after its worker or its node has died."""


class Remote:
    """Ray's workers, which adopt the driver's `environment` and `import_path`."""

    def __init__(self, environment: dict[str, str], import_path: list[str]) -> None:
        # A closure, so that Ray sends the settings to each worker once and not with every task.
        # Bytes in and bytes out are the one case in which Ray serialises nothing.
        def knapscape_task(call: bytes) -> bytes:
            # A worker may find knapscape only on the driver's path, so nothing is imported before this.
            sys.path[:] = dict.fromkeys([*import_path, *sys.path])
            from knapscape.execution import worker

            worker.adopt(environment, import_path)
            return worker.perform_pickled(call)

        class KnapscapeCoordinator:
            def perform(self, call: bytes) -> bytes:
                return knapscape_task(call)

        import ray

        lasting: Any = {
            "num_cpus": 0,
            "max_restarts": -1,
            "max_task_retries": RETRIES,
            "scheduling_strategy": "SPREAD",
        }
        self._function: Callable[[int], Any] = functools.cache(
            lambda cpus: ray.remote(num_cpus=cpus, max_retries=RETRIES)(knapscape_task)
        )
        self._coordinator: Callable[[int], Any] = functools.cache(
            lambda _: ray.remote(**lasting)(KnapscapeCoordinator).remote()
        )

    def submit(self, call: bytes, cpus: int, coordinator: int | None = None) -> Any:
        """Start a `pickled_call` on a worker with `cpus`, or on a `coordinator`. Returns its reference."""
        if coordinator is None:
            return self._function(cpus).remote(call)
        return self._coordinator(coordinator).perform.remote(call)


def failure_of(key: str, error: BaseException) -> bytes:
    """The pickled reply for a task that Ray has given up on."""
    return pickle.dumps(RunError(f"Ray could not finish task {key}: {first_line(error)}"))


def first_line(error: BaseException) -> str:
    """One of Ray's errors, in brief."""
    cause = getattr(error, "cause", None) or error
    return f"{type(cause).__name__}: {cause}".splitlines()[0]
