"""The one reader behind every command that takes instances."""

import logging
import math
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.errors import InputError, require
from pipeline.files import expanded
from pipeline.knapsack.features import features_of
from pipeline.knapsack.formats.cells import head_of
from pipeline.knapsack.formats.header import find_table
from pipeline.knapsack.formats.items import parse_items
from pipeline.knapsack.formats.parquet import MAGIC, parse_parquet
from pipeline.knapsack.formats.pisinger import is_pisinger, parse_pisinger
from pipeline.knapsack.formats.plain import parse_plain
from pipeline.knapsack.formats.sources import files_in, read_text, stem_of, unique_names
from pipeline.knapsack.formats.values import Floats, NotInstances, Parsed, exact_instances
from pipeline.knapsack.formats.wide import parse_features, parse_wide
from pipeline.knapsack.instance import MAX_TOTAL, InstanceSet
from pipeline.knapsack.parameters import FEATURES, HEURISTICS

log = logging.getLogger(__name__)

Source = str | PathLike[str]

_ORDERS = ("profit-weight", "weight-profit")
_TARGETS = {name.lower(): name for name in HEURISTICS} | {"default": "Def"}


def read_instances(
    *paths: Source, columns: str | None = None, capacity: float | str | None = None
) -> InstanceSet:
    """The instances in files, folders of files and run folders, in order and with unique names.

    `columns` is "profit-weight" or "weight-profit", for files of bare numbers. `capacity` is for tables that
    state none. Raises `InputError` with the file and line of the first mistake.
    """
    found = [
        (path, part)
        for path, part in _Reader(columns, capacity, needs_items=True).read(paths)
        if isinstance(part, InstanceSet)
    ]
    instances = InstanceSet.join([part for _, part in found])
    instances.names = unique_names([path for path, _ in found], [part.names for _, part in found])
    return instances


def read_features(
    *paths: Source, columns: str | None = None, capacity: float | str | None = None
) -> pd.DataFrame:
    """The eight features of each instance, its `target` if known, and a hash of it as `identity`.

    A file that stores all the features is taken at its word, and needs no items.
    """
    frames = []
    for _, part in _Reader(columns, capacity, needs_items=False).read(paths):
        if isinstance(part, pd.DataFrame):
            frames.append(part.assign(identity=pd.util.hash_pandas_object(part[list(FEATURES)], index=False)))
            continue
        frame = pd.DataFrame(_stored_features(part), columns=list(FEATURES))
        if "target" in part.table:
            frame["target"] = part.table["target"]
        frames.append(frame.assign(identity=part.identities()))
    return pd.concat(frames, ignore_index=True)


def real_features(instances: InstanceSet) -> Floats:
    """The features[instances, 8] computed from the items, in the units of their files."""
    features = features_of(instances.profits, instances.weights, instances.offsets, instances.capacities)
    has_unit = np.array(FEATURES) != "avg_eff"
    features[:, has_unit] /= 10 ** instances.decimals[:, None]
    return features


def _stored_features(instances: InstanceSet) -> Floats:
    """The features[instances, 8] as stored, and computed in the rows that lack one."""
    stored = instances.table.reindex(columns=list(FEATURES[1:])).apply(pd.to_numeric, errors="coerce")
    features = np.column_stack([instances.capacities / 10**instances.decimals, stored.to_numpy(float)])
    lacking = ~np.isfinite(features).all(axis=1)
    if lacking.any():
        features[lacking] = real_features(instances)[lacking]
    return features


class _Reader:
    """One reading of some paths. It gathers what must be said of them, so as to say each thing once."""

    def __init__(self, columns: str | None, capacity: float | str | None, *, needs_items: bool) -> None:
        require(columns in (None, *_ORDERS), f"--columns must be {' or '.join(_ORDERS)}, not {columns!r}")
        self.columns, self.needs_items = columns, needs_items
        self.capacity = None if capacity is None else _capacity_option(capacity)
        self.notes: dict[tuple[int, str], list[Path]] = {}

    def read(self, paths: tuple[Source, ...]) -> list[tuple[Path, InstanceSet | pd.DataFrame]]:
        require(paths, "name at least one file or folder of instances")
        try:
            parts = [part for path in paths for part in self._read_path(expanded(path))]
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        for (level, note), files in self.notes.items():
            more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
            log.log(level, "%s%s: %s", files[0], more, note)
        return parts

    def _read_path(self, path: Path) -> Iterator[tuple[Path, InstanceSet | pd.DataFrame]]:
        if not path.is_dir():
            yield path, self._read_file(path)
            return
        skipped, found = [], False
        for file in files_in(path):
            try:
                yield file, self._read_file(file)
                found = True
            except NotInstances as error:
                skipped.append(error)
        require(found, f"{path}: this folder holds no instances" + (f" ({skipped[0]})" if skipped else ""))
        for reason in skipped:
            log.warning("skipped %s", reason)

    def _read_file(self, path: Path) -> InstanceSet | pd.DataFrame:
        parsed = self._parse(path)
        table = parsed if isinstance(parsed, pd.DataFrame) else parsed.table
        if table is not None and "target" in table:
            table["target"] = _known_targets(table["target"])
        if isinstance(parsed, pd.DataFrame):
            return parsed

        if parsed.assumption is None:
            if self.columns:
                self._note(path, logging.INFO, "--columns does not apply, as the format fixes the order")
        elif self.columns:
            self._note(path, logging.INFO, f"read as {self.columns}, as --columns says")
        else:
            self._note(path, logging.WARNING, f"assumed {parsed.assumption}; --columns sets the order")
        if self.capacity is not None:
            stated = parsed.capacities.values
            parsed.capacities.values = np.where(np.isnan(stated), self.capacity, stated)
            if (parsed.capacities.values != self.capacity).any():
                self._note(path, logging.WARNING, "kept the capacity that the file states, not --capacity")
        return exact_instances(parsed)

    def _parse(self, path: Path) -> Parsed | pd.DataFrame:
        stem = stem_of(path)
        with path.open("rb") as file:
            if file.peek(len(MAGIC)).startswith(MAGIC):
                return parse_parquet(path, stem)
            text = read_text(path, file)
        head = head_of(text)
        table = find_table(path, text, head)
        if table is None:
            if is_pisinger(head):
                return parse_pisinger(path, text, stem)
            return parse_plain(path, text, head, stem, self.columns)
        del text  # the table has its own copy, and the file may be large
        if table.kind != "features":
            return (parse_wide if table.kind == "wide" else parse_items)(table, stem)
        if self.needs_items:
            raise NotInstances(
                f"{table.cells.place(table.header)}: this table has features but no items (`p_0`, `w_0`, …), "
                "which is enough only for coverage and PCA"
            )
        return parse_features(table)

    def _note(self, path: Path, level: int, note: str) -> None:
        self.notes.setdefault((level, note), []).append(path)


def _capacity_option(capacity: float | str) -> float:
    try:
        value = float(capacity)
    except (ValueError, OverflowError):
        value = math.nan
    require(
        0 <= value <= MAX_TOTAL,
        f"--capacity must be a number from 0 to 10^15, such as 26.9, not {capacity!r}",
    )
    return value


def _known_targets(targets: pd.Series) -> pd.Series:
    """The targets as text, with other spellings of the heuristics (`default_kp`, `MPW KP`) made ours."""
    spellings = {
        target: _TARGETS.get(str(target).lower().removesuffix("kp").rstrip("_- "), str(target))
        for target in targets.dropna().unique()
    }
    return targets.astype(object).map(spellings).astype(object)
