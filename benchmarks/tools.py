"""Timing a call, watching a command, and asking a peer."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from knapscape import Run
from knapscape.commands.common.session import Session
from knapscape.config.compose import configure
from knapscape.config.rules import rules_of
from knapscape.execution.executors import SerialExecutor
from knapscape.execution.signals import Signals
from knapscape.folders.record import Record
from knapscape.processes import adopt_orphans

SERIAL = ("ray=serial", "tracking=none")
ROOT = Path(__file__).parents[1]
PEERS = Path(__file__).with_name("peers")
_PEER_ENVIRONMENT = Path(__file__).with_name(".peers")


class Usage(NamedTuple):
    """What a command took. Memory is the peak, in MB: resident for the driver, proportional for the total."""

    seconds: float
    cpu_seconds: float
    driver_mb: float
    total_mb: float
    summary: dict[str, Any]


def seconds_of(function: Callable[..., Any], *arguments: Any) -> float:
    """The wall time of one call."""
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


@contextmanager
def on_cores(count: int) -> Iterator[list[int]]:
    """Keep this thread and what it starts on so many cores. Two shared ones can differ by a third."""
    cores = os.sched_getaffinity(0)
    chosen = sorted(cores)[:count]
    os.sched_setaffinity(0, chosen)
    try:
        yield chosen
    finally:
        os.sched_setaffinity(0, cores)


def on_both_cores(function: Callable[[Any], Any], jobs: Iterable[Any]) -> list[Any]:
    """The result of each job."""
    with ProcessPoolExecutor(2) as processes:
        return list(processes.map(function, jobs))


@contextmanager
def quiet_run(
    command: str, arguments: Sequence[Any], keys: dict[str, Any], instances: Any = None, executor: Any = None
) -> Iterator[Run]:
    """A run without a report, in this process or on an `executor`. Its folder ends with the context."""
    words, objects = rules_of(command).from_python([*arguments, *SERIAL], keys)
    config = configure(command, words, objects=objects, instances=instances)
    config.cpus = executor and executor.cpus  # which a run's sizes are chosen for
    with tempfile.TemporaryDirectory() as folder, closing(Record(Path(folder))) as record:
        yield Session(config, record, executor or SerialExecutor(), Signals()).stage("run", config)


def run_command(*words: str, status: int = 0, watch: bool = False, **variables: str) -> Usage:
    """Run the command in an empty folder. `watch` samples CPU and memory, which costs a little of the CPU."""
    command = [Path(sys.executable).with_name("knapscape"), *words]
    cpu: dict[int, float] = {}
    driver = total = 0.0
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log, env=os.environ | variables)
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                driver = max(driver, _peak_resident(process.pid))
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
                total = max(total, sum(member.memory_full_info().pss for member in family))
            time.sleep(0.1 if time.perf_counter() - began < 10 else 1)
        if process.wait() != status:
            log.seek(0)
            raise RuntimeError(f"knapscape {' '.join(words)} failed:\n{log.read().decode()}")
        seconds = time.perf_counter() - began
        summaries = [
            json.loads(path.read_bytes()) for path in Path(folder).glob("results/runs/*/summary.json")
        ]
    return Usage(seconds, sum(cpu.values()), driver / 1e6, total / 1e6, summaries[0] if summaries else {})


def cpu_seconds_of(*words: str, **variables: str) -> float:
    """The CPU time of a whole command and of all that it starts, without the cost of watching it."""
    with ProcessPoolExecutor(1) as process:
        return process.submit(_with_all_children, words, variables).result()


def _with_all_children(words: Sequence[str], variables: dict[str, str]) -> float:
    adopt_orphans()
    run_command(*words, **variables)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _peak_resident(pid: int) -> float:
    with suppress(OSError, IndexError):
        return 1024.0 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
    return 0.0


def peer_environment(python: str) -> Path:
    """The interpreter of an environment that has the peers, which is made from `python` at first use."""
    interpreter, stamp = _PEER_ENVIRONMENT / "bin" / "python", _PEER_ENVIRONMENT / "installed"
    if not stamp.exists():
        subprocess.run([python, "-m", "venv", _PEER_ENVIRONMENT], check=True)
        for packages in (["-r", str(PEERS / "requirements.txt")], ["--no-deps", "digneapy==0.3.0"]):
            subprocess.run([interpreter, "-m", "pip", "install", "--quiet", *packages], check=True)
        stamp.touch()
    return interpreter


def ask_peer(python: Path, script: str, job: dict[str, Any]) -> dict[str, Any]:
    """Run a script of peers/ on `job`, and return the JSON on its last line."""
    answer = subprocess.run(
        [python, PEERS / f"{script}.py"], input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(answer.stdout.splitlines()[-1])
