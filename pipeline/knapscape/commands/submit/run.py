"""Runs as SLURM jobs: queueing them on the login node, and starting them inside the job.

The configuration is checked and stored in a run folder before SLURM hears of it. A job only ever resumes that
folder, so its first turn is like every later one, and no override passes through a shell. Credentials
are in neither the folder nor the script: they reach the job in its environment.
"""

import logging
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from knapscape.commands.common import session
from knapscape.commands.common.handed_in import leave_for_job, objects_for
from knapscape.commands.table import cluster_commands, command_named
from knapscape.config.compose import configure, expand, from_dict, revise
from knapscape.config.keywords import from_keywords, reading
from knapscape.config.rules import rules_of
from knapscape.config.schema import Config
from knapscape.errors import require
from knapscape.execution.slurm.commands import Unanswered
from knapscape.execution.slurm.job import Supervisor
from knapscape.execution.slurm.parameters import SlurmParameters
from knapscape.execution.slurm.script import LOG, Script, require_sbatch
from knapscape.folders.code_copy import CODE
from knapscape.folders.folder import RUNS, SUMMARY, Run
from knapscape.folders.record import CHECKPOINT, Record, new_path, require_vacant
from knapscape.tracking.tracker import credential_variables
from knapscape.usercode.objects import NOUNS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """A SLURM job, or an array with a task for each of `runs`. After a dry run `id` is None."""

    id: str | None
    runs: list[Run]
    script: str

    @property
    def logs(self) -> list[Path]:
        """The log of each run."""
        return [run.path / LOG for run in self.runs]


def submit(
    command: str,
    *overrides: Any,
    multirun: bool = False,
    dry_run: bool = False,
    files: Any = (),
    columns: str | None = None,
    capacity: str | None = None,
    like: str | Path | Run | None = None,
    config_dir: str | Path | None = None,
    **keys: Any,
) -> Job:
    """Queue an experiment as a SLURM job.

    Args:
        command: "compare", "evolve", "generate", "sweep" or "reproduce"; "worst" or "stress", with the solver
            next; or "resume", with the run's folder next.
        overrides, like, config_dir, keys: As for that command's function. Objects among `keys` wait for the
            job in the run folder, pickled.
        multirun: Make a job array, with a run for each combination of values in overrides such as "seed=1,2".
        dry_run: Only return the job's script.
        files, columns, capacity: As for the commands that read instances.
    """
    if command == "resume":
        require(overrides and not multirun, "submit resume takes the folder of one run")
        return resubmit(*overrides, dry_run=dry_run, **keys)
    known = cluster_commands()
    require(command in known, f"submit takes {', '.join(known)} or resume, not {command!r}")
    words, objects = rules_of(command).from_python(overrides, keys)
    require(
        "files" in command_named(command).keys or not (files or columns or capacity),
        f"{command} reads no instance files",
    )
    options: dict[str, Any] = reading(files, columns, capacity) | {
        "objects": objects,
        "like": like,
        "config_dir": config_dir,
    }
    if multirun:
        return queue(expand(command, words, **options), dry_run=dry_run)
    return queue([configure(command, words, **options)], dry_run=dry_run)


def queue(configs: list[Config], *, dry_run: bool) -> Job:
    """Make a run folder for each configuration and queue one job for all. A refusal leaves nothing."""
    first, array = configs[0], len(configs) if len(configs) > 1 else None
    variables = credential_variables(first.tracking)
    for config in configs:
        _require_own_ray(config)
        require(config.slurm == first.slurm, "the runs of a job array share their slurm keys: sweep others")
        require(
            credential_variables(config.tracking) == variables,
            "the runs of a job array share one login: give them all the same tracking.uri",
        )
    folder = new_path(first.command) if first.out is None else Path(first.out).absolute()
    folder = folder.parent if array and first.out else folder
    paths = [folder / str(number) for number in range(array)] if array else [folder]
    for config, path in zip(configs, paths, strict=True):
        require(
            config.out is None or Path(config.out).absolute() == path,
            "the runs of a job array go into out/0, out/1 and so on: give them all the same out",
        )
        require_vacant(path)
    script = Script(f"knapscape-{first.command}", first.slurm, folder, array)
    job = Job(None, [Run(path) for path in paths], script.text())
    if dry_run:
        return job
    require_sbatch()
    with ExitStack() as undo:
        for config, path in zip(configs, paths, strict=True):
            created = [place for place in (path, *path.parents) if not place.exists()]
            session.enqueue(replace(config, out=str(path)))
            undo.callback(_withdraw, path, created)
        try:
            job = replace(job, id=script.submit(variables))
        except (Unanswered, KeyboardInterrupt):
            undo.pop_all()
            log.warning("%s is kept. If no job appears, queue each run with knapscape submit resume.", folder)
            raise
        undo.pop_all()
    return job


def resubmit(run: str, *overrides: str, dry_run: bool, **keys: Any) -> Job:
    """Queue a job that continues the run in the folder `run`. The rest is as for `resume`."""
    opened, code = Run.open(run), {key: keys.pop(key) for key in NOUNS if key in keys}
    overrides += tuple(from_keywords(keys)[0])
    require(opened.summary["status"] != "finished", f"{run} has already finished")
    script = Script(f"knapscape-{opened.summary['command']}", _slurm_of(opened, overrides), opened.path, None)
    if dry_run:
        return Job(None, [opened], script.text())
    require_sbatch()
    with closing(Record(opened.path)) as record:  # Refuses a run that is under way, or was edited.
        record.load()
        leave_for_job(opened, objects_for(opened, code))
        _let_failures_lose(record, overrides)
    return Job(script.submit({}), [opened], script.text())


def start_in_job(config: Config) -> int:
    """Carry out `config` in the job that this process is the script of, and return its exit status."""
    supervisor = Supervisor()
    _require_own_ray(config)
    # A requeued job is given the same arguments, and must find the same folder.
    path = Path(config.out or RUNS / f"slurm-{supervisor.allocation.job}-{config.command}").absolute()
    if not (supervisor.allocation.restarts and (path / SUMMARY).exists()):
        session.enqueue(replace(config, out=str(path)))
    os.environ.update(credential_variables(config.tracking))
    return supervisor.run(path, config.slurm)


def resume_in_job(run: str, *overrides: str) -> int:
    """Like `start_in_job`, for the run in the folder `run`."""
    supervisor = Supervisor()
    opened = Run.open(run)
    slurm = _slurm_of(opened, overrides)
    if any(map(session.is_lose, overrides)):
        with closing(Record(opened.path)) as record:
            record.load()
            _let_failures_lose(record, overrides)
    return supervisor.run(opened.path, slurm)


def _let_failures_lose(record: Record, overrides: Sequence[str]) -> None:
    if any(map(session.is_lose, overrides)) and record.summary["status"] != "finished":
        record.revise("solver", "on_failure", "lose")


def _slurm_of(run: Run, overrides: Sequence[str]) -> SlurmParameters:
    for override in overrides:
        require(
            override.startswith("slurm.") or session.is_lose(override),
            f"a resumed job takes slurm keys only, and solver.on_failure=lose, not {override!r}",
        )
    return revise(from_dict(run.config), *overrides).slurm


def _require_own_ray(config: Config) -> None:
    require(
        config.ray.mode != "serial" and config.ray.cpus is None and config.ray.address is None,
        "a job starts its own Ray: leave out the ray keys (with --like, add ray=local), "
        "and set slurm.nodes and slurm.cpus",
    )


def _withdraw(path: Path, created: list[Path]) -> None:
    """Remove a queued run, and those of its folders that were made for it and hold nothing else."""
    for inner in (CODE, CHECKPOINT):
        shutil.rmtree(path / inner, ignore_errors=True)
    for file in path.iterdir():
        file.unlink()
    with suppress(OSError):
        for folder in created:
            folder.rmdir()
