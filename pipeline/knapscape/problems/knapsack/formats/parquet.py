"""Our own format: one row an instance, with `name`, `capacity` and the lists `profits` and `weights`.

If any instance has several constraints, `capacity` holds a list, and `weights` a list of lists.
"""

import numpy as np
import pyarrow as pa

from knapscape.errors import InputError, require
from knapscape.io.arrays import Records
from knapscape.io.page import Page, row_place
from knapscape.io.stored import lists_in, plain_columns, row_names
from knapscape.io.tables.cells import Rows
from knapscape.io.tables.notation import Column
from knapscape.io.tables.other_columns import refuse_other_lists
from knapscape.io.tables.table import item_place
from knapscape.problems.knapsack.formats.sets import InstanceSet
from knapscape.problems.knapsack.instance import has_several


def to_arrow(instances: InstanceSet) -> pa.Table:
    """The four columns in real units: int64, or doubles if any value has decimals. Both read back exactly."""
    values = instances.values
    if instances.decimals.any():
        scales = (10**instances.decimals).tolist()
        values = [tuple(value / scale for value in own) for own, scale in zip(values, scales, strict=True)]
    if has_several(values):
        values = [
            (profits, list(np.atleast_2d(weights)), np.atleast_1d(capacity))
            for profits, weights, capacity in values
        ]
    profits, weights, capacities = ([own[place] for own in values] for place in range(3))
    return pa.table({"name": instances.names, "capacity": capacities, "profits": profits, "weights": weights})


def parse_several(page: Page, table: pa.Table, rows: Rows, titles: list[str]) -> Records:
    """A `table` with a list of capacities in each of these `rows`. `titles` are those of its other lists."""
    refuse_other_lists(page, table, [*titles, "capacity"])
    place, matrices = row_place(page, rows), table[titles[1]].combine_chunks()
    sizes, profits = lists_in(page.path, titles[0], table[titles[0]])
    constraints, capacities = lists_in(page.path, "capacity", table["capacity"])
    require(hasattr(matrices, "value_lengths"), f"{place(0)}: `weights` must hold a list for each capacity")
    lengths, weights = lists_in(page.path, titles[1], pa.chunked_array([matrices.flatten()]))

    counts = matrices.value_lengths().fill_null(0).to_numpy()
    owners, is_wrong = np.repeat(np.arange(len(table)), counts), counts != constraints
    is_wrong[owners[lengths != sizes[owners]]] = True
    for row in np.flatnonzero(is_wrong)[:1].tolist():
        shape = f"{constraints[row]} lists of {sizes[row]}"
        raise InputError(f"{place(row)}: `weights` must hold {shape}, one for each capacity")
    Column(sizes, place).refuse(sizes * constraints == 0, "the instance has no items or no constraints")

    others = plain_columns(table)
    return Records(
        row_names(others, page.name, rows),
        [Column(profits, item_place(place, sizes)), Column(weights, item_place(place, sizes * constraints))],
        sizes,
        Column(capacities, item_place(place, constraints)),
        others,
        constraints,
    )
