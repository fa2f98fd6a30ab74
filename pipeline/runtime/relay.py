"""The companion process that is Ray's driver: it passes tasks to Ray and outcomes back.

The parent sends a `Setup`, and gets the CPUs of each node or a `RunError`. After that it sends (key, pickled
call, CPUs) and gets an `Outcome` or an exception for each, in any order.
"""

import logging
import pickle
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from pipeline.errors import RunError
from pipeline.runtime import companion
from pipeline.runtime.limits import object_store_bytes

RETRIES = 5
"""How often a task runs again after its worker or its node has died."""

_WATCH_SECONDS = 20
_GATHER_SECONDS = 0.25


class Setup(NamedTuple):
    """The cluster to join, or the CPUs to start one with, and the settings that workers adopt."""

    address: str | None
    cpus: int
    environment: dict[str, str]
    import_path: list[str]


class _Sent(NamedTuple):
    reference: Any
    key: str
    cpus: int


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
            _serve(connection, setup, sum(nodes))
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
        "object-store-memory": object_store_bytes(cpus),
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


def _serve(connection: Connection, setup: Setup, total_cpus: int) -> None:
    import ray

    environment, import_path = setup.environment, setup.import_path

    # A closure, so that Ray sends the settings to each worker once and not with every task.
    # Bytes in and bytes out are the one case in which Ray serialises nothing.
    def knapscape_task(call: bytes) -> bytes:
        # Ray puts the working directory first, where a user's pipeline.py would be taken for this package.
        # So the driver's path goes before it, and this closure holds nothing that needs an import to load.
        sys.path[:] = dict.fromkeys([*import_path, *sys.path])
        from pipeline.runtime import worker

        worker.adopt(environment)
        return worker.perform_pickled(call)

    functions: dict[int, Any] = {}
    submitted: SimpleQueue[_Sent] = SimpleQueue()
    threading.Thread(target=_collect, args=(connection, submitted, total_cpus), daemon=True).start()
    while True:
        key, call, cpus = connection.recv()
        if cpus not in functions:
            functions[cpus] = ray.remote(num_cpus=cpus, max_retries=RETRIES)(knapscape_task)
        submitted.put(_Sent(functions[cpus].remote(call), key, cpus))


def _collect(connection: Connection, submitted: SimpleQueue[_Sent], total_cpus: int) -> None:
    """Pass on the replies. While the workers have tasks queued they gather, which spares many wake-ups."""
    import ray

    running: dict[Any, _Sent] = {}
    watch = time.monotonic() + _WATCH_SECONDS
    try:
        while True:
            while not running or not submitted.empty():
                sent = submitted.get()
                running[sent.reference] = sent
            # Wake when each CPU is down to a task and a spare. A wait reads the whole list, so a long
            # list is worth several replies.
            wanted = max(1, len(running) - 2 * total_cpus, len(running) // 16)
            for reference in ray.wait(list(running), num_returns=wanted, timeout=_GATHER_SECONDS)[0]:
                connection.send_bytes(_reply(running.pop(reference)))
            if running and time.monotonic() > watch:
                watch = time.monotonic() + _WATCH_SECONDS
                _watch_nodes(connection, max(sent.cpus for sent in running.values()))
    except Exception as error:  # or the parent would wait for ever
        with suppress(ConnectionError):
            connection.send(RunError(f"Lost contact with Ray: {_first_line(error)}"))


def _watch_nodes(connection: Connection, needed: int) -> None:
    """Ray waits for ever once every node that is large enough for a task has gone."""
    if needed > max(_node_cpus(), default=0):
        connection.send(RunError(f"The Ray cluster has lost every node with {needed} or more CPUs."))


def _reply(sent: _Sent) -> bytes:
    import ray

    try:
        return ray.get(sent.reference)
    except Exception as error:
        return pickle.dumps(RunError(f"Ray could not finish task {sent.key}: {_first_line(error)}"))


def _first_line(error: BaseException) -> str:
    cause = getattr(error, "cause", None) or error
    return f"{type(cause).__name__}: {cause}".splitlines()[0]
