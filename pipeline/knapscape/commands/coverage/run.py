"""`coverage`: how much of the feature space instance sets fill, and how much they share."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, cast

import numpy as np

from knapscape.analysis.coverage import Footprint, Grid
from knapscape.analysis.margins import margins
from knapscape.analysis.sampling import random_footprint
from knapscape.commands.coverage.figure import checked_figure, draw_sets
from knapscape.commands.coverage.sets import MeasuredSet, not_at_hand, read_set, run_at
from knapscape.commands.coverage.space import Space, common_space
from knapscape.config.keywords import from_keywords
from knapscape.errors import InputError, require
from knapscape.folders.folder import HANDED_IN, Run
from knapscape.kernels.seeds import seed_for
from knapscape.problems.checked import CheckedProblem
from knapscape.search.pilot import ranges_for

log = logging.getLogger(__name__)


def coverage(
    *paths: str | Path,
    pool: bool = False,
    overrides: Sequence[str] = (),
    columns: str | None = None,
    capacity: str | None = None,
    problem: Any = None,
    features: Any = None,
    figure: str | Path | None = None,
    **keys: Any,
) -> dict[str, Any]:
    """Each set's families, margins and coverage, that of random instances, and the bins that sets share.

    All sets are measured on the same features and ranges: those of the runs among them, or the problem's.
    The instances that a run started from are a further set.

    Args:
        paths: Runs, files and folders of files.
        pool: Measure all of `paths` as one set.
        overrides: Words such as "coverage.bins=10". `coverage.ranges.*` replaces a feature's range, and any
            key of a built-in problem replaces all the runs' ranges by those of that domain.
        columns: As for `read_instances`.
        capacity: As for `read_instances`.
        problem: The name or the object of the problem. A run folder needs it only to compute new features.
        features: Names and functions, in a list or a dict. A function is computed from the instances.
        figure: A new PNG, PDF or SVG file, in which to draw the sets, the small ones over the large.
        keys: Any other key, with a dict for a group, such as `coverage={"bins": 10}`.

    Returns:
        `sets`, `overlaps` and `ranges`, as `knapscape coverage --json` prints them.

    Example:
        coverage("results/runs/first", "mine.parquet", features=["mean", my_feature])
    """
    require(paths, "name at least one file or run folder")
    figure = None if figure is None else checked_figure(figure)
    chosen = {"problem": problem, "features": features}
    words, objects = from_keywords(keys | {key: value for key, value in chosen.items() if value is not None})
    space = common_space(paths, [*overrides, *words], objects)
    options: dict[str, Any] = {"in_full": True, "columns": columns, "capacity": capacity}
    starts = [run.path / HANDED_IN for run in map(run_at, paths) if run and run.summary.get("given")]
    paths += () if pool else tuple(starts)
    measured = [read_set(path, space.problem, space.features, **options) for path in paths]
    # This may run a pilot search, so the sets are read, and checked, first.
    grid = Grid(ranges_for(cast(CheckedProblem, space.problem), space.features, space.ranges), space.bins)
    ranges = {feature.name: span for feature, span in zip(space.features, grid.ranges.tolist(), strict=True)}
    names = [os.fspath(path) for path in paths]
    if pool:
        names, measured = [" + ".join(names)], [MeasuredSet.join(measured)]

    if figure:
        draw_sets(figure, {name: own.values for name, own in zip(names, measured, strict=True)}, list(ranges))

    sets, footprints = [], []
    for name, (values, targets, identities, families, leads) in zip(names, measured, strict=True):
        footprints.append(grid.measure(values, targets))
        run = None if pool and len(paths) > 1 else run_at(name)
        wins, unlabelled = _wins(targets, run), int(np.count_nonzero(targets == ""))
        sampled = _stored_random(run, space, ranges) or _drawn_random(space, grid, targets)
        # This measure sums over the solvers, so it needs each instance's.
        unknown: dict[str, Any] = {"solver_bins": None} if unlabelled else {}
        sets.append(
            {
                "path": name,
                "instances": len(values),
                "distinct": len(np.unique(identities)),
                "families": None if families is None else len(np.unique(families)),
                **footprints[-1].counts(),
                **unknown,
                "targets": wins,
                "unlabelled": unlabelled,
                "random_instances": sampled and {**sampled, **unknown},
                "margins": margins(leads, list(wins or ())),
            }
        )

    overlaps = [
        {"a": a, "b": b, **_overlap(first, second, list(ranges))}
        for (a, first), (b, second) in combinations(zip(names, footprints, strict=True), 2)
    ]
    return {"sets": sets, "overlaps": overlaps, "ranges": ranges}


def _overlap(first: Footprint, second: Footprint, features: list[str]) -> dict[str, Any]:
    """The bins that both fill, in all and by feature."""
    by_feature = {}
    for measure in ("bins", "published_bins"):
        shared = getattr(first, measure) & getattr(second, measure)
        by_feature[measure] = dict(zip(features, shared.sum(axis=1).tolist(), strict=True))
    return {measure: sum(bins.values()) for measure, bins in by_feature.items()} | {"by_feature": by_feature}


def _wins(targets: np.ndarray, run: Run | None) -> dict[str, int] | None:
    """How many instances are labelled with each solver, or None if none has a label.

    Only a run says which solvers took part, so only there can one have 0.
    """
    counts = Counter(filter(None, targets.tolist()))
    if not counts:
        return None
    portfolio = run.summary.get("wins", ()) if run else ()
    return {solver: counts[solver] for solver in sorted({*counts, *portfolio})}


def _stored_random(run: Run | None, space: Space, ranges: dict[str, Any]) -> dict[str, int] | None:
    """The measures of as many random instances, if `run` has them for this very space."""
    if run is None or any(feature.function not in (None, not_at_hand) for feature in space.features):
        return None
    summary = run.summary
    stored = summary.get("random_instances")  # only generate and evolve have them
    is_alike = stored and summary["ranges"] == ranges and summary["bins_per_feature"] == space.bins
    return summary["random_instances"]["coverage"] if is_alike else None


def _drawn_random(space: Space, grid: Grid, targets: np.ndarray) -> dict[str, int] | None:
    """The measures of as many random instances, drawn now if the code is at hand."""
    functions = [feature.function for feature in space.features]
    if not isinstance(space.problem, CheckedProblem) or not_at_hand in functions:
        return None
    counts = np.unique(targets, return_counts=True)[1].tolist()
    try:
        return random_footprint(space.problem, space.features, grid, counts, seed_for(0, "sampling")).counts()
    except InputError as error:  # a user's feature may be meant for their own instances alone
        log.warning("Random instances are left out: %s", error)
        return None
