"""What srun runs on each node: `ray start` with this program's arguments, until standard input closes.

Ray runs under a companion process, which gives it a private folder and removes all of it afterwards.
"""

import os
import signal
import subprocess
import sys
import time
from multiprocessing.connection import wait

from pipeline.runtime import companion
from pipeline.runtime.environment import ray_environment

READY = "knapscape: joined "
"""Printed, with the head's address, once Ray runs on this node."""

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


def serve(options: list[str]) -> int:
    """Run Ray until the job lets go of this step, and return the step's exit status."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for attempt in range(1, _ATTEMPTS + 1):
        joined, output = _run_once(options)
        if output is None:
            return 0
        event = "ended" if joined else f"did not start (attempt {attempt} of {_ATTEMPTS})"
        print(f"Ray {event} on node {os.environ['SLURMD_NODENAME']}: {output}", file=sys.stderr, flush=True)
        if joined:
            break
    return 1


def _run_once(options: list[str]) -> tuple[bool, str | None]:
    """Whether this node joined, and Ray's last words if it ended before it was asked to."""
    joined = False
    ray = companion.Companion("pipeline.runtime.slurm.node", lambda folder: ray_environment(folder / "home"))
    try:
        ray.connection.send(options)
        while wait([sys.stdin.fileno(), ray.connection]) == [ray.connection]:
            address, output = ray.connection.recv()
            if address is None:
                return joined, output
            joined = True
            print(READY + address, flush=True)
        return joined, None
    except EOFError:
        return joined, ray.last_words()
    finally:
        ray.close()


def main() -> None:
    """The companion's side: send (address, None) when Ray has started, and (None, output) when it ends."""
    connection, scratch = companion.attach()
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
    companion.linger()


if __name__ == "__main__":
    sys.exit(serve(sys.argv[1:]))
