"""`code/` in a run folder: a copy of the user's code that ran. It stands in where the original is gone."""

import hashlib
import importlib.util
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from knapscape.files import write_text
from knapscape.folders.folder import Run

CODE = "code"
OBJECTS_SOURCE = "objects.txt"
_LARGEST_COPY = 50 * 2**20  # bytes; of a larger program only the digest is kept


def file_digest(file: Path) -> str:
    """The SHA-256 of its bytes."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_copy(run: Path, files: Mapping[str, Path], sources: Mapping[str, list[str]]) -> None:
    """Copy `files` under their names, and write the `sources` of each object under its label."""
    for name, file in files.items():
        if file.stat().st_size <= _LARGEST_COPY:
            (run / CODE / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, run / CODE / name)
    if sources:
        (run / CODE).mkdir(exist_ok=True)
        parts = [
            "\n\n".join([f"# {label}", *(texts or ["# Its source is not at hand."])])
            for label, texts in sources.items()
        ]
        write_text(run / CODE / OBJECTS_SOURCE, "\n\n\n".join(parts) + "\n")


def config_with_code(run: Run, unchanged: bool = False) -> dict[str, Any]:
    """The configuration of `run`, with a `plugin_dir` in which its code is found on this machine.

    That is the original folder, or else the working directory, or else the run's own copy. If `unchanged`,
    the working directory serves only if its files are those that ran.
    """
    config, files = run.config, run.summary["code"].get("files", {})
    if not files or all(
        Path(config["plugin_dir"] or ".", name).is_file() or _is_importable(name) for name in files
    ):
        return config
    here = all(
        Path(name).is_file() and (not unchanged or file_digest(Path(name)) == digest)
        for name, digest in files.items()
    )
    if here or (run.path / CODE).is_dir():
        config["plugin_dir"] = str(Path.cwd() if here else (run.path / CODE).absolute())
    return config


def _is_importable(name: str) -> bool:
    """Whether Python finds the module of the file `name` by itself, as on PYTHONPATH."""
    if not name.endswith(".py"):
        return False
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(Path(name).parts[0].removesuffix(".py"))
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        return any(place and Path(place).exists() for place in places)
    return False
