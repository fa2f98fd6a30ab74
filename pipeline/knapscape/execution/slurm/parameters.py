"""What a job asks SLURM for. The defaults are in `conf/`."""

import re
from dataclasses import dataclass

from knapscape.errors import require, require_range

_TIME = re.compile(r"(?:([0-9]{1,4})-)?([0-9]{1,6}(?::[0-9]{1,2}){0,2})")
_OPTION = re.compile(r"(--[a-z][a-z-]*)(=.*)?")
_EARLY = 60
"""SLURM may send a job's warning this many seconds sooner than it was asked to."""

_RESERVED = {
    "--nodes": "set slurm.nodes",
    "--cpus-per-task": "set slurm.cpus",
    "--time": "set slurm.time",
    "--partition": "set slurm.partition",
    "--account": "set slurm.account",
    "--signal": "set slurm.warning_seconds",
    "--array": "use --multirun",
    "--output": "the log is slurm.log in the run folder",
    "--wrap": "put shell lines in slurm.setup",
    "--test-only": "use --dry-run",
}


@dataclass
class SlurmParameters:
    """The `slurm` keys."""

    nodes: int
    cpus: int | None
    time: str
    partition: str | None
    account: str | None
    options: list[str]
    setup: list[str]
    warning_seconds: int
    join_seconds: int
    requeues: int

    def __post_init__(self) -> None:
        require_range("slurm.nodes", self.nodes, 1, 256)
        if self.cpus is not None:
            require_range("slurm.cpus", self.cpus, 1, 4096)
        require_range("slurm.warning_seconds", self.warning_seconds, 10, 3600)
        require_range("slurm.join_seconds", self.join_seconds, 1, 3600)
        require_range("slurm.requeues", self.requeues, 0, 10_000)
        require(
            seconds_of(self.time) > self.warning_seconds + _EARLY,
            f"slurm.time={self.time} leaves no time to work: a job may be told to stop "
            f"{self.warning_seconds + _EARLY} s before its limit. "
            "Raise slurm.time, or lower slurm.warning_seconds",
        )
        for key, name in (("partition", self.partition), ("account", self.account)):
            require(
                name is None or (name and name.isprintable()), f"slurm.{key} must be a name, not {name!r}"
            )
        for option in self.options:
            _check_option(option)
        for line in self.setup:
            require(isinstance(line, str), f"slurm.setup takes shell lines, not {line!r}: put it in quotes")


def _check_option(option: str) -> None:
    require(
        isinstance(option, str) and _OPTION.fullmatch(option) and option.isprintable(),
        f"slurm.options takes sbatch's long options, one an entry, such as '--mem=8G', not {option!r}",
    )
    name = option.partition("=")[0]
    require(name not in _RESERVED, f"slurm.options cannot hold {name}: {_RESERVED.get(name)}")


def seconds_of(time: str) -> int:
    """The length of a time limit in one of sbatch's six forms."""
    match = _TIME.fullmatch(time)
    require(match, f"slurm.time must be minutes, HH:MM:SS or DAYS-HH:MM:SS, not {time!r}")
    assert match
    days, parts = match[1], [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    return int(days or 0) * 86_400 + sum(part * unit for part, unit in zip(parts, units, strict=False))
