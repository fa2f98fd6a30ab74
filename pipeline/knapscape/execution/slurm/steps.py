"""A Ray cluster made of job steps, one on each node."""

import json
import logging
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from knapscape.errors import RunError
from knapscape.execution.slurm.allocation import Allocation
from knapscape.execution.slurm.orders import ARRIVED, ENDED, HEARTBEAT_SECONDS, JOINED, LEAVE, STOP
from knapscape.execution.slurm.variables import for_srun
from knapscape.execution.slurm.watch import Watch

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
_HEAD_SECONDS = 300
_STOP_SECONDS = 10
_ACROSS_NODES = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
"""Despite its name, "0" keeps Ray on loopback on any system, and "1" lets other nodes join."""


class Step:
    """This job's program on one node, which runs Ray there when it is told to."""

    def __init__(self, node: str, cpus: int, environment: dict[str, str], watch: Watch | None = None) -> None:
        self.node, self.cpus = node, cpus
        self.origin: str | None = None
        """The address of the first node as this node sees it, once the step has begun."""
        self.address: str | None = None
        """The address and port of Ray's head, once this node has joined."""
        self._ray_ended = False
        place = [f"--nodelist={node}", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1"]
        srun = ["srun", "--job-name=ray", "--export=ALL", *place, f"--cpus-per-task={cpus}"]
        program = [sys.executable, "-P", "-m", "knapscape.execution.slurm.node"]
        arguments = [json.dumps(watch)] if watch else []
        self.process = subprocess.Popen(
            [*srun, *program, *arguments], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        for job in (self._listen, self._keep_in_touch):
            threading.Thread(target=job, daemon=True).start()

    @property
    def ended(self) -> bool:
        """Whether Ray has ended on this node, or the whole step has."""
        return self._ray_ended or self.process.poll() is not None

    def start_ray(self, *options: str) -> None:
        """Have the node run `ray start` with `options`."""
        self.order([f"--num-cpus={self.cpus}", *options])

    def order(self, order: str | list[str]) -> None:
        """Send one of the orders that the module `orders` describes."""
        self._send(json.dumps(order))

    def _send(self, line: str) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), f"{line}\n".encode())

    def _keep_in_touch(self) -> None:
        while self.process.returncode is None:
            self._send("")
            time.sleep(HEARTBEAT_SECONDS)

    def _listen(self) -> None:
        assert self.process.stdout
        for line in map(os.fsdecode, self.process.stdout):
            if line.startswith(ARRIVED):
                self.origin = line.removeprefix(ARRIVED).strip()
            elif line.startswith(JOINED):
                self.address = line.removeprefix(JOINED).strip()
            elif line.startswith(ENDED):
                self._ray_ended = True


class RayCluster:
    """The steps of one job. `environment` holds the token, which only they and the driver are given."""

    def __init__(self, allocation: Allocation, watch: Watch) -> None:
        self.allocation, self.watch = allocation, watch
        self.steps: list[Step] = []
        self.workers: list[Step] = []
        self.environment = {
            **for_srun(),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            _ACROSS_NODES: "1",
        }

    def start(self, seconds: int, abandoned: Callable[[], bool]) -> str | None:
        """Start the head, then the workers, and return the head's address, or None if `abandoned()`."""
        cpus = self.allocation.cpus
        # The workers' steps come first. They keep watch from then on, and they see which of this node's
        # addresses leads to them: its name often resolves to loopback, and a site may hide what SLURM knows.
        self.steps = [
            Step(node, cpus[node], self.environment, self.watch) for node in self.allocation.workers
        ]
        workers = self.steps[:]
        origin = _first_origin(workers, seconds, abandoned)
        options = ["--head", "--port=0", "--include-dashboard=false", "--no-monitor"]
        if origin:
            options.append(f"--node-ip-address={origin}")
        else:
            self.environment[_ACROSS_NODES] = "0"
        head = Step(self.allocation.head, cpus[self.allocation.head], self.environment)
        self.steps.insert(0, head)
        _start_ray([head], options, _HEAD_SECONDS, abandoned)
        if abandoned():
            return None
        if not head.address:
            raise RunError(f"The Ray head on node {head.node} never started: {_cause(head, _HEAD_SECONDS)}")
        if origin:
            _start_ray(workers, [f"--address={head.address}"], seconds, abandoned)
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
                step.order(STOP)
        nodes = ", ".join(f"{step.node} ({step.cpus})" for step in (head, *self.workers))
        log.info("Ray is up at %s. Nodes (CPUs): %s.", head.address, nodes)
        return head.address

    def check(self) -> bool:
        """Report the workers that were lost since the last call, and return whether the head lives."""
        for step in [step for step in self.workers if step.ended]:
            log.warning("Node %s was lost. Its tasks move to the other nodes.", step.node)
            self.workers.remove(step)
        return not self.steps[0].ended

    def close(self) -> None:
        """End this job's Ray and no other, which `ray stop` cannot do. SLURM kills whatever is left."""
        for step in self.steps:
            step.order(LEAVE)  # A signal to srun would leave the node no time to remove Ray's files.
        deadline = time.monotonic() + _STOP_SECONDS
        for step in self.steps:
            with suppress(subprocess.TimeoutExpired):
                step.process.wait(deadline - time.monotonic())
            step.process.kill()


def _first_origin(steps: list[Step], seconds: int, abandoned: Callable[[], bool]) -> str | None:
    """The `origin` of whichever step begins first, or None if none does in time."""

    def origin() -> str | None:
        return next((step.origin for step in steps if step.origin), None)

    _wait(lambda: bool(origin()) or abandoned() or all(step.ended for step in steps), seconds)
    return origin()


def _start_ray(steps: list[Step], options: list[str], seconds: int, abandoned: Callable[[], bool]) -> None:
    for step in steps:
        step.start_ray(*options)
    _wait(lambda: abandoned() or all(step.address or step.ended for step in steps), seconds)


def _wait(condition: Callable[[], bool], seconds: int) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not condition():
        time.sleep(POLL_SECONDS)


def _cause(step: Step, seconds: int) -> str:
    if step.ended:
        return "it ended, for the reason above"
    return f"it was not ready in {seconds} s"
