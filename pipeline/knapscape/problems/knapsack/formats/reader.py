"""The files of knapsacks, in any of the layouts that docs/reference/file-formats.md describes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knapscape.io.arrays import ArrayReader, Records
from knapscape.io.page import NotInstances, Page
from knapscape.io.stored import StoredInstances
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.table import Table
from knapscape.io.writing import Format, file_for_each
from knapscape.problems.files import read_files
from knapscape.problems.knapsack.formats import mknap2, writing
from knapscape.problems.knapsack.formats.items import parse_items
from knapscape.problems.knapsack.formats.parquet import parse_several
from knapscape.problems.knapsack.formats.pisinger import is_pisinger, parse_pisinger
from knapscape.problems.knapsack.formats.plain import note_fixed_order, parse_plain
from knapscape.problems.knapsack.formats.sets import InstanceSet
from knapscape.problems.knapsack.formats.titles import HEADERS, find_capacity, meaning
from knapscape.problems.knapsack.formats.values import exact_instances
from knapscape.problems.knapsack.instance import has_several
from knapscape.problems.knapsack.settings import FEATURES, HEURISTICS, STANDARD_FEATURES

Source = str | PathLike[str]
Capacity = float | str | Sequence[float] | None

_TARGETS = {name.lower(): name for name in HEURISTICS} | {"default": "Def"}


def read_instances(*paths: Source, columns: str | None = None, capacity: Capacity = None) -> InstanceSet:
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
    return InstanceSet.of(read_files(KnapsackReader(), paths, columns=columns, capacity=capacity))


class KnapsackReader(ArrayReader):
    """The files of knapsacks with any number of constraints, and tables of their features."""

    problem = "knapsack"
    arrays: Mapping[str, tuple[str, ...]] = {
        "profits": ("profit", "value", "values", "p"),
        "weights": ("weight", "w"),
    }
    has_capacity = True
    orders = ("profit-weight", "weight-profit")
    stored_features = STANDARD_FEATURES[1:]
    # A file's `correlation` is often the setting of its generator, as in the table of a sweep.
    unreliable_columns = FEATURES[len(STANDARD_FEATURES) :]
    formats: Mapping[str, Format] = {
        "kp": file_for_each(".kp", writing.kp_text),
        "orlib": file_for_each(".txt", writing.orlib_text),
    }

    def __init__(self) -> None:
        super().__init__()
        self.headers, self.stems = HEADERS, ["p", "w"]

    def from_text(self, page: Page) -> StoredInstances:
        for has_layout, parse in (is_pisinger, parse_pisinger), (mknap2.is_titled, mknap2.parse_titled):
            if has_layout(page):
                note_fixed_order(page)
                return self.finished(parse(page), page)
        return self.finished(parse_plain(page), page)

    def checked(self, records: Records, page: Page) -> StoredInstances:
        instances, scales = exact_instances(records)
        table = _respell_targets(records.table, records.names)
        if not has_several(instances):
            table["capacity"] = np.array([capacity for _, _, capacity in instances]) / scales
        return StoredInstances(table, instances, scales)

    def from_rows(self, page: Page, table: pa.Table, rows: np.ndarray) -> StoredInstances:
        note_fixed_order(page)
        if "capacity" in table.column_names and pa.types.is_nested(table["capacity"].type):
            return self.finished(parse_several(page, table, rows, self.list_titles(table)), page)
        return super().from_rows(page, table, rows)

    def from_table(self, table: Table) -> StoredInstances:
        page = table.page
        if table.kind == "features":
            if not page.choices.features_suffice:
                cause = "this table has features but no items, which is enough only for coverage and PCA"
                raise NotInstances(f"{table.place(table.header)}: {cause}")
            return StoredInstances(_respell_targets(_features_in(table, table.body()), ()))
        note_fixed_order(page)
        return super().from_table(table) if table.kind == "wide" else self.finished(parse_items(table), page)

    def capacity_column(self, table: Table, rows: Rows) -> int | None:
        return find_capacity(table, rows)[0]

    def for_export(self, path: Path, table: pa.Table, rows: np.ndarray) -> InstanceSet:
        return InstanceSet.of([self.from_rows(Page.holding(path, path.parent.name, table), table, rows)])

    def wide_table(self, instances: Sequence[Any]) -> tuple[list[str], Iterator[list[str]]]:
        return writing.wide_table(instances)

    def is_reserved(self, title: str) -> bool:
        name = meaning(title)
        return name in (*STANDARD_FEATURES, "name", "target", "profit", "weight") or bool(
            re.fullmatch(r"[pw]_\d+", name)
        )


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


def _features_in(table: Table, rows: Rows) -> pd.DataFrame:
    """The `STANDARD_FEATURES` in the `rows` of a table without items, and `target` if it has one."""
    table.require_shape(rows, len(table.titles))
    columns = table.numbers(*(table.column(rows, table.find(name) or 0) for name in STANDARD_FEATURES))
    frame = pd.DataFrame()
    for name, column in zip(STANDARD_FEATURES, columns, strict=True):
        column.refuse(~np.isfinite(column.values), f"`{name}` is missing or too large")
        frame[name] = column.values
    if (target := table.find("target")) is not None:
        frame["target"] = table.texts_in(rows, target).to_pandas()
    return frame
