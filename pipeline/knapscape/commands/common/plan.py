"""Preparing an experiment, and making sure that a run which goes on is still the one that began."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from knapscape.cautions import caution, keeping_cautions
from knapscape.commands.table import experiment_named
from knapscape.errors import InputError, require
from knapscape.execution.journal import Journal
from knapscape.folders.code_copy import CODE, file_digest
from knapscape.folders.folder import Run
from knapscape.folders.provenance import provenance
from knapscape.folders.record import CHECKPOINT, Record, settings
from knapscape.solvers.printing import show_printed, take_printed

if TYPE_CHECKING:
    from knapscape.commands.common.own_code import OwnCode
    from knapscape.commands.common.session import Session
    from knapscape.config.schema import Config
    from knapscape.problems.checked import CheckedProblem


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
    """For a run whose summary says `predates_checks`: why its finished tasks may be wrong, if so."""
    problem: CheckedProblem | None = None
    """That of a search, for the drawings in its report."""
    keep: Callable[[Path], None] = lambda folder: None
    """Writes into the new run folder any input that a later attempt could not find elsewhere."""
    # `prepare` fills in the rest.
    as_given: Mapping[str, Any] = field(default_factory=dict)
    """The earlier values of the settings that its preparation has filled in."""
    code: OwnCode | None = None
    cautions: list[str] = field(default_factory=list)


def prepare(config: Config) -> Plan:
    """Check the experiment of `config`. Raises `InputError` for any mistake, before a folder is made."""
    from knapscape.commands.common.own_code import OwnCode
    from knapscape.config import compose, like

    before, code, cautions = compose.to_dict(config), OwnCode(config), list[str]()
    take_printed()  # what an earlier run of this process has left
    with threadpool_limits(1), keeping_cautions(cautions):
        try:
            plan = experiment_named(config.command).function("run", "prepare")(config)
        except InputError:
            show_printed()
            raise
        code.settle()
        if config.like and (changed := code.changes_since(Run(Path(config.like)).summary["code"])):
            caution(f"The code differs from that of the run {Path(config.like).name}: {'; '.join(changed)}.")
    # Sizes count as given, so that `--like` repeats a run whatever the pace of its trial.
    config.minutes = before["minutes"] = None
    after = compose.to_dict(config)
    for section, name in (key.split(".") for key in [*config.open_sizes, "search.keep"]):
        if section in before:
            before[section][name] = after[section][name]
    as_given = like.before_changes(before, after)
    return replace(plan, as_given=as_given, code=code, cautions=cautions)


def prepare_again(config: Config, record: Record) -> Plan:
    """`prepare`, for a run that goes on. It must not mix corrected results with wrong ones."""
    config.out = str(record.path)  # it may have moved
    if not record.summary["predates_checks"] or not any((record.path / CHECKPOINT).glob("*.segment")):
        return prepare(config)
    refusal = f"{record.path} began under an earlier knapscape, and cannot go on"
    advice = f"It is left as it is. Start a new run, which takes its settings with --like {record.path}"
    try:
        plan = prepare(config)
    except InputError as error:
        raise InputError(f"{refusal}: {error}") from error
    with closing(Journal(record.path / CHECKPOINT)) as journal:
        reason = plan.outdated(journal)
    require(not reason, f"{refusal} without mixing corrected results with wrong ones: {reason}. {advice}")
    return plan


def _version(provenance: Mapping[str, Any]) -> str:
    source = provenance.get("source", "unknown")[:12]
    return f"{provenance['version']} (commit {provenance['commit']}, source {source})"


def create_run(record: Record, config: Config, plan: Plan) -> None:
    """Make the folder of `record` a queued run."""
    from knapscape.config import compose, idle

    data = compose.to_dict(config) | {"out": str(record.path)}
    code = {"code": plan.code.digests} if plan.code else {}
    record.create(
        data, plan.inputs, as_given=plan.as_given, idle_keys=idle.idle_keys(config, settings(data)), **code
    )
    plan.keep(record.path)
    if plan.code:
        plan.code.copy_to(record.path)
        record.update(fingerprint=record.summary["fingerprint"] | {"code": plan.behaviour})


def require_same_inputs(record: Record, plan: Plan) -> None:
    """Raise `InputError` if the user's code or files have changed since the run began. Warn if ours has."""
    assert plan.code is not None
    # Earlier releases kept the digests of files among those of behaviour.
    now = {str(file): file_digest(file) for file in plan.code.files.values()} | dict(plan.behaviour)
    changed = plan.code.changes_since(record.summary["code"]) + [
        f"{label} has changed"
        for label, digest in record.summary["fingerprint"].get("code", {}).items()
        if now.get(label, digest) != digest  # a solver may be too slow now for its trial to finish
    ]
    if changed:
        copy = f" from the copy in {record.path / CODE}" if (record.path / CODE).is_dir() else ""
        raise InputError(f"{changed[0]} since the run began. Restore it{copy}, or start a new run.")
    record.require_inputs(plan.inputs)
    before, after = map(_version, (record.summary["provenance"], provenance()))
    if before != after:
        with keeping_cautions(plan.cautions):
            caution(f"This run began under knapscape {before} and went on under {after}.")
