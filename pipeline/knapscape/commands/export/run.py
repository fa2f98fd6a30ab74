"""Export a run: check the request, choose the instances, and put the files in place."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from knapscape.commands.export.aslib import write_aslib
from knapscape.commands.export.instances import (
    write_csv,
    write_files,
    write_isa,
    write_json_file,
    write_own_files,
)
from knapscape.commands.export.ioh import write_ioh
from knapscape.commands.export.manifest import write_manifest
from knapscape.commands.export.selection import Selection, has_scores, select
from knapscape.commands.table import experiment_named
from knapscape.errors import require
from knapscape.files import expanded
from knapscape.folders.code_copy import config_with_code
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.io.writing import MANIFEST
from knapscape.problems.checked import problem_named
from knapscape.usercode.objects import load

log = logging.getLogger(__name__)

WRITERS = {"json": write_json_file, "csv": write_csv, "isa": write_isa, "aslib": write_aslib}
_OF_RESULTS = ("isa", "aslib", "ioh")  # the formats that hold no instances


def export(
    run: Run | str | Path,
    dest: str | Path,
    format: str,
    keep: int | None = None,
    problem: Any = None,
    solve: float | None = None,
) -> Path:
    """Write a finished run that has instances for another tool, and return `dest`.

    Args:
        run: The run, or its folder.
        dest: A new or empty folder. For csv and json it may be a new file with that suffix.
        format: json, csv, isa or aslib; a format of a built-in problem, such as kp; own, for the files of a
            user's `write`; or, for a sweep, ioh.
        keep: Write only this many instances, balanced over the targets and far apart in feature space. Of a
            `worst` run, the worst of each family.
        problem: For the format own, the problem of a run that was made with that object.
        solve: Seconds after which no further optimum is sought for the manifest. By default 10 for up to 100
            instances, and else 1.

    Raises `InputError` if the request cannot be met.
    """
    require(keep is None or keep >= 1, f"--keep must be at least 1, not {keep}")
    require(solve is None or solve >= 0, f"--solve must be 0 or more, not {solve}")
    run = Run.open(run.path if isinstance(run, Run) else run)
    _require_exportable(run)
    write = _writer(run, format, problem)
    dest = expanded(dest)
    single_file = format in ("csv", "json") and dest.suffix.lower() == f".{format}" and not dest.is_dir()
    options = ["--format", format, *(["--keep", str(keep)] if keep else [])]
    with _staging(dest, single_file) as folder:
        selection = select(run, keep)
        write(selection, folder)
        if format not in _OF_RESULTS:
            write_manifest(selection, folder / MANIFEST, options, solve)
    log.info("Exported %s of %s instances", f"{len(selection.rows):,}", f"{run.summary['instances']:,}")
    return dest


def _require_exportable(run: Run) -> None:
    command, status = run.summary["command"], run.summary["status"]
    advice = "export one of the runs inside it" if "stages" in run.summary else "export the sweep behind it"
    require(
        experiment_named(command).has_instances,
        f"{run.path} is a run of {command}, which has no instances; {advice}",
    )
    require(status == "finished", f"{run.path} is {status}; finish it with `knapscape resume`")


def _writer(run: Run, format: str, given: Any) -> Callable[[Selection, Path], None]:
    stored, command = StoredProblem.of(run), run.summary["command"]
    if format in stored.glossary.formats:
        return partial(write_files, format=format)
    if format == "ioh":
        require(
            command == "sweep",
            f"ioh holds the progress of EA runs, but {run.path} is a run of {command}; "
            "export a run of `knapscape sweep`",
        )
        return write_ioh
    if format in _OF_RESULTS:
        require(
            has_scores(run),
            f"{format} needs scores, and {run.path} has none: run `knapscape compare` on it, and export that",
        )
    if format in WRITERS:
        return WRITERS[format]
    formats = ", ".join([*stored.glossary.formats, *WRITERS])
    mistake = f"{run.path} is a run of {stored.name}, a problem without the format {format}: use {formats}"
    is_lost = f"problem {stored.name}" in run.config.get("objects", ()) and given is None
    require(not stored.at_hand and not (is_lost and format != "own"), mistake)
    require(
        not is_lost,
        f"{stored.name} was a Python object, which no run stores: hand it in again, as export(..., "
        "problem=...)",
    )
    if given is None:
        given = load("problem", stored.name, config_with_code(run)["plugin_dir"] or ".")
    problem = problem_named(stored.name, load("problem", given, ".") if isinstance(given, str) else given)
    require(problem.can("write"), f"{mistake}. For files of your own, give it write(instance, path)")
    require(format in ("own", (problem.definition.suffix or ".own")[1:]), f"{mistake}, own")
    require(
        problem.parameters == stored.parameters,
        f"the instances of {run.path} have the keys {', '.join(stored.parameters)}",
    )
    return partial(write_own_files, problem=problem)


def _require_free(dest: Path) -> None:
    require(
        not any(dest.iterdir()) if dest.is_dir() else not (dest.exists() or dest.is_symlink()),
        f"{dest} already exists, and an export overwrites nothing; choose a new name",
    )


@contextmanager
def _staging(dest: Path, single_file: bool) -> Iterator[Path]:
    """Yield a hidden folder on the file system of `dest`, and move its contents there on success.

    The manifest of a `single_file` goes beside it.
    """
    places = [dest, dest.with_name(f"{dest.name}.{MANIFEST}")] if single_file else [dest]
    for place in places:
        _require_free(place)
    nearest = next(path for path in (dest, *dest.absolute().parents) if path.exists())
    require(nearest.is_dir(), f"cannot create {dest}, because {nearest} is a file")
    with tempfile.TemporaryDirectory(prefix=".export-", dir=nearest) as temporary:
        folder = Path(temporary, "export")  # with the user's usual permissions, unlike its parent
        folder.mkdir()
        yield folder
        if nearest == dest:  # an empty folder is filled, not replaced: a shell may be standing in it
            for entry in list(folder.iterdir()):
                entry.rename(dest / entry.name)
        else:
            for place in places:
                _require_free(place)
            dest.parent.mkdir(parents=True, exist_ok=True)
            made = (
                sorted(folder.iterdir(), key=lambda entry: entry.name == MANIFEST)
                if single_file
                else [folder]
            )
            for entry, place in zip(made, places, strict=True):
                entry.rename(place)
