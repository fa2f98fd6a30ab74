"""The features of a set of instances that is on disk: a run, a table, or a built-in problem's own files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.errors import InputError, require
from pipeline.files import expanded
from pipeline.problems import registry
from pipeline.problems.functions import values_of
from pipeline.problems.own import OwnProblem
from pipeline.problems.protocol import Feature, Floats, Problem
from pipeline.problems.stored import StoredInstances, read_parquet
from pipeline.reports.margins import leads
from pipeline.reports.relatives import searches_of
from pipeline.reports.stored_problem import StoredProblem
from pipeline.runtime.folder import CONFIG, SUMMARY, Run
from pipeline.search.families import founders_of

INSTANCES = "instances.parquet"


class MeasuredSet(NamedTuple):
    """A set of instances, with an entry for each in every member."""

    values: Floats
    """Shape (instances, features)."""
    targets: np.ndarray
    """The solver that each was made for, or "" where that is not known."""
    identities: np.ndarray
    """Hashes, which are equal for copies of one instance."""
    families: np.ndarray | None = None
    """A hash of each one's founder and search. None unless asked for, and if a file has only features."""
    leads: pd.DataFrame | None = None
    """As `margins.leads` gives them, for the instances whose file states them. None unless asked for."""

    @classmethod
    def join(cls, sets: Sequence["MeasuredSet"]) -> "MeasuredSet":
        """One or more sets, one after the other."""
        *arrays, tables = zip(*sets, strict=True)
        joined: Any = [
            None if any(each is None for each in parts) else np.concatenate(parts) for parts in arrays
        ]
        return cls._make([*joined, None if tables[0] is None else pd.concat(tables)])


def not_at_hand(*arguments: Any) -> NoReturn:
    """Stands for the function of a feature that a user added to a run. Only its stored values can be used."""
    raise InputError("its function is not at hand")


def read_feature_values(path: str | Path, problem: Problem, features: Sequence[Feature]) -> Floats:
    """The `features` of the instances at `path`, shape (instances, features): as stored, or else computed."""
    return read_set(path, problem, features).values


def read_set(
    path: str | Path,
    problem: Problem | StoredProblem,
    features: Sequence[Feature],
    *,
    in_full: bool = False,
    **options: Any,
) -> MeasuredSet:
    """The instances at `path`, with the values of `features`.

    Args:
        path: A run folder or a Parquet table. For a built-in problem also one of its files, or a folder.
        problem: Their problem. With only a `StoredProblem`, no feature of a user's problem can be computed.
        features: Each is read from the column of its name, or computed if there is none.
        in_full: Compute the features that have a function even where a column has their name, and find the
            families and the leads.
        options: For a built-in problem's reader.
    """
    run = run_at(path)
    made_by = StoredProblem.of(run) if run else None
    if made_by is not None:
        built_in = {made_by.name, problem.name} & set(registry.BUILT_IN)
        require(
            made_by.name == problem.name if built_in else made_by.parameters == problem.parameters,
            f"{path} is a run of the problem {made_by.name}, not of {problem.name}",
        )
    # A user's function may have the name of one of the problem's features. Neither may pass for the other.
    usable = []
    for name, function in features:
        if made_by is not None and name in made_by.features:
            is_added = name in made_by.added_features
        else:
            is_added = name not in problem.features or name in getattr(problem, "added_features", ())
        is_called = in_full and function not in (None, not_at_hand)
        usable.append(is_added == (function is not None) and not is_called)
    files = _files(path, problem, options)
    found = MeasuredSet.join([_measured(path, file, problem, features, usable) for file in files])
    if not in_full:
        return found
    table = pd.concat([file.table for file in files], ignore_index=True)
    founders = _founders(files, table, is_run=run is not None and run.summary["command"] != "sweep")
    return found._replace(
        families=None
        if founders is None
        else found.identities[founders] + searches_of(table).astype(np.uint64),
        leads=leads(table, (made_by or problem).score_prefix, (made_by or problem).maximise),
    )


def _founders(files: Sequence[StoredInstances], table: pd.DataFrame, is_run: bool) -> np.ndarray | None:
    """The row of each instance's founder. Each search that `table` states has its own families."""
    if is_run and "family" in table:
        _, firsts, families = np.unique(table["family"], return_index=True, return_inverse=True)
        return firsts[families]
    if not all(file.arguments for file in files):
        return None
    instances = [each for file in files for each in cast(Any, file.arguments)()]
    arrays = [list(map(np.ravel, values)) for values in zip(*instances, strict=True) if np.ndim(values[0])]
    columns = [
        pa.LargeListArray.from_arrays(np.cumsum([0, *map(len, each)]), np.concatenate(each))
        for each in arrays
    ]
    return founders_of(columns, searches_of(table))


def run_at(path: str | Path) -> Run | None:
    """The run with instances that `path` is the folder or the table of, if it is."""
    folder = expanded(path)
    folder = folder.parent if folder.name == INSTANCES else folder
    if not all((folder / name).is_file() for name in (SUMMARY, CONFIG)):
        return None
    run = Run.open(folder)
    command, status = run.summary["command"], run.summary["status"]
    require(
        command in ("evolve", "generate", "worst", "sweep"),
        f"{folder}: a run of {command} has no instances of its own. "
        "Name a run of evolve, generate, worst or sweep",
    )
    if (folder / INSTANCES).is_file():
        return run if "instances" in run.summary else None  # it stopped between its table and its summary
    require(
        status == "finished",
        f"{folder}: no instances yet, as its status is {status}. Wait, or finish it with `knapscape resume`",
    )
    raise InputError(f"{folder}: its {INSTANCES} is missing; restore it, or run the experiment again")


def _files(
    path: str | Path, problem: Problem | StoredProblem, options: dict[str, Any]
) -> list[StoredInstances]:
    if problem.name in registry.BUILT_IN:
        return registry.part(problem.name, "files").read(path, **options)
    for option, value in options.items():
        require(value is None, f"--{option} has no effect on the problem {problem.name}")
    table = expanded(path)
    require(table.exists(), f"{path} does not exist")
    file = table / INSTANCES if (table / INSTANCES).is_file() else table
    return [read_parquet(file, problem.parameters, problem if isinstance(problem, OwnProblem) else None)]


def _measured(
    path: str | Path,
    file: StoredInstances,
    problem: Problem | StoredProblem,
    features: Sequence[Feature],
    usable: Sequence[bool],
) -> MeasuredSet:
    """One file's instances. `usable` says of each feature whether a column of its name holds its values."""
    names = [feature.name for feature in features]
    values = np.where(usable, file.numbers(names), np.nan)
    if own := [place for place, feature in enumerate(features) if feature.function is None]:
        values[:, own] = file.completed([names[place] for place in own], values[:, own])
    for place, feature in enumerate(features):
        if np.isfinite(values[:, place]).all():
            continue
        lack = f"{path} lacks values of the feature {feature.name}"
        require(
            file.arguments,
            f"{lack}, and the instances ({', '.join(problem.parameters)}) to compute them. "
            "Choose features that all sets have, with features=[...]",
        )
        require(
            feature.function is not not_at_hand,
            f"{lack}: to compute them, give its function in features=[...]",
        )
        require(feature.function, f"{lack}: to compute them, give the problem with --problem NAME")
        values[:, place] = values_of(feature, cast(Problem, problem), cast(Any, file.arguments))
    targets = file.table["target"] if "target" in file.table else pd.Series("", file.table.index)
    return MeasuredSet(values, targets.astype(object).fillna("").to_numpy(str), file.hashes(values))
