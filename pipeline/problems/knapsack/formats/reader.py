"""The one reader behind every command that takes knapsack instances."""

import functools
import logging
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.errors import require
from pipeline.problems.formats.choices import parse_choices
from pipeline.problems.formats.items import with_given
from pipeline.problems.formats.other_columns import refuse_other_lists
from pipeline.problems.formats.page import NotInstances, Page
from pipeline.problems.formats.sources import read_paths, unique_names
from pipeline.problems.formats.table import Table
from pipeline.problems.formats.totals import split_totals
from pipeline.problems.knapsack.features import features_of
from pipeline.problems.knapsack.formats.items import parse_items
from pipeline.problems.knapsack.formats.parquet import parse_rows, read_parquet
from pipeline.problems.knapsack.formats.pisinger import is_pisinger, parse_pisinger
from pipeline.problems.knapsack.formats.plain import parse_plain
from pipeline.problems.knapsack.formats.titles import HEADERS
from pipeline.problems.knapsack.formats.values import Floats, Parsed, exact_instances
from pipeline.problems.knapsack.formats.wide import parse_features, parse_wide
from pipeline.problems.knapsack.instance import MAX_TOTAL, InstanceSet, Integers
from pipeline.problems.knapsack.multidimensional import parquet as several
from pipeline.problems.knapsack.multidimensional.instance import AnyInstance, MixedSet, as_set, rows_of
from pipeline.problems.knapsack.multidimensional.items import parse_several
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS, STANDARD_FEATURES
from pipeline.problems.knapsack.structure import structure_of
from pipeline.problems.protocol import Arguments
from pipeline.problems.stored import StoredInstances

Source = str | PathLike[str]
Capacity = float | str | Sequence[float] | None

_NO_CAPACITY = "--capacity must be a number from 0 to 10^15, such as 26.9, not {!r}"
_ORDERS = ("profit-weight", "weight-profit")
_WITH_UNIT = ("capacity", "max_p", "max_w", "min_p", "min_w", "mean", "std", "mean_p", "mean_w")
_TARGETS = {name.lower(): name for name in HEURISTICS} | {"default": "Def"}


def read_instances(
    *paths: Source, columns: str | None = None, capacity: Capacity = None
) -> InstanceSet | MixedSet:
    """The instances in files, folders of files and run folders, in order and with unique names.

    Each has `name`, `profits`, `weights`, `capacity` and `decimals`. With several constraints, `weights` has
    a row and `capacity` a number for each. Raises `InputError` with the file and line of the first mistake.

    Args:
        paths: The files and folders.
        columns: What the files leave open, with commas between: "profit-weight" or "weight-profit" for bare
            numbers, "TITLE=ignore", "TITLE=count", "totals=skip", "totals=keep", "decimal=point" or
            "decimal=comma".
        capacity: For tables that state none. For several columns of weights, a list.
    """
    files, parts = zip(*_read(paths, columns, capacity, needs_items=True), strict=True)
    for part in parts:
        _respell_targets(part.table, part.names)
    instances = (MixedSet if any(isinstance(part, MixedSet) for part in parts) else InstanceSet).join(parts)
    instances.names = unique_names(files, [part.names for part in parts])
    return instances


def read_stored(
    *paths: Source, columns: str | None = None, capacity: Capacity = None
) -> list[StoredInstances]:
    """What each file in `paths` holds, as for `read_instances`. A table of features needs no items."""
    found = _read(paths, columns, capacity, needs_items=False)
    for file, part in found:
        require(not isinstance(part, MixedSet), f"{file}: only sweep and inspect take several constraints")
    return [
        StoredInstances(_respell_targets(part, ())) if isinstance(part, pd.DataFrame) else _stored(part)
        for _, part in found
    ]


def instances_in(path: Path, table: pa.Table, rows: Integers, stem: str) -> InstanceSet | MixedSet:
    """The instances in `table`, which holds the `rows` of the Parquet file at `path`."""
    if several.has_several(table):
        return several.instances_in(path, table, rows, stem)
    return exact_instances(parse_rows(path, table, rows, stem))


def real_features(instances: InstanceSet, names: Sequence[str] = STANDARD_FEATURES) -> Floats:
    """The features[instances, names] computed from the items, in the units of their files."""
    arrays = instances.profits, instances.weights, instances.offsets, instances.capacities
    features = features_of(*arrays)
    if not set(names) <= set(STANDARD_FEATURES):
        features = np.hstack([features, structure_of(*arrays)])
    features = features[:, [FEATURES.index(name) for name in names]]
    features[:, np.isin(names, _WITH_UNIT)] /= 10 ** instances.decimals[:, None]
    return features


def _stored(instances: InstanceSet) -> StoredInstances:
    def arguments() -> list[Arguments]:
        """In the units of the file: integers, or floats for an instance that has decimals."""
        return [
            (each.profits / 10**each.decimals, each.weights / 10**each.decimals, each.real(each.capacity))
            if each.decimals
            else (each.profits.copy(), each.weights.copy(), each.capacity)
            for each in instances
        ]

    table = _respell_targets(instances.table, instances.names)
    table = table.assign(name=list(instances.names), capacity=instances.capacities / 10**instances.decimals)
    # A file's `correlation` is often the setting of its generator, as in the table of a sweep.
    measure, unreliable = functools.partial(real_features, instances), FEATURES[len(STANDARD_FEATURES) :]
    return StoredInstances(table, instances.identities(), arguments, measure, unreliable)


def _read(paths: Sequence[Source], columns: str | None, capacity: Any, needs_items: bool) -> list[Any]:
    """The file of each page, and what the page holds: a set of instances, or a frame of features alone."""
    choices = parse_choices(columns, "knapsack", _ORDERS)
    listed = re.split(r"[,;\s]+", capacity.strip("[] ")) if isinstance(capacity, str) else capacity
    grouped = isinstance(capacity, str) and re.search(r"\d,0\d", capacity)
    require(not grouped, f"--capacity {capacity}: write numbers without commas, which separate capacities")
    try:
        given = [] if capacity is None else list(map(float, np.ravel(listed)))
    except (ValueError, OverflowError, TypeError):
        given = [-1]
    require(all(0 <= each <= MAX_TOTAL for each in given), _NO_CAPACITY.format(capacity))
    return read_paths(paths, HEADERS, choices, lambda page: _read_page(page, given, capacity, needs_items))


def _read_page(page: Page, given: list[float], typed: Any, needs_items: bool) -> Any:
    """Read a page in the layout that its first lines suggest. `given` is --capacity, and `typed` its text."""
    parsed: Parsed | list[AnyInstance]
    if not page.text:
        stored = read_parquet(page.path)
        refuse_other_lists(page, stored, ["profits", "weights", "capacity"])
        if several.has_several(stored):
            return _agreeing(
                page, several.instances_in(page.path, stored, np.arange(len(stored)), page.name), given
            )
        parsed = parse_rows(page.path, stored, np.arange(len(stored)), page.name)
    elif header := HEADERS.find(page):
        with page.doubting(header[0]):
            table = Table(page, *header, HEADERS)
            if table.kind == "features":
                if needs_items:
                    problem = (
                        "this table has features but no items, which is enough only for coverage and PCA"
                    )
                    raise NotInstances(f"{table.place(table.header)}: {problem}")
                return parse_features(table, table.body())
            if table.kind == "wide":
                parsed = parse_wide(table, table.body(), bool(given))
            else:
                rows, totals = split_totals(table, table.body())
                if instances := parse_several(table, rows, totals, given):
                    return as_set(instances)
                parsed = parse_items(table, rows, totals, bool(given))
    else:
        parsed = parse_pisinger(page) if is_pisinger(page) else parse_plain(page)
    if page.choices.order and (isinstance(parsed, list) or parsed.labelled):
        page.remarks["the order in --columns does not apply, as the format fixes it"] = logging.INFO
    if isinstance(parsed, list):
        return _agreeing(page, as_set(parsed), given)

    require(len(given) < 2, f"{page.path} has one constraint, so {_NO_CAPACITY.format(typed)}")
    if given:
        parsed.capacities = with_given(parsed.capacities, given[0])
    return exact_instances(parsed)


def _agreeing(page: Page, instances: InstanceSet | MixedSet, given: list[float]) -> InstanceSet | MixedSet:
    """The `instances`, which state all their capacities. Raises if others are `given`."""
    for one in instances if given else ():
        stated = list(map(one.real, rows_of(one)[1]))
        require(
            stated == given, f"{page.path}: the file states the capacities {stated}; leave out --capacity"
        )
    return instances


def _respell_targets(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Make the table's targets text, and other spellings of the heuristics (`default_kp`, `MPW KP`) ours.

    Instances with `names` such as `default-0-7` were generated here, for a user's solver of that very name.
    """
    if "target" in table:
        solvers = {name.rsplit("-", 2)[0] for name in names if name.count("-") >= 2}
        spellings = {
            target: _TARGETS.get(str(target).lower().removesuffix("kp").rstrip("_- "), str(target))
            for target in table["target"].dropna().unique()
        }
        spellings |= {target: target for target in solvers.intersection(spellings)}
        table["target"] = table["target"].astype(object).map(spellings).astype(object)
    return table
