"""The features of a set of instances that is on disk: a run, a table, or a built-in problem's own files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from knapscape.analysis.families import founders_of
from knapscape.analysis.margins import leads
from knapscape.analysis.relatives import searches_of
from knapscape.arrays import Floats
from knapscape.errors import InputError, require
from knapscape.files import expanded
from knapscape.folders.folder import CONFIG, SUMMARY, Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.io.reading import Reader
from knapscape.io.stored import StoredInstances
from knapscape.problems import registry
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.files import features_in, read_files, reader_of
from knapscape.problems.functions import values_of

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
            None if any(part is None for part in parts) else np.concatenate(parts) for parts in arrays
        ]
        return cls._make([*joined, None if tables[0] is None else pd.concat(tables)])


def not_at_hand(*arguments: Any) -> NoReturn:
    """Stands for the function of a feature that a user added to a run. Only its stored values can be used."""
    raise InputError("its function is not at hand")


def read_set(
    path: str | Path,
    problem: CheckedProblem | StoredProblem,
    features: Sequence[Feature],
    *,
    in_full: bool = False,
    **options: Any,
) -> MeasuredSet:
    """The instances at `path`, with the values of `features`.

    Args:
        path: A run, a file or a folder of files.
        problem: Their problem. With only a `StoredProblem`, no feature of a user's problem can be computed.
        features: Each is read from the column of its name, or computed if there is none.
        in_full: Compute the features that have a function even where a column has their name, and find the
            families and the leads.
        options: For the reader.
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
    at_hand = problem.at_hand if isinstance(problem, StoredProblem) else problem
    reader = problem.reader if isinstance(problem, StoredProblem) else reader_of(problem)
    files = read_files(reader, [path], features_suffice=True, **options)
    found = MeasuredSet.join([_measured(path, file, reader, at_hand, features, usable) for file in files])
    if not in_full:
        return found
    table = pd.concat([file.table for file in files], ignore_index=True)
    founders, known = _founders(files, table, is_run=run is not None), made_by or problem
    families = None if founders is None else found.identities[founders] + searches_of(table).astype(np.uint64)
    return found._replace(families=families, leads=leads(table, known.score_prefix, known.maximise))


def _founders(files: Sequence[StoredInstances], table: pd.DataFrame, is_run: bool) -> np.ndarray | None:
    """The row of each instance's founder. Each search that `table` states has its own families."""
    if is_run and "family" in table:
        _, firsts, families = np.unique(table["family"], return_index=True, return_inverse=True)
        return firsts[families]
    if any(file.instances is None for file in files):
        return None
    instances = [instance for file in files for instance in file.instances or ()]
    arrays = [list(map(np.ravel, values)) for values in zip(*instances, strict=False) if np.ndim(values[0])]
    columns = [
        pa.LargeListArray.from_arrays(np.cumsum([0, *map(len, rows)]), np.concatenate(rows))
        for rows in arrays
    ]
    return founders_of(columns, searches_of(table))


def run_at(path: str | Path) -> Run | None:
    """The run with instances that `path` is the folder or the table of. The reader says why one has none."""
    folder = expanded(path)
    folder = folder.parent if folder.name == INSTANCES else folder
    if not all((folder / name).is_file() for name in (SUMMARY, CONFIG, INSTANCES)):
        return None
    run = Run.open(folder)
    return run if run.summary["has_results"] else None  # it stopped between its table and its summary


def _measured(
    path: str | Path,
    file: StoredInstances,
    reader: Reader,
    problem: CheckedProblem | None,
    features: Sequence[Feature],
    usable: Sequence[bool],
) -> MeasuredSet:
    """One file's instances. `usable` says of each feature whether a column of its name holds its values."""
    names = [feature.name for feature in features]
    values = np.where(usable, file.numbers(names), np.nan)
    own = [place for place, feature in enumerate(features) if feature.function is None]
    if problem and file.instances and own:
        own_names = [names[place] for place in own]
        # A row that lacks one of the problem's features gets them all anew.
        is_incomplete = ~np.isfinite(values[:, own]).all(axis=1, keepdims=True)
        lacking = is_incomplete | np.isin(own_names, reader.unreliable_columns)
        if lacking.any():
            values[:, own] = np.where(lacking, features_in(file, problem, own_names), values[:, own])
    for place, feature in enumerate(features):
        if np.isfinite(values[:, place]).all():
            continue
        lack = f"{path} lacks values of the feature {feature.name}"
        require(
            file.instances,
            f"{lack}, and the instances ({', '.join(reader.parameters)}) to compute them. "
            "Choose features that all sets have, with features=[...]",
        )
        require(
            feature.function is not not_at_hand,
            f"{lack}: to compute them, give its function in features=[...]",
        )
        if not (problem and feature.function):
            raise InputError(f"{lack}: to compute them, give the problem with --problem NAME")
        values[:, place] = values_of(feature, problem, file.in_own_units)
    targets = file.table["target"] if "target" in file.table else pd.Series("", file.table.index)
    if file.instances:
        hashes = file.identities()
    else:
        hashes = pd.util.hash_pandas_object(pd.DataFrame(values), index=False).to_numpy()
    return MeasuredSet(values, targets.astype(object).fillna("").to_numpy(str), hashes)
