"""What the problems' writers share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from knapscape.solvers.solver import Arguments

JSON_START = '{"knapscape": '
"""How the file of `export --format json` begins. The name of its problem follows."""
MANIFEST, MANIFEST_START = "manifest.json", '{"knapscape_manifest": '
"""How the name of an export's manifest ends, and how its text begins."""

Format = Callable[[Sequence[str], Iterable[Any]], Iterable[tuple[str, str]]]
"""From instances' names, which are safe in a file's name, and the instances, to each file's name and text."""


def file_for_each(suffix: str, text_of: Callable[[Any], str]) -> Format:
    """The format in which each instance has a file."""
    return lambda names, instances: (
        (name + suffix, text_of(instance)) for name, instance in zip(names, instances, strict=True)
    )


def wide_table(keys: Sequence[str], instances: Sequence[Arguments]) -> tuple[list[str], Iterator[list[str]]]:
    """Titles and cells for any instances: single numbers first, then `KEY_0`, or `KEY_0_0` for a matrix.

    Each array has as many cells as the largest. A smaller one leaves the rest of each axis empty.
    """
    shapes = []
    for values in zip(*instances, strict=True):
        axes = max(map(np.ndim, values))  # an empty matrix has lost its second axis
        shapes.append(tuple(np.max([np.shape(value) for value in values if np.ndim(value) == axes], axis=0)))
    order = sorted(range(len(keys)), key=lambda place: bool(shapes[place]))
    titles: list[str] = []
    for place in order:
        stem = keys[place]
        # Beside a key `x_0`, the cells of `x` are called `x__0`, `x__1`, …
        while True:
            own = ["_".join(map(str, (stem, *at))) for at in np.ndindex(shapes[place])]
            if set(own).isdisjoint(titles):
                break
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
