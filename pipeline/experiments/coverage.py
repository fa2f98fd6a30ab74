"""`coverage`: how much of the feature space instance sets fill, and how much they share."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.config.keywords import from_keywords
from pipeline.errors import require
from pipeline.experiments.coverage_space import common_space
from pipeline.experiments.instance_sets import MeasuredSet, read_set


def coverage(
    *paths: str | Path,
    pool: bool = False,
    overrides: Sequence[str] = (),
    columns: str | None = None,
    capacity: str | None = None,
    problem: Any = None,
    features: Any = None,
    **keys: Any,
) -> dict[str, Any]:
    """The four coverage measures of each set of instances, and the bins that each pair of sets shares.

    All sets are measured on the same features and ranges: those of the runs among them, or the problem's.

    Args:
        paths: Run folders and Parquet tables. For a built-in problem also its own files, and folders of them.
        pool: Measure all of `paths` as one set.
        overrides: Words such as "coverage.bins=10". `coverage.ranges.*` replaces a feature's range, and any
            key of a built-in problem replaces all the runs' ranges by those of that domain.
        columns: As for `read_instances`.
        capacity: As for `read_instances`.
        problem: The name or the object of the problem. A run folder needs it only to compute new features.
        features: Names and functions, in a list or a dict. A function is computed from the instances.
        keys: Any other key, with a dict for a group, such as `coverage={"bins": 10}`.

    Returns:
        `sets`, `overlaps` and `ranges`, as `knapscape coverage --json` prints them.

    Example:
        coverage("results/runs/first", "mine.parquet", features=["mean", my_feature])
    """
    require(paths, "name at least one file or run folder")
    chosen = {"problem": problem, "features": features}
    words, objects = from_keywords(keys | {key: value for key, value in chosen.items() if value is not None})
    space = common_space(paths, [*overrides, *words], objects)
    options: dict[str, Any] = {"call_functions": True, "columns": columns, "capacity": capacity}
    measured = [read_set(path, space.problem, space.features, **options) for path in paths]
    grid, feature_names = space.grid(), [feature.name for feature in space.features]
    names = [str(path) for path in paths]
    if pool:
        names, measured = [" + ".join(names)], [MeasuredSet.join(measured)]

    sets, marks = [], []
    for name, (values, targets, identities) in zip(names, measured, strict=True):
        sizes = {"instances": len(values), "distinct": len(np.unique(identities))}
        counts = dict(sorted(Counter(filter(None, targets.tolist())).items()))
        sets.append({"path": name, **sizes, **grid.measure(values, targets), "targets": counts})
        marks.append({"bins": grid.filled(values), "published_bins": grid.published(values)})

    overlaps = []
    for first, second in combinations(range(len(names)), 2):
        shared = {name: (marks[first][name] & marks[second][name]).sum(axis=1) for name in marks[first]}
        by_feature = {
            name: dict(zip(feature_names, bins.tolist(), strict=True)) for name, bins in shared.items()
        }
        totals = {name: int(bins.sum()) for name, bins in shared.items()}
        overlaps.append({"a": names[first], "b": names[second], **totals, "by_feature": by_feature})
    return {
        "sets": sets,
        "overlaps": overlaps,
        "ranges": dict(zip(feature_names, grid.ranges.tolist(), strict=True)),
    }
