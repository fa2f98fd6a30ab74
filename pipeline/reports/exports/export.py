"""Export a run: check the request, choose the instances, and put the files in place."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pipeline.errors import require
from pipeline.files import expanded
from pipeline.problems import registry
from pipeline.reports.exports import FILE_FORMATS, FORMATS, TABLE_FORMATS
from pipeline.reports.exports.aslib import write_aslib
from pipeline.reports.exports.instances import write_csv, write_files
from pipeline.reports.exports.ioh import write_ioh
from pipeline.reports.exports.isa import write_isa
from pipeline.reports.exports.selection import select
from pipeline.reports.stored_problem import StoredProblem
from pipeline.runtime.folder import Run

log = logging.getLogger(__name__)

WRITERS = {"csv": write_csv, "isa": write_isa, "aslib": write_aslib, "ioh": write_ioh}


def export(run: Run | str | Path, dest: str | Path, format: str, keep: int | None = None) -> Path:
    """Write a finished `generate`, `evolve`, `worst` or `sweep` run for another tool, and return `dest`.

    Args:
        run: The run, or its folder.
        dest: A new or empty folder. For csv it may be a new file whose name ends in `.csv`.
        format: csv, isa or aslib; a format of the run's built-in problem, such as kp; or, for a sweep, ioh.
        keep: Write only this many instances, balanced over the targets and far apart in feature space.

    Raises `InputError` if the request cannot be met.
    """
    require(format in FORMATS, f"unknown format {format!r}: use {', '.join(FORMATS)}")
    require(keep is None or keep >= 1, f"--keep must be at least 1, not {keep}")
    run = Run.open(run.path if isinstance(run, Run) else run)
    _require_exportable(run, format)
    dest = expanded(dest)
    single_file = format == "csv" and dest.suffix.lower() == ".csv" and not dest.is_dir()
    with _staging(dest, single_file) as folder:
        selection = select(run, keep)
        WRITERS.get(format, partial(write_files, format=format))(selection, folder)
    log.info("Exported %s of %s instances", f"{len(selection.rows):,}", f"{run.summary['instances']:,}")
    return dest


def _require_exportable(run: Run, format: str) -> None:
    command, status = run.summary["command"], run.summary["status"]
    advice = "export one of the runs inside it" if command == "reproduce" else "export the sweep behind it"
    require(
        command in ("generate", "evolve", "worst", "sweep"),
        f"{run.path} is a run of {command}, which has no instances; {advice}",
    )
    require(status == "finished", f"{run.path} is {status}; finish it with `knapscape resume`")
    problem = StoredProblem.of(run).name
    formats = (*FILE_FORMATS.get(problem, ()), *TABLE_FORMATS)
    require(
        format in formats or (format == "ioh" and problem == registry.DEFAULT),  # which is what a sweep takes
        f"{run.path} is a run of {problem}, a problem without the format {format}: use {', '.join(formats)}",
    )
    require(
        format != "ioh" or command == "sweep",
        f"ioh holds the progress of EA runs, but {run.path} is a run of {command}; "
        f"export the run of `knapscape sweep {run.path}`",
    )


def _require_free(dest: Path) -> None:
    require(
        not any(dest.iterdir()) if dest.is_dir() else not (dest.exists() or dest.is_symlink()),
        f"{dest} already exists, and an export overwrites nothing; choose a new name",
    )


@contextmanager
def _staging(dest: Path, single_file: bool) -> Iterator[Path]:
    """Yield a hidden folder on the file system of `dest`, and move its contents there on success."""
    _require_free(dest)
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
            _require_free(dest)
            dest.parent.mkdir(parents=True, exist_ok=True)
            (next(folder.iterdir()) if single_file else folder).rename(dest)
