"""From the paths that a user gives to files, their text, and names that tell their instances apart."""

import io
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pipeline.errors import InputError, require
from pipeline.files import RUN_FORMAT
from pipeline.knapsack.formats.values import NotInstances

MAX_TEXT_BYTES = 10**9

_SUFFIXES = {".csv", ".dat", ".in", ".kp", ".parquet", ".tsv", ".txt"}


def files_in(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files in and below `folder` by name, less hidden ones. A run counts as its instances.parquet."""
    if (folder / "summary.json").is_file() and (folder / "config.yaml").is_file():
        yield _instances_of_run(folder)
    elif folder.resolve() not in above:  # a link may lead back to a folder that is being read
        for path in sorted(folder.iterdir()):
            # A solver's output beside one of Jooken's test.in would look like a truncated instance.
            if not path.name.startswith(".") and not (
                path.suffix == ".out" and (folder / "test.in").exists()
            ):
                yield from files_in(path, above | {folder.resolve()}) if path.is_dir() else [path]


def _instances_of_run(folder: Path) -> Path:
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        version, command, status = int(summary["format"]), summary["command"], summary["status"]
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder}: its summary.json is damaged, or not that of a run. Name the instance files themselves"
        ) from None
    require(
        version <= RUN_FORMAT,
        f"{folder} has format {version}, and this knapscape reads up to {RUN_FORMAT}: upgrade it",
    )
    path = folder / "instances.parquet"
    if path.is_file():
        return path
    require(
        command in ("evolve", "generate", "sweep"),
        f"{folder}: a run of {command} has no instances of its own. Name a run of evolve, generate or sweep",
    )
    require(
        status == "finished",
        f"{folder}: this run has no instances yet, as its status is {status}. "
        "Wait for it, or finish it with `knapscape resume`",
    )
    raise InputError(f"{path} is missing; restore it, or run the experiment again")


def stem_of(path: Path) -> str:
    """What the instances of a file are called. Jooken's files and our own all have one name."""
    if path.name in ("test.in", "instances.parquet") and (folder := _absolute(path).parent.name):
        stem = folder
    else:
        stem = path.stem if path.suffix.lower() in _SUFFIXES else path.name
    return _printable(stem)


def read_text(path: Path, file: io.BufferedReader) -> str:
    """The text of an open file, with any line ending as `\\n`."""
    if os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: a text file may have {MAX_TEXT_BYTES:,} bytes; split it, or use Parquet")
    advice = "Save it as text in UTF-8 (in a spreadsheet: CSV UTF-8)"
    try:
        with io.TextIOWrapper(file, encoding="utf-8-sig") as stream:
            text = stream.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise NotInstances(f"{path}, line {line}: this is not UTF-8 text. {advice}") from None
    if (zero := text.find("\0")) >= 0:
        line = text.count("\n", 0, zero) + 1
        raise NotInstances(f"{path}, line {line}: this is binary data or UTF-16. {advice}")
    if not text or text.isspace():
        raise NotInstances(f"{path}, line 1: the file is empty")
    return text


def unique_names(paths: Sequence[Path], names: Sequence[list[str]]) -> list[str]:
    """The `names` of each path's instances in one list, made to differ.

    A name that several files use gets as much of its file's path as tells them apart, and one that is
    still repeated gets a number.
    """
    users: dict[str, list[Path]] = {}
    for path, own in zip(paths, names, strict=True):
        absolute = _absolute(path)
        for name in dict.fromkeys(own):
            users.setdefault(name, []).append(absolute)
    labels = {}
    for group in {tuple(files) for files in users.values() if len(files) > 1}:
        labels[group] = _labels(group)
    shared = {name: labels[tuple(files)] for name, files in users.items() if len(files) > 1}
    result = []
    for path, own in zip(paths, names, strict=True):
        absolute = _absolute(path)
        result += [shared[name][absolute] + name if name in shared else name for name in own]

    taken, repeats = set(result), Counter[str]()
    if len(taken) < len(result):
        for index, name in enumerate(result):
            repeats[name] += 1
            if repeats[name] > 1:
                while f"{name}#{repeats[name]}" in taken:
                    repeats[name] += 1
                result[index] = f"{name}#{repeats[name]}"
                taken.add(result[index])
    return result


def _labels(files: tuple[Path, ...]) -> dict[Path, str]:
    """A prefix for each file: its folder below the one that they share, or with its name if need be."""
    distinct = set(files)
    folders = {file.parent for file in distinct}
    places = {file: file.parent if len(folders) == len(distinct) else file for file in distinct}
    common = len(Path(os.path.commonpath(places.values())).parts)
    return {
        file: _printable("".join(f"{part}/" for part in place.parts[common:]))
        for file, place in places.items()
    }


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _printable(name: str) -> str:
    """A file's name as valid Unicode, which it need not be."""
    return name.encode(errors="replace").decode()
