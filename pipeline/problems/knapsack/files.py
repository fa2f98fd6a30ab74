"""The knapsack's files, as exports and `coverage` use them. `formats/` does the work.

The command line reads `FORMATS`, so the reader, which is slow to import, is imported where it is used.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.problems.formats.writing import file_for_each
from pipeline.problems.knapsack.formats.writing import kp_text, orlib_text
from pipeline.problems.knapsack.formats.writing import wide_table as wide_table
from pipeline.problems.knapsack.parameters import STANDARD_FEATURES

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

    from pipeline.problems.stored import StoredInstances

FORMATS = {"kp": file_for_each(".kp", kp_text), "orlib": file_for_each(".txt", orlib_text)}
LOOK = (
    r"(?i)\A([^\d\n].*\n){0,2}\d+\s+\d+\n(\d+[ \t]+\d+\n){2}"
    r"|\b(profit|value|p_0).*\b(weight|w_0)|\bweight.*\b(profit|value)"
)
SUMMARY = {"maximise": True, "instance_columns": ["profits", "weights", "capacity"], "score_prefix": "profit"}
"""What a run's summary says of knapsacks, for the runs that do not say it."""
TITLE = "0/1 knapsack"
FEATURE_STEP = "items"
"""What an ASlib scenario calls the step that computes the features."""
ABOUT_FEATURES = "The eight features are statistics of the items and the capacity"


def read(path: str | Path, **options: Any) -> list["StoredInstances"]:
    """What each file at or below `path` holds. `options` are those of `read_instances`."""
    from pipeline.problems.knapsack.formats.reader import read_stored

    return read_stored(path, **options)


def instances_in(path: Path, table: "pa.Table", rows: "np.ndarray") -> Sequence[Any]:
    """The instances in `table`, which holds the `rows` of the Parquet file at `path`."""
    from pipeline.problems.knapsack.formats import reader

    return reader.instances_in(path, table, rows, path.parent.name)


def features_of(instances: Any, names: Sequence[str]) -> "np.ndarray":
    """The built-in features of these `names`, or those for several constraints: shape (instances, names)."""
    from pipeline.problems.knapsack.formats.reader import real_features
    from pipeline.problems.knapsack.multidimensional import features

    is_several = tuple(names) == features.FEATURES
    return features.features_of(instances) if is_several else real_features(instances, names)


def is_reserved(title: str) -> bool:
    """Whether the reader gives a meaning to a column of this title, which a user's feature must avoid."""
    from pipeline.problems.knapsack.formats.titles import meaning

    name = meaning(title)
    return name in (*STANDARD_FEATURES, "name", "target", "profit", "weight") or bool(
        re.fullmatch(r"[pw]_\d+", name)
    )
