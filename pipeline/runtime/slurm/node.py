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

_OPTIONS = (
    "--block",
    "--num-gpus=0",
    # Port 0 is any that is free, so jobs that share a node never meet.
    "--min-worker-port=0",
    "--max-worker-port=0",
    "--dashboard-agent-listen-port=0",
)


def serve(options: list[str]) -> int:
    """Run Ray until the job lets go of this step. If Ray ends first, pass on what it printed, and fail."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    ray = companion.Companion("pipeline.runtime.slurm.node", lambda folder: ray_environment(folder / "home"))
    try:
        ray.connection.send(options)
        while wait([sys.stdin.fileno(), ray.connection]) == [ray.connection]:
            address, output = ray.connection.recv()
            if address is None:
                print(f"Ray ended on node {os.environ['SLURMD_NODENAME']}:\n{output}", file=sys.stderr)
                return 1
            print(READY + address, flush=True)
        return 0
    except EOFError:  # SLURM signals the companion too when it ends the job.
        return 1
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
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
    connection.send((None, output.read_text("utf-8", "replace").strip()[-2000:]))
    companion.linger()


if __name__ == "__main__":
    sys.exit(serve(sys.argv[1:]))
