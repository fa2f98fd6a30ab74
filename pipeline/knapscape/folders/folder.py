"""Reading a run folder."""

import copy
import functools
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from knapscape.errors import InputError, require
from knapscape.files import RUN_FORMAT, expanded
from knapscape.folders.upgrade import upgraded_config, upgraded_summary

if TYPE_CHECKING:
    import pandas as pd

SUMMARY = "summary.json"
CONFIG = "config.yaml"
HANDED_IN = "given.parquet"
"""Where a run keeps instances that it may not find elsewhere."""
EXAMPLES = "examples.json"
"""Instances with two solvers' solutions, which the page works through."""
NOTE = "note.txt"
RUNS = Path("results/runs")

_parsed = functools.lru_cache(yaml.safe_load)  # a report asks for the configuration dozens of times


@dataclass(frozen=True)
class Run:
    """A read-only view of a run folder. Each access reads the folder afresh."""

    path: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def open(cls, path: "str | Path | Run") -> "Run":
        """The run in the folder `path`. Raises `InputError` if there is none, or its format is too new."""
        path = Path(path)
        run = cls(expanded(path).absolute())
        require(run.path.exists(), f"{path} does not exist: give the folder of a run")
        for name in (SUMMARY, CONFIG):
            require((run.path / name).is_file(), f"{path} is not a run folder: it has no {name}")
        summary = run.summary
        require(
            isinstance(summary.get("format"), int) and {"command", "status"} <= summary.keys(),
            f"{path} is not a run folder: its {SUMMARY} lacks the format, the command or the status",
        )
        require(
            summary["format"] <= RUN_FORMAT,
            f"{path} has format {summary['format']}, and this knapscape reads up to {RUN_FORMAT}: upgrade it",
        )
        return run

    @property
    def summary(self) -> dict[str, Any]:
        """`summary.json`: status, provenance and headline figures."""
        summary = self._mapping(SUMMARY, json.loads)
        is_earlier = summary.get("format") == 1 and "command" in summary
        return upgraded_summary(summary, self.config) if is_earlier else summary

    @property
    def config(self) -> dict[str, Any]:
        """`config.yaml`: the resolved configuration."""
        return upgraded_config(self.config_as_written)

    @property
    def config_as_written(self) -> dict[str, Any]:
        """`config` without what opening an earlier format adds."""
        return self._mapping(CONFIG, lambda text: copy.deepcopy(_parsed(text)))

    @property
    def note(self) -> str:
        """What the user has written about the run, if anything."""
        file = self.path / NOTE
        return file.read_text(encoding="utf-8-sig", errors="replace").strip() if file.is_file() else ""

    def table(self, name: str, columns: list[str] | None = None) -> "pd.DataFrame":
        """The table `name`, such as "instances" or "runs": all of it, or only `columns`."""
        import pandas as pd

        file = self.path / f"{name.removesuffix('.parquet')}.parquet"
        if not file.is_file():
            names = ", ".join(sorted(table.stem for table in self.path.glob("*.parquet"))) or "none"
            raise InputError(f"{self.path} has no table {name!r}. Its tables: {names}")
        try:
            return pd.read_parquet(file, columns=columns)
        except ValueError as error:
            raise InputError(f"Cannot read {file}: {str(error).splitlines()[0]}") from None

    def _mapping(self, name: str, parse: Any) -> dict[str, Any]:
        file = self.path / name
        try:
            content = parse(file.read_text(encoding="utf-8"))
        except (ValueError, yaml.YAMLError) as error:
            raise InputError(f"{file} is damaged: {' '.join(str(error).split())}") from None
        require(isinstance(content, dict), f"{file} is damaged: it should hold keys and values")
        return content


def find_runs(path: Path, depth: int = 3) -> list[Path]:
    """`path` if it is a run folder, or else the run folders up to `depth` levels below it."""
    if (path / SUMMARY).is_file() and (path / CONFIG).is_file():
        return [path]
    return [run for inner in sorted(path.glob("*/")) if depth for run in find_runs(inner, depth - 1)]


def runs_in(path: Path) -> Iterator[Run]:
    """The runs in and below `path`, or the run whose table it is. The reader reports what cannot be read."""
    with suppress(OSError):
        is_table = path.name == "instances.parquet"
        for folder in find_runs(path.parent, depth=0) if is_table else find_runs(path):
            with suppress(InputError):
                yield Run.open(folder)
