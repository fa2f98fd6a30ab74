"""The life of a run: its folder, signals, Ray, tracking and report, around an experiment's `Plan`.

An experiment holds no resume logic. Its plan runs again from the top, and the tasks that an earlier attempt
finished come back from the journal.
"""

from __future__ import annotations

import errno
import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from knapscape.cautions import keeping_cautions
from knapscape.commands.common.handed_in import leave_for_job, objects_for
from knapscape.commands.common.plan import Plan, create_run, prepare, prepare_again, require_same_inputs
from knapscape.commands.table import experiment_named
from knapscape.errors import RunError, require
from knapscape.execution.executors import Executor, SerialExecutor, make_executor
from knapscape.execution.journal import Journal
from knapscape.execution.limits import usable_cpus
from knapscape.execution.progress import progress
from knapscape.execution.signals import Signals, Stopped
from knapscape.execution.tasks import Tasks
from knapscape.files import replacing
from knapscape.folders.code_copy import config_with_code
from knapscape.folders.folder import SUMMARY, Run
from knapscape.folders.metrics import MetricsFile
from knapscape.folders.provenance import provenance
from knapscape.folders.record import (
    CHECKPOINT,
    FREE_GROUPS,
    Record,
    drop_checkpoint,
    new_path,
    require_vacant,
)
from knapscape.folders.stopped import error_line, resume_line
from knapscape.solvers.printing import MOST_BYTES, take_printed
from knapscape.tracking.tracker import PATIENCE_SECONDS, Tracker
from knapscape.usercode.objects import NOUNS

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from knapscape.config.schema import Config
    from knapscape.problems.checked import CheckedProblem

log = logging.getLogger(__name__)

SOLVER_OUTPUT = "solver-output.txt"

_LOSE = "solver.on_failure=lose"
_TRACKER_SECONDS_AFTER_STOP = 3


class Session:
    """What a running experiment is given: its `config`, the `path` of its folder, and its `tasks`."""

    def __init__(self, config: Config, record: Record, executor: Executor, signals: Signals) -> None:
        self.config = config
        self.path = record.path
        self._record = record
        self._executor = executor
        self._signals = signals
        self._earlier = dict(record.summary)
        self._stages: list[Run] = []
        self._cautions: list[str] = []

    @property
    def summary(self) -> Mapping[str, Any]:
        """`summary.json` as it stands."""
        return self._record.summary

    def note(self, **values: Any) -> None:
        """Add `values` to the summary at once, so that a later attempt finds them."""
        self._record.update(**values)

    def log(self, step: int, metrics: Mapping[str, float], child: str | None = None) -> None:
        """Record a step of some curves, for the run or for its MLflow child run of that name."""
        self._metrics.log(step, metrics, child)

    def write_table(self, name: str, table: pd.DataFrame | pa.Table) -> None:
        """Write `name`.parquet to the run folder."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        if not isinstance(table, pa.Table):
            table = pa.Table.from_pandas(table, preserve_index=False)
        with replacing(self.path / f"{name}.parquet") as temporary:
            pq.write_table(table, temporary)

    def progress(
        self, label: str, total: int, silence: float = 60
    ) -> AbstractContextManager[Callable[..., None]]:
        """A context that gives `advance(n=1)`. In a log, its lines are up to `silence` seconds apart."""
        return progress(label, total, self.tasks, silence)

    def report_early(self, **figures: Any) -> None:
        """Add `figures` to the summary and write the report, before an error stops the run."""
        self._record.update(**figures, warnings=self._cautions)
        self._report()

    def stage(self, name: str, config: Config) -> Run:
        """Carry out a whole run in the sub-folder `name`, on the same Ray, or what is left of it."""
        began, run = time.monotonic(), Run(self.path / name)
        self._stages.append(run)
        with closing(Record(run.path)) as record:
            if (run.path / SUMMARY).exists():
                record.load()
                if record.summary["status"] == "finished":
                    drop_checkpoint(run.path)
                    return run
            plan = prepare(config)
            if not record.summary:
                create_run(record, config, plan)
            require_same_inputs(record, plan)
            Session(config, record, self._executor, self._signals)._carry_out(plan, began, report=False)
        return run

    def _conduct(self, plan: Plan, tracker: Tracker, began: float) -> None:
        """Carry out a top-level run, with the Ray and the tracker that its stages share."""
        tracker.follow(self.path)
        try:
            self._carry_out(plan, began, report=True)
        finally:
            with self._signals.held():
                self._executor.close()
            finished = self.summary["status"] == "finished" and self._signals.received is None
            tracker.close(PATIENCE_SECONDS if finished else _TRACKER_SECONDS_AFTER_STOP)
        self._signals.check()  # One that came too late for this run still stops the rest of a --multirun.

    def _carry_out(self, plan: Plan, began: float, *, report: bool) -> None:
        """Run `plan`, and leave the status in the summary however it ends."""
        record, timing = self._record, None
        with ExitStack() as stack:
            journal = stack.enter_context(closing(Journal(self.path / CHECKPOINT)))
            self._metrics = stack.enter_context(closing(MetricsFile(self.path)))
            self.tasks = Tasks(self._executor, journal, self._signals.check)
            self.tasks.on_printed = self._keep_printed
            self._cautions = list(dict.fromkeys([*record.summary["warnings"], *plan.cautions]))
            try:
                record.update(
                    status="running", predates_checks=False, provenance=provenance(), warnings=self._cautions
                )
                self._keep_printed(take_printed())
                with threadpool_limits(1), keeping_cautions(self._cautions):
                    figures = plan.run(self)
                timing = self._timing(journal, began)
                record.update(
                    **figures,
                    has_results=True,
                    warnings=self._cautions,
                    timing=timing,
                    seconds=self._seconds(began),
                )
                if report:
                    self._report(plan.problem)
                with self._signals.held():
                    journal.close()
                    record.finish(seconds=self._seconds(began))
            except BaseException as error:
                stopped = self._signals.received or isinstance(error, KeyboardInterrupt)
                with self._signals.held(), suppress(OSError):
                    journal.close()
                    record.update(
                        status="interrupted" if stopped else "failed",
                        error=None if stopped else error_line(error),
                        timing=timing or self._timing(journal, began),
                        seconds=self._seconds(began),
                    )
                raise

    def _report(self, problem: CheckedProblem | None = None) -> None:
        from knapscape.commands.common import reports

        self._executor.close()
        reports.report(self.path, problem)

    def _keep_printed(self, text: str) -> None:
        """Keep the start of what solvers print."""
        file = self.path / SOLVER_OUTPUT
        if text and not file.exists():
            log.info("What solvers print goes to %s, up to %d KB.", file, MOST_BYTES // 1024)
        if text and (room := MOST_BYTES - (file.stat().st_size if file.exists() else 0)) > 0:
            with file.open("ab") as stream:
                stream.write(text.encode()[:room].decode(errors="ignore").encode())

    def _seconds(self, began: float) -> float:
        return round(self._earlier["seconds"] + time.monotonic() - began, 3)

    def _timing(self, journal: Journal, began: float) -> dict[str, Any]:
        """This attempt added to the earlier ones. A run of stages gives the sums of theirs."""
        now = time.monotonic()
        working = self.tasks.began or now
        seconds = {
            "startup_seconds": working - began,
            "work_seconds": now - working,
            "driver_cpu_seconds": self.tasks.driver_cpu_seconds(),
        }
        earlier = self._earlier.get("timing", {})
        seconds = {key: value + earlier.get(key, 0.0) for key, value in seconds.items()}
        seconds["task_seconds"], hosts = journal.task_seconds, journal.hosts
        if self._stages:
            stages = [run.summary.get("timing") for run in self._stages if (run.path / SUMMARY).exists()]
            seconds = {key: sum(stage[key] for stage in stages if stage) for key in seconds}
            hosts = sum((Counter(stage["hosts"]) for stage in stages if stage), Counter())
        rounded = {key: round(value, 3) for key, value in seconds.items()}
        return {**rounded, "tasks": hosts.total(), "hosts": dict(sorted(hosts.items()))}


def start(config: Config) -> Run:
    """Carry out the experiment of `config` in a new run folder."""
    began, path = time.monotonic(), _vacant_path(config)
    with (
        closing(make_executor(config.ray)) as executor,
        closing(Tracker(config.tracking, Path.cwd())) as tracker,
        _stoppable(path) as signals,
    ):
        if config.ray.mode == "local" and not experiment_named(config.command).may_be_brief:
            executor.warm_up()  # while the kernels load
        if config.ray.mode == "cluster":
            _size_for_cluster(config, lambda: executor.cpus)
        plan = prepare(config)
        signals.check()
        if plan.is_brief and config.ray.mode == "local" and not (config.names_ray or config.ray.cpus):
            log.info("This run is brief, so it does without Ray. ray=local would start it.")
            executor = SerialExecutor(window=3)
        with closing(Record(path)) as record:
            create_run(record, config, plan)
            log.info("Run folder: %s", path)
            record.update(tracked_from=str(Path.cwd()))
            Session(config, record, executor, signals)._conduct(plan, tracker, began)
    return Run(path)


def enqueue(config: Config) -> Run:
    """Check the experiment of `config` and give it a run folder, for `resume` to carry out later."""
    path = _vacant_path(config)
    _size_for_cluster(config, lambda: config.slurm.nodes * (config.slurm.cpus or usable_cpus()))
    plan = prepare(config)
    with closing(Record(path)) as record:
        create_run(record, config, plan)
        leave_for_job(Run(path), config.objects)
    return Run(path)


def resume(run: str | Path | Run, *overrides: str, **keys: Any) -> Run:
    """Continue an unfinished run. The tables are those of a run that was never interrupted.

    Args:
        run: Its folder.
        overrides: Words that change `ray`, `tracking` and `slurm` keys, for this attempt only. Also
            "solver.on_failure=lose", which stays, to go on after a solver has failed.
        keys: The same as keyword arguments. A run that was made with objects needs them again, as the
            `problem`, `portfolio`, `features`, `strategies` and `references` that it began with.
    """
    from knapscape.config import compose, idle, keywords

    began, path = time.monotonic(), Run.open(run).path
    code = {key: value for key in NOUNS if (value := keys.pop(key, None)) is not None}
    overrides += tuple(keywords.from_keywords(keys)[0])
    for override in overrides:
        require(
            re.split("[.=]", override)[0] in FREE_GROUPS or is_lose(override),
            f"resume cannot take {override}: only ray, tracking and slurm keys leave the results as they "
            f"are, and so does {_LOSE}. Start a new run to change anything else.",
        )
    if Run(path).summary["status"] == "finished":
        drop_checkpoint(path)  # A kill may have come between the last two steps of the run.
        log.info("%s has already finished.", path)
        return Run(path)
    with _stoppable(path) as signals, closing(Record(path)) as record:
        record.load()
        require(record.summary["status"] != "finished", f"Another process has just finished {path}")
        stored = compose.from_dict(config_with_code(Run(path), unchanged=True), objects_for(Run(path), code))
        config = compose.revise(stored, *overrides)
        idle.warn_of_idle_keys(config, overrides)
        idle.warn_of_slurm_keys(overrides)
        executor = make_executor(config.ray)
        plan = prepare_again(config, record)
        signals.check()
        require_same_inputs(record, plan)
        if config.solver.on_failure != stored.solver.on_failure:
            record.revise("solver", "on_failure", config.solver.on_failure)
        # From another working directory, the run must find the same local database.
        cwd = Path(record.summary.get("tracked_from", Path.cwd()))
        cwd = cwd if cwd.is_dir() else Path.cwd()
        record.update(tracked_from=str(cwd))
        Session(config, record, executor, signals)._conduct(plan, Tracker(config.tracking, cwd), began)
    return Run(path)


def is_lose(override: str) -> bool:
    """Whether this is the one override of a run's settings that `resume` takes."""
    return re.sub("['\"]", "", override) == _LOSE


def _size_for_cluster(config: Config, cpus: Callable[[], int]) -> None:
    """Whoever goes to a cluster expects a long run, so only `minutes` changes its sizes."""
    if config.minutes is None:
        config.open_sizes = []
    else:
        config.cpus = cpus()


def _vacant_path(config: Config) -> Path:
    path = new_path(config.command) if config.out is None else Path(config.out).absolute()
    require_vacant(path)
    return path


@contextmanager
def _stoppable(path: Path) -> Iterator[Signals]:
    """Handle the stop signals, and add to a stop or to a failure of the machine how to go on."""
    with Signals() as signals:
        try:
            yield signals
        except Exception as error:
            advice = "No run folder was made, so start the command again."
            if (path / SUMMARY).exists():
                advice = f"Finished work is kept. To go on: {resume_line(Run(path))}"
            # A library may have wrapped `Stopped` in an error of its own.
            if signals.received is not None:
                raise Stopped(f"Stopped by {signals.received.name}. {advice}") from None
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise RunError(f"Cannot write {path}: {error.strerror}. Free some space. {advice}") from error
            if isinstance(error, RunError):
                raise RunError(f"{str(error).rstrip()}\n{advice}") from error
            raise
