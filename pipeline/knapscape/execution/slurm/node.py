"""What srun runs on each node: `ray start`, as the batch process orders. A worker node also keeps watch.

Ray runs under a helper process, which gives it a private folder and removes all of it afterwards.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from multiprocessing.connection import Connection, wait

from knapscape.execution import helper_process
from knapscape.execution.environment import ray_environment
from knapscape.execution.slurm.orders import ARRIVED, ENDED, JOINED, LEAVE, STOP, Orders
from knapscape.execution.slurm.watch import Watch

_ATTEMPTS = 3
"""Ray gives its own parts fixed times to start, which a cold file system or a crowded node can exceed."""

_OPTIONS = (
    "--block",
    "--include-log-monitor=false",
    "--num-gpus=0",
    # Port 0 is any that is free, so jobs that share a node never meet.
    "--min-worker-port=0",
    "--max-worker-port=0",
    "--dashboard-agent-listen-port=0",
)


def serve(watch: Watch | None) -> None:
    """Follow the orders of the batch process until it says to leave."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    orders = Orders()
    if watch is not None:
        threading.Thread(target=watch.keep, args=(orders.silence,), daemon=True).start()
    print(ARRIVED + os.environ["SLURM_LAUNCH_NODE_IPADDR"], flush=True)
    while (order := orders.connection.recv()) != LEAVE:
        if order != STOP:
            _run(order, orders.connection)
            print(ENDED, flush=True)


def _run(options: list[str], orders: Connection) -> None:
    """Run Ray until it ends, or the next order comes."""
    for attempt in range(1, _ATTEMPTS + 1):
        joined, output = _run_once(options, orders)
        if output is None:
            return
        event = "ended" if joined else f"did not start (attempt {attempt} of {_ATTEMPTS})"
        print(f"Ray {event} on node {os.environ['SLURMD_NODENAME']}: {output}", file=sys.stderr, flush=True)
        if joined:
            return


def _run_once(options: list[str], orders: Connection) -> tuple[bool, str | None]:
    """Whether this node joined, and Ray's last words if it ended before it was asked to."""
    joined = False
    ray = helper_process.HelperProcess(
        "knapscape.execution.slurm.node", lambda folder: ray_environment(folder / "home")
    )
    try:
        ray.connection.send(options)
        while wait([orders, ray.connection]) == [ray.connection]:
            address, output = ray.connection.recv()
            if address is None:
                return joined, output
            joined = True
            print(JOINED + address, flush=True)
        return joined, None
    except EOFError:
        return joined, ray.last_words()
    finally:
        ray.close()


def main() -> None:
    """The helper process: send (address, None) when Ray has started, and (None, output) when it ends."""
    connection, scratch = helper_process.attach()
    command = [sys.executable, "-P", "-m", "ray.scripts.scripts", "start", *_OPTIONS, *connection.recv()]
    output, address = scratch / "start.log", scratch / "ray_current_cluster"
    with output.open("wb") as file:
        ray = subprocess.Popen(
            [*command, f"--temp-dir={scratch}"], stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )
    while ray.poll() is None:
        # Ray writes this file last, when the head has registered the node.
        if address.exists() and address.stat().st_size:
            connection.send((address.read_text(encoding="utf-8"), None))
            ray.wait()
        time.sleep(0.1)
    lines = output.read_text("utf-8", "replace").strip().splitlines()
    connection.send((None, "\n    ".join(["", *filter(None, lines[-4:])])))
    helper_process.linger()


if __name__ == "__main__":
    serve(Watch(*json.loads(sys.argv[1])) if sys.argv[1:] else None)
