"""The life of a run: its folder, signals, Ray, tracking and report, around an experiment's `Plan`.

An experiment holds no resume logic. Its plan runs again from the top, and the tasks that an earlier attempt
finished come back from the journal.
"""

from __future__ import annotations

import errno
import importlib
import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from pipeline.cautions import caution, keeping_cautions
from pipeline.errors import InputError, RunError, require
from pipeline.experiments.handed_in import leave_for_job, objects_for, resume_line
from pipeline.problems.code import NOUNS
from pipeline.runtime.code_copy import CODE, config_with_code, file_digest
from pipeline.runtime.executors import Executor, SerialExecutor, make_executor
from pipeline.runtime.folder import SUMMARY, Run
from pipeline.runtime.journal import Journal
from pipeline.runtime.metrics import MetricsFile
from pipeline.runtime.progress import progress
from pipeline.runtime.provenance import provenance
from pipeline.runtime.record import (
    CHECKPOINT,
    FREE_GROUPS,
    Record,
    drop_checkpoint,
    new_path,
    require_vacant,
    settings,
)
from pipeline.runtime.signals import Signals, Stopped
from pipeline.runtime.tasks import Tasks
from pipeline.runtime.tracking import PATIENCE_SECONDS, Tracker
from pipeline.solvers.printing import MOST_BYTES, show_printed, take_printed

if TYPE_CHECKING:
    from pipeline.config.schema import Config
    from pipeline.experiments.own_code import OwnCode

log = logging.getLogger(__name__)

SOLVER_OUTPUT = "solver-output.txt"

_LOSE = "solver.on_failure=lose"
_TRACKER_SECONDS_AFTER_STOP = 3
_OFTEN_WITHOUT_RAY = ("generate", "train")  # so Ray is not started early for these


@dataclass(frozen=True)
class Plan:
    """A checked experiment."""

    run: Callable[[Session], dict[str, Any]]
    """Carries it out, and returns its headline figures."""
    inputs: str = ""
    """A digest of its input files."""
    behaviour: Mapping[str, str] = field(default_factory=dict)
    """By label, a digest of what each of the user's objects did in a trial."""
    is_brief: bool = False
    """Whether it would finish in this process sooner than a local Ray starts."""
    outdated: Callable[[Journal], str | None] = lambda journal: None
    """For a run that began before `provenance` had `source`: why its finished tasks may be wrong, if so."""
    # The session fills in the rest.
    as_given: Mapping[str, Any] = field(default_factory=dict)
    """The earlier values of the settings that its preparation has filled in."""
    code: OwnCode | None = None
    cautions: list[str] = field(default_factory=list)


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

    def progress(self, label: str, total: int) -> AbstractContextManager[Callable[..., None]]:
        """A context that gives `advance(n=1)`."""
        return progress(label, total, self.tasks)

    def report_early(self, **figures: Any) -> None:
        """Add `figures` to the summary and write the report, before an error stops the run."""
        from pipeline.reports import build

        self._record.update(**figures, warnings=self._cautions)
        self._executor.close()
        build.report(self.path)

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
            plan = _prepare(config)
            if not record.summary:
                _create(record, config, plan)
            _require_same_inputs(record, plan)
            Session(config, record, self._executor, self._signals)._carry_out(plan, began, report=False)
        return run

    def _carry_out(self, plan: Plan, began: float, *, report: bool) -> None:
        """Run `plan`, and leave the status in the summary however it ends."""
        record, timing = self._record, None
        with ExitStack() as stack:
            journal = stack.enter_context(closing(Journal(self.path / CHECKPOINT)))
            self._metrics = stack.enter_context(closing(MetricsFile(self.path)))
            self.tasks = Tasks(self._executor, journal, self._signals.check)
            self.tasks.on_printed = self._keep_printed
            self._cautions = list(dict.fromkeys([*record.summary.get("warnings", ()), *plan.cautions]))
            try:
                record.update(status="running", provenance=provenance(), warnings=self._cautions)
                self._keep_printed(take_printed())
                with threadpool_limits(1), keeping_cautions(self._cautions):
                    figures = plan.run(self)
                timing = self._timing(journal, began)
                record.update(**figures, warnings=self._cautions, timing=timing, seconds=self._seconds(began))
                if report:
                    from pipeline.reports import build

                    self._executor.close()
                    build.report(self.path)
                with self._signals.held():
                    journal.close()
                    record.finish(seconds=self._seconds(began))
            except BaseException as error:
                stopped = self._signals.received or isinstance(error, KeyboardInterrupt)
                with self._signals.held(), suppress(OSError):
                    journal.close()
                    record.update(
                        status="interrupted" if stopped else "failed",
                        timing=timing or self._timing(journal, began),
                        seconds=self._seconds(began),
                    )
                raise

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
        if config.ray.mode == "local" and config.command not in _OFTEN_WITHOUT_RAY:
            executor.warm_up()  # while the kernels load
        plan = _prepare(config)
        signals.check()
        if plan.is_brief and config.ray.mode == "local" and not (config.names_ray or config.ray.cpus):
            log.info("This run is brief, so it does without Ray. ray=local would start it.")
            executor = SerialExecutor(window=3)
        with closing(Record(path)) as record:
            _create(record, config, plan)
            log.info("Run folder: %s", path)
            record.update(tracked_from=str(Path.cwd()))
            _conduct(config, plan, record, executor, tracker, signals, began)
    return Run(path)


def enqueue(config: Config) -> Run:
    """Check the experiment of `config` and give it a run folder, for `resume` to carry out later."""
    path = _vacant_path(config)
    plan = _prepare(config)
    with closing(Record(path)) as record:
        _create(record, config, plan)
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
    from pipeline.config import compose, idle, keywords

    began, path = time.monotonic(), Run.open(run).path
    code = {key: value for key in NOUNS if (value := keys.pop(key, None)) is not None}
    overrides += tuple(keywords.from_keywords(keys)[0])
    for override in overrides:
        require(
            re.split("[.=]", override)[0] in FREE_GROUPS or re.sub("['\"]", "", override) == _LOSE,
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
        plan = _prepare_again(config, record)
        signals.check()
        _require_same_inputs(record, plan)
        if config.solver.on_failure != stored.solver.on_failure:
            record.revise("solver", "on_failure", config.solver.on_failure)
        before, now = map(_version, (record.summary["provenance"], provenance()))
        if before != now:
            with keeping_cautions(plan.cautions):
                caution(f"This run began under knapscape {before} and went on under {now}.")
        # From another working directory, the run must find the same local database.
        cwd = Path(record.summary.get("tracked_from", Path.cwd()))
        cwd = cwd if cwd.is_dir() else Path.cwd()
        record.update(tracked_from=str(cwd))
        _conduct(config, plan, record, executor, Tracker(config.tracking, cwd), signals, began)
    return Run(path)


def _vacant_path(config: Config) -> Path:
    path = new_path(config.command) if config.out is None else Path(config.out).absolute()
    require_vacant(path)
    return path


def _prepare(config: Config) -> Plan:
    from pipeline.config import compose, like
    from pipeline.experiments.own_code import OwnCode

    module = importlib.import_module(f"pipeline.experiments.{config.command}")
    before, code, cautions = compose.to_dict(config), OwnCode(config), list[str]()
    take_printed()  # what an earlier run of this process has left
    with threadpool_limits(1), keeping_cautions(cautions):
        try:
            plan = module.prepare(config)
        except InputError:
            show_printed()
            raise
        code.settle()
        if config.like and (changed := code.changes_since(Run(Path(config.like)).summary.get("code", {}))):
            caution(
                f"The code differs from that of the run {Path(config.like).name}: {', '.join(changed)} has "
                "changed."
            )
    as_given = like.before_changes(before, compose.to_dict(config))
    return replace(plan, as_given=as_given, code=code, cautions=cautions)


def _prepare_again(config: Config, record: Record) -> Plan:
    """`_prepare`, for a run that goes on. It must not mix corrected results with wrong ones."""
    if "source" in record.summary["provenance"] or not any((record.path / CHECKPOINT).glob("*.segment")):
        return _prepare(config)
    refusal = f"{record.path} began under an earlier knapscape, and cannot go on"
    advice = f"It is left as it is. Start it anew with: knapscape {config.command} --like {record.path}"
    try:
        plan = _prepare(config)
    except InputError as error:
        raise InputError(f"{refusal}: {error}") from error
    with closing(Journal(record.path / CHECKPOINT)) as journal:
        reason = plan.outdated(journal)
    require(not reason, f"{refusal} without mixing corrected results with wrong ones: {reason}. {advice}")
    return plan


def _version(provenance: Mapping[str, Any]) -> str:
    source = provenance.get("source", "unknown")[:12]
    return f"{provenance['version']} (commit {provenance['commit']}, source {source})"


def _create(record: Record, config: Config, plan: Plan) -> None:
    from pipeline.config import compose, idle

    data = compose.to_dict(config) | {"out": str(record.path)}
    code = {"code": plan.code.digests} if plan.code else {}
    record.create(
        data, plan.inputs, as_given=plan.as_given, idle_keys=idle.idle_keys(config, settings(data)), **code
    )
    if plan.code:
        plan.code.copy_to(record.path)
        record.update(fingerprint=record.summary["fingerprint"] | {"code": plan.behaviour})


def _require_same_inputs(record: Record, plan: Plan) -> None:
    assert plan.code is not None
    # Earlier releases kept the digests of files among those of behaviour.
    now = {str(file): file_digest(file) for file in plan.code.files.values()} | dict(plan.behaviour)
    changed = plan.code.changes_since(record.summary.get("code", {})) + [
        label
        for label, digest in record.summary["fingerprint"].get("code", {}).items()
        if now.get(label, digest) != digest  # a solver may be too slow now for its trial to finish
    ]
    if changed:
        copy = f" from the copy in {record.path / CODE}" if (record.path / CODE).is_dir() else ""
        raise InputError(
            f"{changed[0]} has changed since the run began. Restore it{copy}, or start a new run."
        )
    record.require_inputs(plan.inputs)


def _conduct(
    config: Config,
    plan: Plan,
    record: Record,
    executor: Executor,
    tracker: Tracker,
    signals: Signals,
    began: float,
) -> None:
    """Carry out a top-level run, with the Ray and the tracker that its stages share."""
    tracker.follow(record.path)
    try:
        Session(config, record, executor, signals)._carry_out(plan, began, report=True)
    finally:
        with signals.held():
            executor.close()
        finished = record.summary["status"] == "finished" and signals.received is None
        tracker.close(PATIENCE_SECONDS if finished else _TRACKER_SECONDS_AFTER_STOP)
    signals.check()  # One that came too late for this run still stops the rest of a --multirun.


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
