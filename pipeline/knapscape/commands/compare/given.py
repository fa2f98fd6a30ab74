"""The instances of a comparison: their names, sets and known scores, and their seeds and orders."""

import functools
import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.arrays import Floats
from knapscape.cautions import caution
from knapscape.commands.compare.known import known_scores
from knapscape.commands.compare.tasks import in_order
from knapscape.config.schema import Config
from knapscape.errors import InputError, require
from knapscape.files import expanded, replacing
from knapscape.folders.folder import HANDED_IN, runs_in
from knapscape.io.stored import KNOWN, StoredInstances
from knapscape.kernels.seeds import seed_for
from knapscape.problems import registry
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.files import read_files, reader_of
from knapscape.problems.storage import Storage
from knapscape.reporting.tables import counted
from knapscape.solvers.solver import Arguments, Solver

MOST_INSTANCES = 100_000

_LABELS = ("name", "set", "target", "repeat", "break", KNOWN)
_FEWEST_SORTED = 8  # fewer items may be in order by chance
_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Given:
    """Instances of `problem`. The table of their `file` has `name`, `set` and `best_known`."""

    problem: CheckedProblem
    file: StoredInstances

    def __len__(self) -> int:
        return len(self.file.table)

    @property
    def instances(self) -> Sequence[Arguments]:
        """As solvers get them. Their scores are `file.factors` times those in the units of their files."""
        return self.file.instances or ()

    @functools.cached_property
    def names(self) -> list[str]:
        return self.file.table["name"].tolist()

    @functools.cached_property
    def known(self) -> Floats:
        """The best known score of each, or NaN."""
        return self.file.numbers([KNOWN])[:, 0]

    @functools.cached_property
    def identities(self) -> np.ndarray:
        return self.file.identities()

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        """How many numbers each one has."""
        return np.array([sum(map(np.size, instance)) for instance in self.instances])

    def digest(self) -> str:
        """Of all that bears on the results."""
        labels = repr([self.names, self.file.table["set"].tolist()]).encode()
        return hashlib.sha256(labels + self.identities.tobytes() + self.known.tobytes()).hexdigest()

    def columns(self) -> dict[str, pa.Array]:
        """The instances in the units of their files, as a table holds them."""
        return instance_columns(self.problem, self.file.in_own_units(copies=False))

    def labels(self) -> dict[str, pa.Array]:
        """What is said of each instance, as a table holds it."""
        table = self.file.table
        labels = {key: pa.array(table[key].tolist(), pa.string()) for key in ("name", "set")}
        if "target" in table and table["target"].notna().any():
            labels["target"] = pa.array(table["target"].astype("string"), pa.string())
        if "repeat" in table and table["repeat"].notna().any():
            labels["repeat"] = pa.array(self.file.numbers(["repeat"])[:, 0], from_pandas=True)
        return labels | {KNOWN: pa.array(self.known, from_pandas=True)}

    def keep(self, folder: Path, features: Mapping[str, Floats] | None = None) -> None:
        """Write them into a run's `folder`, with a column for each of any `features`."""
        with replacing(folder / HANDED_IN) as temporary:
            pq.write_table(pa.table({**(features or {}), **self.labels(), **self.columns()}), temporary)

    @staticmethod
    def kept_for(config: Config) -> list[Path]:
        """The file that the run of `config` has kept, or else the one that it is like. Or none."""
        folders = [folder for folder in (config.out, config.like) if folder]
        return [path for folder in folders if (path := Path(folder, HANDED_IN)).is_file()][:1]

    def orders(self) -> dict[str, int]:
        """How many instances have their first list sorted "falling" or "rising", or "grouped" by value."""
        counts = dict.fromkeys(("falling", "rising", "grouped"), 0)
        for instance in self.instances:
            values = next((value for value in instance if np.ndim(value) == 1), ())
            if len(values) >= _FEWEST_SORTED:
                steps = np.diff(np.asarray(values, float))
                ups, downs = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
                if bool(ups) != bool(downs):
                    counts["rising" if ups else "falling"] += 1
                elif ups and 2 * (ups + downs) < len(values) and ups + downs + 1 == len(np.unique(values)):
                    counts["grouped"] += 1
        return counts


def read_given(
    problem: CheckedProblem,
    config: Config,
    solvers: Sequence[Solver] = (),
    known: Any = None,
    most: int | None = None,
) -> Given:
    """The instances that `config` names or holds, less those that one of the `solvers` cannot take.

    Any `known` scores by name stand in for `compare.known`. Of more instances, a random `most` are taken.
    """
    takes_large = bool(solvers) and all(
        solver.name in config.solver.commands or not solver.takes_optional_keys for solver in solvers
    )
    if config.instances:
        file = _from_dicts(problem, config.instances)
    else:
        paths: Sequence[Any] = config.files or Given.kept_for(config)
        require(paths, "name the instances: files, folders of them or runs, as in: knapscape compare PATH")
        _require_same_problem(problem, paths)
        options = {"columns": config.columns, "capacity": config.capacity, "takes_large": takes_large}
        file = _with_sets(read_files(reader_of(problem), paths, **options))
    if most and len(file.table) > most:
        caution(f"Of your {len(file.table):,} instances, a random {most:,} were taken.")
        file = _rows_of(file, np.sort(np.random.default_rng(0).permutation(len(file.table))[:most]).tolist())
    require(
        len(file.table) <= MOST_INSTANCES,
        f"there are {len(file.table):,} instances, and the limit is {MOST_INSTANCES:,}",
    )
    labels = [label for label in _LABELS if label in file.table and label not in problem.parameters]
    table = file.table[labels].assign(**{KNOWN: file.numbers([KNOWN])[:, 0]})
    if source := known or config.compare.known:
        stated = known_scores(source, table["name"].tolist())
        table[KNOWN] = np.where(np.isnan(stated), table[KNOWN], stated)
    given = Given(problem, _usable(problem, replace(file, table=table), solvers))
    if config.compare.shuffles:
        _require_shuffles(given, config.seed)
    return given


def call_seeds(root: int, identities: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """The seed of each of some calls. All solvers get the same, and no other instance has a bearing on it."""
    mixed = (identities ^ np.uint64(seed_for(root, "calls"))) + runs.astype(np.uint64) * np.uint64(2**62 // 3)
    return (pd.util.hash_array(mixed) >> np.uint64(33)).astype(np.int64)


def instance_columns(problem: CheckedProblem, instances: Sequence[Arguments]) -> dict[str, pa.Array]:
    """A column for each key. Where instances differ in a key's axes or lack it, they get more, or nothing."""
    keys, uniform = problem.keys[: max(map(len, instances), default=len(problem.parameters))], []
    for place in range(len(keys)):
        values = [np.asarray(instance[place] if place < len(instance) else []) for instance in instances]
        axes = max((value.ndim for value in values), default=0)
        uniform.append(
            [
                value if value.ndim == axes or not value.size else np.array(value, ndmin=axes)
                for value in values
            ]
        )
    examples = [dict(zip(keys, values, strict=True)) for values in zip(*uniform, strict=True)]
    storage = Storage(examples) if examples else problem.storage
    return storage.columns(storage.pack(list(zip(*uniform, strict=True))))


def _from_dicts(problem: CheckedProblem, records: Sequence[Mapping[str, Any]]) -> StoredInstances:
    require(
        len(records) <= MOST_INSTANCES,
        f"there are {len(records):,} instances, and the limit is {MOST_INSTANCES:,}",
    )
    typed = []
    for row, record in enumerate(records):
        keys = ", ".join(problem.parameters)
        require(
            problem.has_keys(record),
            f"files[{row}] is no instance of {problem.name}: it needs the keys {keys}",
        )
        try:
            typed.append(problem.typed(record))
        except ValueError as error:
            raise InputError(f"files[{row}] is no instance of {problem.name}: {error}") from None
    table = pd.DataFrame(
        {
            "name": [str(record.get("name", f"instance_{row}")) for row, record in enumerate(records)],
            "set": [str(record.get("set", "given")) for record in records],
            KNOWN: [record.get(KNOWN) for record in records],
        }
    )
    for name in table["name"][table["name"].duplicated()][:1]:
        raise InputError(f"two of the instances have the name {name!r}")
    instances, scales = zip(*typed, strict=True)
    return StoredInstances(table, instances, np.array(scales))


def _require_same_problem(problem: CheckedProblem, paths: Sequence[Any]) -> None:
    for run in (run for path in paths for run in runs_in(expanded(path))):
        other = run.summary.get("problem", problem.name)
        is_alike = not {other, problem.name} & set(registry.BUILT_IN)  # the reader checks a user's keys
        require(
            other == problem.name or is_alike,
            f"{run.path} is a run of the problem {other}, not of {problem.name}",
        )


def _with_sets(files: Sequence[StoredInstances]) -> StoredInstances:
    """A file of several instances is a set, and so are the files of single ones in one folder."""
    places, counts = [], [len(file.table) for file in files]
    for file, count in zip(files, counts, strict=True):
        path = Path(os.path.normpath(Path(file.path or "").absolute()))
        is_alone = count == 1 and path.name != "instances.parquet"
        place = path.parent if is_alone or path.name in ("instances.parquet", "instances.csv") else path
        is_own_folder = is_alone and file.table["name"].iloc[0].rpartition("/")[2] == place.name
        places.append(place.parent if is_own_folder and path.name == "test.in" else place)
    distinct = list(dict.fromkeys(places))
    names = {place: place.name.partition(".")[0] if place.is_file() else place.name for place in distinct}
    if len(set(names.values())) < len(distinct):
        common = os.path.commonpath([place.parent for place in distinct])
        names = {place: str(place.relative_to(common)) for place in distinct}
    joined = StoredInstances.joined(files)
    sets = pd.Series(np.repeat(np.array([names[place] for place in places], object), counts))
    stated = joined.table["set"].astype(object) if "set" in joined.table else sets
    joined.table["set"] = stated.where(stated.notna(), sets).map(
        lambda name: str(name).encode(errors="replace").decode()
    )
    return joined


def _usable(problem: CheckedProblem, file: StoredInstances, solvers: Sequence[Solver]) -> StoredInstances:
    """All solvers must get the same instances, so one that some solver cannot take is left out for all."""
    instances, limited = (
        file.instances or (),
        [solver.name for solver in solvers if not solver.takes_optional_keys],
    )
    if not limited or all(len(instance) == len(problem.parameters) for instance in instances):
        return file
    reasons = list(map(problem.needs_optional_keys, instances))
    names, kept = file.table["name"].tolist(), [row for row, reason in enumerate(reasons) if not reason]
    if left_out := [row for row, reason in enumerate(reasons) if reason]:
        cause = (
            f"{limited[0]} cannot take {', '.join(names[row] for row in left_out)}: {reasons[left_out[0]]}"
        )
        require(kept, cause)
        caution(f"Left out {counted(len(left_out), 'instance')}, because {cause}.")
    if partly := [names[row] for row in kept if len(instances[row]) > len(problem.parameters)]:
        caution(
            f"{', '.join(limited[:_SHOWN])} did not get the {problem.keys[-1]} by which solutions were "
            f"scored on {counted(len(partly), 'instance')}, such as {partly[0]}."
        )
    return _rows_of(file, kept)


def _rows_of(file: StoredInstances, rows: list[int]) -> StoredInstances:
    instances, table = file.instances or (), file.table.iloc[rows].reset_index(drop=True)
    return StoredInstances(table, [instances[row] for row in rows], file.factors[rows])


def _require_shuffles(given: Given, seed: int) -> None:
    problem = given.problem
    has_items = problem.can("shuffled") and (problem.fields is None or problem.fields.items)
    advice = "give it shuffled(instance, rng), which returns the same instance in another order"
    require(
        has_items, f"compare.shuffles needs to know the items of {problem.name}: declare fields, or {advice}"
    )
    for name, instance in zip(given.names[:_SHOWN], given.instances, strict=False):
        require(
            problem.is_valid(in_order(problem, instance, seed, 0, 0)),
            f"{name} is not valid with its items in another order: leave out compare.shuffles, or {advice}",
        )
