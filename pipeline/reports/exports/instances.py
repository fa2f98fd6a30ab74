"""The instances themselves, as a problem's own files or as one wide table."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.problems.protocol import Arguments
from pipeline.reports.exports.names import csv_header, csv_text, feature_titles, file_stems
from pipeline.reports.exports.selection import Selection
from pipeline.reports.relatives import Relatives

log = logging.getLogger(__name__)


def write_files(selection: Selection, folder: Path, format: str) -> None:
    """A file per instance, in one of the formats of the run's built-in problem."""
    text_of, stems = selection.problem.part("files").FORMATS[format], file_stems(selection.names)
    for stem, instance in zip(stems, selection.instances(), strict=True):
        (folder / f"{stem}.{format}").write_text(text_of(instance), encoding="ascii", newline="")
    if Relatives.of(stems).count > selection.relatives().count:
        log.warning(
            "The names of these files do not tell which instances are near-copies, so a sweep of them would "
            "count each as independent. For a sweep, use the run itself or --format csv."
        )


def write_csv(selection: Selection, folder: Path) -> None:
    """instances.csv. A row has an instance's name, target, single numbers, features and then arrays."""
    problem, instances = selection.problem, list(selection.instances())
    files = problem.part("files")
    titles, rows = files.wide_table(instances) if files else _wide_table(problem.parameters, instances)
    numbers = sum(title in problem.parameters for title in titles)
    labels = {"name": selection.names} | ({"target": selection.targets} if any(selection.targets) else {})
    # A feature that is one of the instance's numbers is written from the instance, where it is exact.
    places = [place for place, name in enumerate(problem.features) if name not in titles[:numbers]]
    reserved = [name for name in problem.added_features if files and files.is_reserved(name)]
    features = feature_titles([problem.features[place] for place in places], {*labels, *titles, *reserved})
    with (folder / "instances.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(csv_header([*labels, *titles[:numbers], *features, *titles[numbers:]]))
        for row, values, *texts in zip(rows, selection.features[:, places], *labels.values(), strict=True):
            cells = [*map(csv_text, texts), *row[:numbers], *map(str, values.tolist()), *row[numbers:]]
            file.write(",".join(cells) + "\n")


def _wide_table(keys: Sequence[str], instances: Sequence[Arguments]) -> tuple[list[str], Iterator[list[str]]]:
    """Titles and cells for a user's instances: single numbers first, then `KEY_0`, or `KEY_0_0` for a matrix.

    Each array has as many cells as the largest. A smaller one leaves the rest of each axis empty.
    """
    shapes = []
    for values in zip(*instances, strict=True):
        axes = max(map(np.ndim, values))  # an empty matrix has lost its second axis
        shapes.append(tuple(np.max([np.shape(each) for each in values if np.ndim(each) == axes], axis=0)))
    order = sorted(range(len(keys)), key=lambda place: bool(shapes[place]))
    titles: list[str] = []
    for place in order:
        stem = keys[place]
        # Beside a key `x_0`, the cells of `x` are called `x__0`, `x__1`, …
        while (own := ["_".join(map(str, (stem, *at))) for at in np.ndindex(shapes[place])]) and set(
            own
        ) & set(titles):
            stem += "_"
        titles += own

    def cells(instance: Arguments) -> list[str]:
        row: list[str] = []
        for place in order:
            array, padded = np.asarray(instance[place]), np.full(shapes[place], "", object)
            if array.size:
                corner: Any = (*map(slice, array.shape), ...)
                padded[corner] = array.astype(int) if array.dtype == bool else array
            row += map(str, padded.flat)
        return row

    return titles, map(cells, instances)
