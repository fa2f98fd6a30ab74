"""The TSP's files, as exports, `inspect` and `coverage` use them. `reader.py` loads only when needed."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline.problems.formats import writing
from pipeline.problems.formats.writing import Arguments
from pipeline.problems.tsp.parameters import FEATURES


def tsplib_text(name: str, instance: Arguments) -> str:
    """A file of TSPLIB. `name` must be safe in one."""
    x, y = (values.tolist() for values in instance)
    head = [f"NAME : {name}", "TYPE : TSP", f"DIMENSION : {len(x)}", "EDGE_WEIGHT_TYPE : EUC_2D"]
    cities = (f"{number} {across} {up}" for number, (across, up) in enumerate(zip(x, y, strict=True), 1))
    return "\n".join([*head, "NODE_COORD_SECTION", *cities, "EOF", ""])


def _tsplib(names: Sequence[str], instances: Iterable[Arguments]) -> Iterator[tuple[str, str]]:
    return ((f"{name}.tsp", tsplib_text(name, each)) for name, each in zip(names, instances, strict=True))


FORMATS = {"tsp": _tsplib}
LOOK = r"(?i)NODE_COORD_SECTION|EDGE_WEIGHT_TYPE|\A(.*\n)?.*\bx(_0)?\b.*\by(_0)?\b"
TITLE = "TSP"
FEATURE_STEP = "cities"
ABOUT_FEATURES = "The features are statistics of the distances, of the spanning tree and of the cities' order"


def read(*paths: Any, **options: Any) -> Any:
    """What each file at or below `paths` holds, as `StoredInstances`."""
    from pipeline.problems.tsp.reader import LAYOUT

    return LAYOUT.read(paths, **options)


def instances_in(path: Path, table: Any, rows: Any) -> list[Arguments]:
    """The instances in `table`, which holds the `rows` of the Parquet file at `path`."""
    from pipeline.problems.tsp.reader import LAYOUT

    return LAYOUT.instances_in(path, table)


def wide_table(instances: Sequence[Arguments]) -> tuple[list[str], Iterator[list[str]]]:
    """The titles `x_0`, … and `y_0`, …, and each instance's cells."""
    return writing.wide_table(("x", "y"), instances)


def is_reserved(title: str) -> bool:
    """Whether the reader gives a meaning to a column of this title, which a user's feature must avoid."""
    from pipeline.problems.tsp.reader import LAYOUT

    return title in FEATURES or LAYOUT.reads(title)
