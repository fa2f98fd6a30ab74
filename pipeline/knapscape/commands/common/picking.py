"""The section of a page in which its reader picks an instance from a map."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from knapscape.analysis.stored_instances import arguments_in, read_table, reading
from knapscape.folders.folder import Run
from knapscape.folders.stored_problem import StoredProblem
from knapscape.io.writing import JSON_START
from knapscape.problems import registry
from knapscape.problems.checked import as_json
from knapscape.reporting import glossary
from knapscape.reporting.page import Page
from knapscape.reporting.picker import Picker
from knapscape.reporting.style import MUTED, colours, sample
from knapscape.reporting.tables import counted

NOBODY = "no single one"
"""The group of an instance on which the best are level."""

# These keep a page below 10 MB.
_MOST_POINTS, _MOST_FIGURES = 3000, 120_000
_MOST_NUMBERS, _MOST_CHARACTERS = 2_400_000, 7_500_000


def add_picker(
    page: Page,
    run: Run,
    numbers: pd.DataFrame,
    groups: pd.Series,
    axes: Sequence[str],
    first: Sequence[int] = (),
    meanings: Mapping[str, str] | None = None,
    among: np.ndarray | None = None,
) -> None:
    """Add the map, with a sample of the instances if they are many.

    Args:
        page: It has at most one map.
        run: Its instances.parquet has the instances.
        numbers: A row for each instance, with the columns that a reader may choose as axes.
        groups: For each instance, the label that decides its colour. The series' name says what that is.
        axes: The columns across and up at first. Others stand in for any that `numbers` lacks.
        first: Rows that must be on the map. It opens with the first of them.
        meanings: Of columns other than the features.
        among: The rows from which the sample is drawn. By default all.
    """
    numbers = numbers.dropna(axis=1, how="all")
    if numbers.empty:
        return
    count = max(min(_MOST_POINTS, _MOST_FIGURES // numbers.shape[1]), len(first))
    among = np.arange(len(numbers)) if among is None else among
    rows = np.array(list(dict.fromkeys([*first, *among[sample(len(among), count)].tolist()]))[:count])
    names = read_table(run, "instances", ["name"])["name"].take(rows).to_pylist()
    texts = _as_text(run, rows, names)

    page.heading("Pick an instance")
    means = " Where a solver ran several times, its figure is the mean." if run.summary["stochastic"] else ""
    if run.summary["command"] == "compare" and (shuffles := run.config["compare"]["shuffles"]):
        means = (
            f" The scores are means over {counted(shuffles, 'random order')}. The sketch and the saved "
            "instance have the given order, in which a solver may score otherwise."
        )
    shown = f"a sample of {len(rows):,} of the " if len(rows) < len(numbers) else "the "
    page.paragraph(
        f"The map shows {shown}{counted(len(numbers), 'instance')} in instances.parquet, coloured by "
        f"{groups.name}. Click a point to see that instance, and to save it.{means}"
    )
    labels = groups.iloc[rows].astype(str).tolist()
    solvers = run.summary.get("portfolio") or run.summary.get("strategies", [])
    others = sorted({*labels} - {*solvers, NOBODY})
    palette = colours(others) | colours(solvers) | {NOBODY: MUTED}  # as in the other figures
    varying = [name for name in numbers if numbers[name].iloc[rows].nunique() > 1]
    axes = list(dict.fromkeys([*(name for name in axes if name in varying), *varying, *numbers]))
    page.picker(
        Picker(
            names[::-1],  # so that the `first` lie on top
            numbers.iloc[rows[::-1]],
            (axes * 2)[:2],
            glossary.features(run) | dict(meanings or {}),
            str(groups.name),
            labels[::-1],
            {group: colour for group, colour in palette.items() if group in labels},
            texts[::-1],
            len(rows) - 1,
            StoredProblem.of(run).glossary.sketch_axes,
        )
    )


def as_file(problem: StoredProblem, name: str, values: dict[str, Any]) -> str:
    """One instance, as `export` writes JSON."""
    if problem.name in registry.BUILT_IN:  # an empty list stands for an optional key that is absent
        values = {key: own for key, own in values.items() if own != []}
    record = json.dumps({"name": name} | values, separators=(",", ":"))
    return f'{JSON_START}{json.dumps(problem.name)}, "instances": [{record}]}}'


def _as_text(run: Run, rows: np.ndarray, names: Sequence[str]) -> list[str | None]:
    """The instances in these `rows`, each as a file. If room runs out, the earlier rows have it."""
    problem = StoredProblem.of(run)
    wanted = np.sort(rows[: max(1, int(_MOST_NUMBERS / _mean_size(run, problem.parameters)))])
    instances = dict(zip(wanted.tolist(), arguments_in(run, wanted), strict=True))
    texts, room = list[str | None](), _MOST_CHARACTERS
    for row, name in zip(rows.tolist(), names, strict=True):
        text = None
        if row in instances and 2 * sum(map(np.size, instances[row])) < room:
            text = as_file(problem, name, as_json(problem.parameters, instances[row], problem.graphs))
            room -= len(text)
        texts.append(text if room >= 0 else None)
    return texts


def _mean_size(run: Run, keys: Sequence[str]) -> float:
    """How many numbers an instance has on average, from the table's index alone."""
    with reading(run, "instances") as path:
        index = pq.read_metadata(path)
    groups = map(index.row_group, range(index.num_row_groups))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    numbers = sum(chunk.num_values for chunk in chunks if chunk.path_in_schema.split(".")[0] in keys)
    return max(numbers / index.num_rows, 1)
