"""The helper process that is Ray's driver: it passes tasks to Ray and outcomes back.

The parent sends a `RaySetup`, and gets the CPUs of each node or a `RunError`. After that it sends (key,
pickled call, CPUs, coordinator) and gets a `Finished` or an exception for each, in any order.
"""

import logging
import threading
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from knapscape.errors import RunError
from knapscape.execution import helper_process
from knapscape.execution.limits import object_store_bytes
from knapscape.execution.remote import Remote, failure_of, first_line

_WATCH_SECONDS = 20


class RaySetup(NamedTuple):
    """The cluster to join, or the CPUs to start one with, and the settings that workers adopt."""

    address: str | None
    cpus: int
    environment: dict[str, str]
    import_path: list[str]


def main() -> None:
    """Serve the parent until it lets go."""
    connection, scratch = helper_process.attach()
    with suppress(EOFError, ConnectionError):
        setup = connection.recv()
        try:
            nodes = _connect(setup, scratch)
        except Exception as error:
            connection.send(RunError(first_line(error)))
        else:
            connection.send(nodes)
            _serve(connection, setup)
    helper_process.linger()


def _connect(setup: RaySetup, scratch: Path) -> list[int]:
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


def _serve(connection: Connection, setup: RaySetup) -> None:
    remote, replies = Remote(setup.environment, setup.import_path), SimpleQueue[tuple[str, Future]]()
    running: dict[str, tuple[Any, int]] = {}
    threading.Thread(target=_pass_on, args=(connection, replies, running), daemon=True).start()
    while True:
        key, call, cpus, coordinator = connection.recv()
        running[key] = remote.submit(call, cpus, coordinator), cpus
        # Unlike ray.wait, a callback costs the same however many tasks are running.
        running[key][0].future().add_done_callback(lambda future, key=key: replies.put((key, future)))


def _pass_on(
    connection: Connection, replies: SimpleQueue[tuple[str, Future]], running: dict[str, tuple[Any, int]]
) -> None:
    """Send the replies. While none comes, check that the running tasks still have somewhere to run."""
    try:
        while True:
            try:
                key, future = replies.get(timeout=_WATCH_SECONDS)
            except Empty:
                # Ray waits for ever once every node that is large enough for a task has gone.
                needed = max((cpus for _, cpus in list(running.values())), default=0)
                if needed > max(_node_cpus(), default=0):
                    connection.send(
                        RunError(f"The Ray cluster has lost every node with {needed} or more CPUs.")
                    )
                continue
            del running[key]
            error = future.exception()
            connection.send_bytes(failure_of(key, error) if error else future.result())
    except Exception as error:  # or the parent would wait for ever
        with suppress(ConnectionError):
            connection.send(RunError(f"Lost contact with Ray: {first_line(error)}"))
