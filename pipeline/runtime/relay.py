"""The companion process that is Ray's driver: it passes tasks to Ray and outcomes back.

The parent sends a `Setup`, and gets the CPUs of each node or a `RunError`. After that it sends (key, pickled
call, CPUs) and gets an `Outcome` or an exception for each, in the order in which they finish.
"""

import logging
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from pipeline.errors import RunError
from pipeline.runtime import companion

RETRIES = 5
"""How often a task runs again after its worker or its node has died."""

_STORE_BYTES_PER_CPU = 64 * 2**20
_SMALLEST_STORE_BYTES = 128 * 2**20
_WATCH_SECONDS = 20


class Setup(NamedTuple):
    """The cluster to join, or the CPUs to start one with, and the settings that workers adopt."""

    address: str | None
    cpus: int
    environment: dict[str, str]
    import_path: list[str]


def main() -> None:
    """Serve the parent until it lets go."""
    connection, scratch = companion.attach()
    with suppress(EOFError, ConnectionError):
        setup = connection.recv()
        try:
            nodes = _connect(setup, scratch)
        except Exception as error:
            connection.send(RunError(_first_line(error)))
        else:
            connection.send(nodes)
            _serve(connection, setup)
    companion.linger()


def _connect(setup: Setup, scratch: Path) -> list[int]:
    import ray

    address = setup.address or _start_head(setup.cpus, scratch)
    ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    return _node_cpus()


def _start_head(cpus: int, scratch: Path) -> str:
    """Run `ray start`, which unlike `ray.init` can do without two daemons, and return the head's address."""
    from ray.scripts.scripts import start

    options = {
        "num-cpus": cpus,
        "num-gpus": 0,
        "object-store-memory": max(_SMALLEST_STORE_BYTES, _STORE_BYTES_PER_CPU * cpus),
        "temp-dir": scratch,
        "include-dashboard": False,
        "include-log-monitor": False,
        # Port 0 is any that is free.
        **dict.fromkeys(("port", "min-worker-port", "max-worker-port", "dashboard-agent-listen-port"), 0),
    }
    words = [f"--{option}={value}" for option, value in options.items()]
    start.main(["--head", "--no-monitor", *words], standalone_mode=False)
    return (scratch / "ray_current_cluster").read_text(encoding="utf-8")


def _node_cpus() -> list[int]:
    import ray

    counts = (int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])
    return [count for count in counts if count]


def _serve(connection: Connection, setup: Setup) -> None:
    import ray

    # A closure, so that Ray sends the settings to each worker once and not with every task.
    def knapscape_task(key: str, call: bytes) -> Any:
        from pipeline.runtime import worker

        worker.adopt(setup.environment, setup.import_path)
        return worker.perform_pickled(key, call)

    # Ray calls back on its own event loop, which must not wait for the parent to read.
    replies: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_reply, args=(connection, replies), daemon=True).start()
    functions: dict[int, Any] = {}
    running: dict[str, tuple[Any, int]] = {}
    threading.Thread(target=_watch_nodes, args=(running, replies), daemon=True).start()

    def finish(key: str, future: Future[Any]) -> None:
        del running[key]
        if (error := future.exception()) is None:
            replies.put(future.result())
        else:
            replies.put(RunError(f"Ray could not finish task {key}: {_first_line(error)}"))

    while True:
        key, call, cpus = connection.recv()
        if cpus not in functions:
            functions[cpus] = ray.remote(num_cpus=cpus, max_retries=RETRIES)(knapscape_task)
        reference = functions[cpus].remote(key, call)
        running[key] = reference, cpus
        reference.future().add_done_callback(partial(finish, key))


def _reply(connection: Connection, replies: SimpleQueue[Any]) -> None:
    with suppress(ConnectionError):
        while True:
            connection.send(replies.get())


def _watch_nodes(running: dict[str, tuple[Any, int]], replies: SimpleQueue[Any]) -> None:
    """Ray waits for ever once every node that is large enough for a task has gone."""
    while True:
        time.sleep(_WATCH_SECONDS)
        needed = max((cpus for _, cpus in list(running.values())), default=0)
        if needed > max(_node_cpus(), default=0):
            replies.put(RunError(f"The Ray cluster has lost every node with {needed} or more CPUs."))


def _first_line(error: BaseException) -> str:
    cause = getattr(error, "cause", None) or error
    return f"{type(cause).__name__}: {cause}".splitlines()[0]
