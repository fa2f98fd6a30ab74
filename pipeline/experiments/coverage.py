"""`coverage`: how much of the feature space instance sets fill, and how much they share."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from pipeline.config.compose import configure
from pipeline.errors import require
from pipeline.problems.knapsack.formats.reader import read_features
from pipeline.problems.knapsack.parameters import FEATURES
from pipeline.problems.knapsack.ranges import feature_ranges
from pipeline.runtime.folder import SUMMARY, Run
from pipeline.search.coverage import Grid


def coverage(
    *paths: str | Path,
    pool: bool = False,
    overrides: Sequence[str] = (),
    columns: str | None = None,
    capacity: str | None = None,
) -> dict[str, Any]:
    """The four coverage measures of each set, or with `pool` of all together, and the overlap of each pair.

    All sets are measured over the same ranges: those of the runs among them, or else the paper's Table 1.
    `overrides` of `knapsack.*` or `coverage.*` keys give others.
    """
    require(paths, "name at least one file or run folder")
    grid = _grid(paths, overrides)
    tables = [read_features(path, columns=columns, capacity=capacity) for path in paths]
    names = [str(path) for path in paths]
    if pool:
        names, tables = [" + ".join(names)], [pd.concat(tables, ignore_index=True)]

    sets, marks = [], []
    for name, table in zip(names, tables, strict=True):
        features = table[list(FEATURES)].to_numpy(float)
        targets = table["target"].fillna("").to_numpy(str) if "target" in table else [""] * len(table)
        measures = grid.measure(features, targets)
        sizes = {"instances": len(table), "distinct": int(table["identity"].nunique())}
        counts = table["target"].value_counts().sort_index().to_dict() if "target" in table else {}
        sets.append({"path": name, **sizes, **measures, "targets": counts})
        marks.append({"bins": grid.filled(features), "published_bins": grid.published(features)})

    overlaps = []
    for first, second in combinations(range(len(names)), 2):
        shared = {name: (marks[first][name] & marks[second][name]).sum(axis=1) for name in marks[first]}
        by_feature = {name: dict(zip(FEATURES, bins.tolist(), strict=True)) for name, bins in shared.items()}
        totals = {name: int(bins.sum()) for name, bins in shared.items()}
        overlaps.append({"a": names[first], "b": names[second], **totals, "by_feature": by_feature})
    return {
        "sets": sets,
        "overlaps": overlaps,
        "ranges": dict(zip(FEATURES, grid.ranges.tolist(), strict=True)),
    }


def _grid(paths: Sequence[str | Path], overrides: Sequence[str]) -> Grid:
    """One grid for all sets, or they could not be compared."""
    folders = [path.parent if path.name == "instances.parquet" else path for path in map(Path, paths)]
    summaries = [Run.open(folder).summary for folder in folders if (folder / SUMMARY).is_file()]
    stored = [(each["ranges"], each["bins_per_feature"]) for each in summaries if "ranges" in each]
    if stored and not any(word.startswith("knapsack.") for word in overrides):
        require(
            all(each == stored[0] for each in stored),
            "these runs were measured over different ranges: choose one domain with knapsack.* keys",
        )
        ranges, bins = stored[0]
        spans = [f"coverage.ranges.{name}={span}" for name, span in ranges.items()]
        overrides = [f"coverage.bins={bins}", *spans, *overrides]
    config = configure("coverage", overrides)
    bins = config.coverage.bins
    return Grid(feature_ranges(config.knapsack, bins, config.coverage.ranges), bins)
