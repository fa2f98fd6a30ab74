"""From the paths that a user gives to the pages in them, and to names that tell their instances apart."""

import json
import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from knapscape.cautions import caution
from knapscape.errors import InputError, require
from knapscape.files import RUN_FORMAT, expanded
from knapscape.io.choices import Choices
from knapscape.io.decoding import SUFFIXES
from knapscape.io.page import Companion, LeftOut, NotInstances, Page, suffix_of
from knapscape.io.writing import MANIFEST, MANIFEST_START

log = logging.getLogger(__name__)

PagesOf = Callable[[Path, str, bool], list[Page]]
"""As `Reader.pages_of`."""


def read_paths(
    paths: Sequence[Any],
    pages_of: PagesOf,
    choices: Choices,
    read: Callable[[Page], Any],
    problem: str,
    first_lines: Mapping[str, str],
) -> list[tuple[Path, Any]]:
    """What `read` makes of each page in `paths`, with its file. Each path must hold some instances,
    though they may be `LeftOut`.

    A file or page that raises `NotInstances` is skipped with a warning. Equal remarks are logged once.
    `first_lines` has a pattern for each built-in problem, by which a page of another than `problem` is known.
    """
    require(paths, "name at least one file or folder of instances")
    found, skipped = list[tuple[Path, Any]](), list[NotInstances]()
    remarks: dict[tuple[str, int], dict[Path, None]] = {}
    for path in map(expanded, paths):
        before, reasons = len(found), list[NotInstances]()
        for page in _pages_in(path, pages_of, reasons):
            page.choices = choices
            try:
                found.append((page.path, read(page)))
                for remark in page.remarks.items():
                    remarks.setdefault(remark, {})[page.path] = None
            except LeftOut as error:
                reasons.append(error)
            except NotInstances as error:
                reasons.append(NotInstances(f"{error}{_other_problem(page, problem, first_lines)}"))
            except InputError as error:
                advice = ". If this is no instance file, move it out of the folder" if path.is_dir() else ""
                raise InputError(f"{error}{_other_problem(page, problem, first_lines) or advice}") from None
        is_left_out = reasons and all(isinstance(reason, LeftOut) for reason in reasons)
        if len(found) == before and not (is_left_out and len(paths) > 1):
            causes = [str(reason) for reason in reasons[:1]]
            alone = reasons and not path.is_dir()
            raise InputError(causes[0] if alone else "; ".join([f"{path} holds no instances", *causes]))
        skipped += reasons
    if not found:
        raise InputError(str(skipped[0]))
    for reason in skipped:
        if not isinstance(reason, Companion):
            caution(f"skipped {reason}")
    for (text, level), (first, *others) in remarks.items():
        more = f" and {len(others):,} more" if others else ""
        tell = caution if level >= logging.WARNING else log.info
        tell(f"{first}{more}: {text}")
    return found


def _other_problem(page: Page, own: str, first_lines: Mapping[str, str]) -> str:
    """A sentence that names the problem whose file a faulty page seems to be, unless that is our `own`."""
    head = "\n".join(line.strip()[:200] for line in page.head if line.strip()) + "\n"
    likely = [name for name, pattern in first_lines.items() if re.search(pattern, head)]
    likely = [page.problem] if page.problem else likely
    if own in likely or not likely:
        return ""
    options, keys = (" or ".join(word + name for name in likely) for word in ("--problem ", "problem="))
    advice = f"inspect and coverage take {options}, and the other commands take {keys}"
    return f". This looks like a file of another problem: {advice}"


def _pages_in(path: Path, pages_of: PagesOf, reasons: list[NotInstances]) -> Iterator[Page]:
    """The pages of each file in `path`. Why a file has none is added to `reasons`."""
    try:
        for file in _files_in(path):
            try:
                yield from pages_of(file, _stem_of(file), file == path)
            except NotInstances as error:
                reasons.append(error)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None


def _files_in(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The file `path`, or those in and below it by name, less hidden ones. A run is its instances.parquet."""
    summary = path / "summary.json"
    if not path.is_dir():
        yield path
    elif all(map(Path.is_file, (summary, path / "config.yaml"))) and b'"command"' in summary.read_bytes():
        yield _instances_of_run(path)
    elif (folder := path.resolve()) not in above:  # a link may lead back to a folder that is being read
        for entry in sorted(path.iterdir()):
            # Jooken's data set has a solver's output beside each test.in. It looks like a truncated instance.
            is_output = entry.suffix == ".out" and (path / "test.in").exists()
            if not entry.name.startswith(".") and not is_output and not _is_manifest(entry):
                yield from _files_in(entry, above | {folder})


def _is_manifest(path: Path) -> bool:
    if not (path.name.endswith(MANIFEST) and path.is_file()):
        return False
    with path.open("rb") as file:
        return file.read(len(MANIFEST_START)) == MANIFEST_START.encode()


def _instances_of_run(folder: Path) -> Path:
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        version, command, status = int(summary["format"]), summary["command"], summary["status"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder}: its summary.json is damaged. Name the instance files instead") from None
    if version > RUN_FORMAT:
        problem = f"this run has format {version}, and this knapscape reads up to {RUN_FORMAT}: upgrade it"
    elif (folder / "instances.parquet").is_file():
        return folder / "instances.parquet"
    elif status != "finished":
        problem = f"no instances yet, as its status is {status}. Wait, or finish it with `knapscape resume`"
    elif summary.get("instances") is not None:
        problem = "its instances.parquet is missing; restore it, or run the experiment again"
    else:
        problem = f"a run of {command} has no instances of its own. Name one that has, as of generate"
    raise InputError(f"{folder}: {problem}")


def _stem_of(path: Path) -> str:
    """What the instances of a file are called. If all such files share one name, it is their folder's."""
    if path.name in ("test.in", "instances.parquet") and (folder := _absolute(path).parent.name):
        return _printable(folder)
    name = path.stem if path.suffix.lower() == ".gz" else path.name
    return _printable(Path(name).stem if suffix_of(path) in SUFFIXES else name)


def unique_names(paths: Sequence[Path], names: Sequence[list[str]]) -> list[str]:
    """The `names` of each path's instances in one list, made to differ.

    A name that several files use gets as much of its file's path as tells them apart, and one that is
    still repeated gets a number.
    """
    pairs = [(file, name) for file, own in zip(map(_absolute, paths), names, strict=True) for name in own]
    users: dict[str, list[Path]] = {}
    for file, name in pairs:
        users.setdefault(name, []).append(file)
    prefixes = cache(_prefixes)
    shared = {name: prefixes(frozenset(files)) for name, files in users.items() if len(files) > 1}
    result = [shared[name][file] + name if name in shared else name for file, name in pairs]

    taken, repeats = set(result), Counter[str]()
    for index, name in enumerate(result):
        repeats[name] += 1
        while repeats[name] > 1 and f"{name}#{repeats[name]}" in taken:
            repeats[name] += 1
        if repeats[name] > 1:
            result[index] = f"{name}#{repeats[name]}"
    return result


def _prefixes(files: frozenset[Path]) -> dict[Path, str]:
    """A prefix for each file: its folder below the one that they share, or with its name if need be."""
    folders_differ = len({file.parent for file in files}) == len(files)
    places = {file: file.parent if folders_differ else file for file in files}
    common = len(Path(os.path.commonpath(places.values())).parts)
    return {file: _printable("/".join([*place.parts[common:], ""])) for file, place in places.items()}


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _printable(name: str) -> str:
    """A file's name as valid Unicode, which it need not be."""
    return name.encode(errors="replace").decode()
