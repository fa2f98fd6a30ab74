"""Writing a run folder: claiming it, locking it, and keeping its summary true."""

import shutil
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from knapscape.errors import InputError, require
from knapscape.files import RUN_FORMAT, write_json, write_text
from knapscape.folders.folder import CONFIG, RUNS, SUMMARY, Run
from knapscape.folders.lock import LEASE, LOCK, lock_folder
from knapscape.folders.provenance import provenance

CHECKPOINT = "checkpoint"
OBJECTS = ".objects.pickle"
FREE_GROUPS = ("ray", "tracking", "slurm")
"""The configuration groups that cannot change a run's results."""

_LEFT_BY_A_KILLED_START = {LOCK, LEASE, CONFIG, f".{CONFIG}.partial", f".{SUMMARY}.partial"}


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys as dotted ones."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """The dotted keys that decide a run's results."""
    return flatten({key: value for key, value in config.items() if key not in ("out", *FREE_GROUPS)})


def settings_in_use(run: Run) -> dict[str, Any]:
    """The `settings` of `run`, less those that its other settings leave without effect."""
    idle = run.summary["idle_keys"]
    return {key: value for key, value in settings(run.config).items() if key not in idle}


def new_path(command: str) -> Path:
    """A name under `results/runs/` that sorts by time, and that runs started together do not share."""
    return (RUNS / f"{time.strftime('%Y%m%d-%H%M%S')}-{command}-{uuid.uuid4().hex[:4]}").absolute()


def require_vacant(path: Path) -> None:
    """Raise `InputError` unless a new run can go into `path` without touching anything."""
    try:
        if not path.exists():
            parent = next(parent for parent in path.parents if parent.exists())
            require(parent.is_dir(), f"out={path} cannot be created, because {parent} is a file")
            return
        require(path.is_dir(), f"out={path} is a file: give a new or empty folder")
        names = {entry.name for entry in path.iterdir()}
    except OSError as error:
        raise InputError(f"out={path} cannot be used: {error.strerror}") from None
    require(
        not {SUMMARY, CONFIG} <= names,
        f"out={path} already holds a run: give another folder, or continue it with knapscape resume",
    )
    # A process that was killed while it created the folder leaves the lock, and no summary.
    is_leftover = LOCK in names and names <= _LEFT_BY_A_KILLED_START
    require(not names or is_leftover, f"out={path} is not empty: give a new or empty folder")


def drop_checkpoint(path: Path) -> None:
    """Remove from the finished run in `path` what only resuming needs."""
    shutil.rmtree(path / CHECKPOINT, ignore_errors=True)
    with suppress(OSError):
        (path / OBJECTS).unlink()


class Record:
    """The right to write a run folder, held until `close` or the end of the process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.summary: dict[str, Any] = {}
        try:
            path.mkdir(parents=True, exist_ok=True)
            self._lock = lock_folder(path)
        except PermissionError:
            raise InputError(f"There is no permission to write to {path}") from None

    def create(self, config: dict[str, Any], inputs: str, **more: Any) -> None:
        """Make the folder a queued run. The summary, with `more` keys, comes last and makes it one."""
        require_vacant(self.path)
        write_text(self.path / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        self.update(
            format=RUN_FORMAT,
            command=config["command"],
            status="queued",
            has_results=False,
            predates_checks=False,
            warnings=[],
            id=uuid.uuid4().hex,
            created=round(time.time(), 3),
            provenance=provenance(),
            seconds=0.0,
            # Taken from the file, not from this release's schema, so that later releases may add keys.
            fingerprint={"settings": settings(Run(self.path).config_as_written), "inputs": inputs},
            **{"as_given": {}, "idle_keys": [], "code": {}, **more},
        )

    def load(self) -> None:
        """Read the summary, and raise `InputError` if `config.yaml` of an unfinished run was edited."""
        run = Run.open(self.path)
        self.summary = run.summary
        if self.summary["status"] == "finished":
            return
        require("fingerprint" in self.summary, f"{self.path / SUMMARY} is damaged: it has no fingerprint")
        before, now = self.summary["fingerprint"]["settings"], settings(run.config_as_written)
        changes = [
            f"{key} was {before.get(key, 'absent')} and is now {now.get(key, 'absent')}"
            for key in before | now
            if before.get(key, ...) != now.get(key, ...)
        ]
        require(
            not changes,
            f"{self.path / CONFIG} has changed since the run began: {'; '.join(changes)}. "
            "Undo that, or start a new run.",
        )

    def revise(self, section: str, key: str, value: Any) -> None:
        """Change one key of `config.yaml` for good, in a way that leaves the finished tasks right."""
        config = Run(self.path).config_as_written
        config.setdefault(section, Run(self.path).config[section])[key] = value
        # If a kill comes between the two, the message of `load` says which line to change.
        self.update(fingerprint=self.summary["fingerprint"] | {"settings": settings(config)})
        write_text(self.path / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))

    def require_inputs(self, inputs: str) -> None:
        """Raise `InputError` unless `inputs` is the digest that the run began with."""
        advice = "Restore them, or start a new run."
        if self.summary["predates_checks"]:
            advice += (
                " If you changed nothing, the run began under a knapscape that read them differently: "
                "it may have skipped JSON files and workbooks, or put the weight first after an empty line."
            )
        require(
            inputs == self.summary["fingerprint"]["inputs"],
            f"The input files named in {self.path / CONFIG} have changed since the run began. {advice}",
        )

    def update(self, **values: Any) -> None:
        """Change some keys of `summary.json`."""
        write_json(self.path / SUMMARY, self.summary | values)
        self.summary |= values

    def finish(self, **values: Any) -> None:
        """Mark the run as finished, then drop what only resuming needs."""
        summary = self.summary | values | {"status": "finished"}
        for key in ("fingerprint", "tracked_from", "error"):
            summary.pop(key, None)
        write_json(self.path / SUMMARY, summary)
        self.summary = summary
        drop_checkpoint(self.path)

    def close(self) -> None:
        """Release the lock."""
        self._lock.release()
