"""Bin packing's files, as exports, `inspect` and `coverage` use them. `reader.py` loads only when needed."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline.problems.binpacking.parameters import FEATURES
from pipeline.problems.formats import writing
from pipeline.problems.formats.writing import Arguments, file_for_each


def bpplib_text(instance: Arguments) -> str:
    """BPPLIB's layout: the number of items, the capacity, and then the sizes, each on a line."""
    return _lines(len(instance[0]), instance[1], *instance[0].tolist())


def _digneapy_text(instance: Arguments) -> str:
    return _lines(f"{len(instance[0])}\t{instance[1]}", "", *instance[0].tolist())


def _or_library(names: Sequence[str], instances: Iterable[Arguments]) -> Iterator[tuple[str, str]]:
    """One file for all. Where the format has the best known number of bins, it gets the rules' best."""
    from pipeline.problems.binpacking.optimum import fewest_bins

    parts = (
        _lines(
            f" {name}",
            f" {capacity} {len(sizes)} {fewest_bins(sizes, capacity, False).cost}",
            *sizes.tolist(),
        )
        for name, (sizes, capacity) in zip(names, instances, strict=True)
    )
    yield "binpack.txt", _lines(len(names)) + "".join(parts)


def _lines(*values: Any) -> str:
    return "".join(f"{value}\n" for value in values)


FORMATS = {
    "bpp": file_for_each(".bpp", bpplib_text),
    "digneapy": file_for_each(".bpp", _digneapy_text),
    "orlib": _or_library,
}
LOOK = (
    r"(?i)\A\d+([ \t]+\d+)?\n(\d+\n){3}|\A([^\d\n].*\n){0,2}\d+\n\d+\n\d+[ \t]+\d+\n"
    r"|\A\d+\n[a-z]\S*\n[\d.]+ +\d+ +\d+\n|\A(.*\n)?.*\b(sizes?(_0)?|length)\b"
)
TITLE = "Bin packing"
FEATURE_STEP = "items"
ABOUT_FEATURES = "The features are statistics of the items' sizes and of their order"


def read(*paths: Any, **options: Any) -> Any:
    """What each file at or below `paths` holds, as `StoredInstances`."""
    from pipeline.problems.binpacking.reader import LAYOUT

    return LAYOUT.read(paths, **options)


def instances_in(path: Path, table: Any, rows: Any) -> list[Arguments]:
    """The instances in `table`, which holds the `rows` of the Parquet file at `path`."""
    from pipeline.problems.binpacking.reader import LAYOUT

    return LAYOUT.instances_in(path, table)


def wide_table(instances: Sequence[Arguments]) -> tuple[list[str], Iterator[list[str]]]:
    """The titles `capacity`, `sizes_0`, …, and each instance's cells."""
    return writing.wide_table(("sizes", "capacity"), instances)


def is_reserved(title: str) -> bool:
    """Whether the reader gives a meaning to a column of this title, which a user's feature must avoid."""
    from pipeline.problems.binpacking.reader import LAYOUT

    return title in FEATURES or LAYOUT.reads(title)
