"""A Ray cluster made of job steps, one on each node."""

import logging
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from pipeline.errors import RunError
from pipeline.runtime.slurm.allocation import Allocation
from pipeline.runtime.slurm.node import READY

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
_HEAD_SECONDS = 300
_STOP_SECONDS = 10


class Step:
    """Ray on one node. `address` is the head's, and is set once this node has joined."""

    def __init__(self, node: str, cpus: int, options: list[str], environment: dict[str, str]) -> None:
        self.node, self.cpus = node, cpus
        self.address: str | None = None
        place = [f"--nodelist={node}", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1"]
        srun = ["srun", "--job-name=ray", "--export=ALL", *place, f"--cpus-per-task={cpus}"]
        ray = [sys.executable, "-P", "-m", "pipeline.runtime.slurm.node", f"--num-cpus={cpus}", *options]
        self.process = subprocess.Popen(
            [*srun, *ray], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            if line.startswith(READY):
                self.address = line.removeprefix(READY).strip()

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    def release(self) -> None:
        """Ask the node to stop Ray and remove its files. A signal to srun would leave it no time to."""
        assert self.process.stdin
        self.process.stdin.close()


class RayCluster:
    """The steps of one job. `environment` holds the token, which only they and the driver are given."""

    def __init__(self, allocation: Allocation) -> None:
        self.allocation = allocation
        self.steps: list[Step] = []
        self.workers: list[Step] = []
        self.environment = {
            **os.environ,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            # With one node, Ray listens on loopback only.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1" if allocation.workers else "0",
        }

    def start(self, seconds: int, abandoned: Callable[[], bool]) -> str | None:
        """Start the head, then the workers, and return the head's address, or None if `abandoned()`."""
        options = ["--head", "--port=0", "--include-dashboard=false", "--no-monitor"]
        if self.allocation.workers:
            options.append(f"--node-ip-address={self.allocation.head_address()}")
        [head] = self._launch([self.allocation.head], options, _HEAD_SECONDS, abandoned)
        if abandoned():
            return None
        if not head.address:
            raise RunError(f"The Ray head on node {head.node} never started: {_cause(head, _HEAD_SECONDS)}")
        workers = self._launch(self.allocation.workers, [f"--address={head.address}"], seconds, abandoned)
        if abandoned():
            return None
        for step in workers:
            if step.address:
                self.workers.append(step)
            else:
                cause = _cause(step, seconds)
                log.warning(
                    "Node %s never joined the Ray head at %s: %s. Going on without it. "
                    "Check the firewall between the nodes, or raise slurm.join_seconds.",
                    step.node,
                    head.address,
                    cause,
                )
                step.release()
        nodes = ", ".join(f"{step.node} ({step.cpus})" for step in (head, *self.workers))
        log.info("Ray is up at %s. Nodes (CPUs): %s.", head.address, nodes)
        return head.address

    def _launch(
        self, nodes: list[str], options: list[str], seconds: int, abandoned: Callable[[], bool]
    ) -> list[Step]:
        steps = [Step(node, self.allocation.cpus[node], options, self.environment) for node in nodes]
        self.steps += steps
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not abandoned():
            if all(step.address or step.ended for step in steps):
                break
            time.sleep(POLL_SECONDS)
        return steps

    def check(self) -> bool:
        """Report the workers that were lost since the last call, and return whether the head lives."""
        for step in [step for step in self.workers if step.ended]:
            log.warning("Node %s was lost. Its tasks move to the other nodes.", step.node)
            self.workers.remove(step)
        return not self.steps[0].ended

    def close(self) -> None:
        """End this job's Ray and no other, which `ray stop` cannot do. SLURM kills whatever is left."""
        for step in self.steps:
            step.release()
        deadline = time.monotonic() + _STOP_SECONDS
        for step in self.steps:
            with suppress(subprocess.TimeoutExpired):
                step.process.wait(deadline - time.monotonic())
            step.process.kill()


def _cause(step: Step, seconds: int) -> str:
    if step.ended:
        return f"its step ended with status {step.process.returncode}, for the reason above"
    return f"it was not ready in {seconds} s"
