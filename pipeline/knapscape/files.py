"""Paths, and writing files so that a reader, or a crash, never meets half of one."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
DATA = PACKAGE if (PACKAGE / "conf").is_dir() else PACKAGE.parents[1]
"""Where `conf/` and `slurm/` are: in a wheel inside the package, and in a checkout at its top."""
CONF = DATA / "conf"

RUN_FORMAT = 2
"""The format of the run folders that this release writes, and the newest that it reads."""


def expanded(path: str | os.PathLike[str]) -> Path:
    """`path` with a leading `~` as a shell reads it: unchanged unless it names a home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path.expanduser raises on "~draft.csv")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block ends without an error."""
    temporary = path.with_name(f".{path.name}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write `text` as UTF-8, atomically."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: Path, data: Any) -> None:
    """Write `data` as indented, strict JSON, atomically."""
    write_text(path, json.dumps(data, indent=2, allow_nan=False) + "\n")


def scratch_prefix(process: int | None = None) -> str:
    """How the temporary folders of a process are named, so that they can be found if it is killed."""
    return f"knapscape-call-{process or os.getpid()}-"


def remove_scratch(process: int) -> None:
    """Remove what the killed `process` has left in the temporary folder."""
    for folder in Path(tempfile.gettempdir()).glob(f"{scratch_prefix(process)}*"):
        shutil.rmtree(folder, ignore_errors=True)
