"""The tables of a `stress` run."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from knapscape.commands.common.failures import failure_table
from knapscape.commands.common.session import Session
from knapscape.commands.compare.given import instance_columns
from knapscape.commands.compare.yardsticks import feature_values
from knapscape.commands.stress.dispatch import FailedSample
from knapscape.commands.stress.tasks import StressSetup
from knapscape.problems.checked import Feature
from knapscape.problems.shifts.shift import Point, label_of
from knapscape.reporting.failures import MOST_FAILURES
from knapscape.search.stress.following import Break
from knapscape.search.stress.trials import GIVEN, SURVEY, Estimate, Trials
from knapscape.solvers.solver import Arguments, Solver

SHIFT_COLUMNS = ("shifts", *Estimate._fields, "failures", "break")
"""Those of shifts.parquet, besides one for each shift."""
SAMPLE_COLUMNS = ("name", "set", "break")
"""Those of instances.parquet, besides the features and the instances."""

_MOST_NUMBERS = 2 * 10**6  # of the failed calls' instances, and of each break's further samples


def shifts_table(all_trials: Sequence[Trials], breaks: Sequence[Break], names: Sequence[str]) -> pd.DataFrame:
    """shifts.parquet. Where a point has fresh samples, its figures are theirs and not the survey's."""
    chosen: dict[Point, Trials] = {}
    for trials in sorted(all_trials, key=lambda own: (own.request.stream != SURVEY, len(own.own))):
        if trials.request.stream != GIVEN and not trials.is_left_out:
            chosen[trials.request.point] = trials
    chosen |= {trials.request.point: trials for found in breaks for trials in (found.worst,) if trials}
    chosen |= {found.point: found.trials for found in breaks}
    places = {found.point: place for place, found in enumerate(breaks)}
    rows = [
        {"shifts": label_of(point), **dict(point), **trials.estimate._asdict()}
        | {"failures": len(trials.failures), "break": places.get(point)}
        for point, trials in sorted(chosen.items(), key=lambda pair: (len(pair[0]), pair[0]))
    ]
    names = list(dict.fromkeys([*names, *(name for point in chosen for name, _ in point)]))
    table = pd.DataFrame(rows, columns=[SHIFT_COLUMNS[0], *names, *SHIFT_COLUMNS[1:]])
    return table.astype(dict.fromkeys(names, float) | {"break": "Int64"})


def write_samples(session: Session, setup: StressSetup, breaks: Sequence[Break]) -> dict[str, Any]:
    """Write instances.parquet, of samples that no solver has seen. Returns the summary's keys about it.

    A break gets as many as it took to confirm, so that they show it again.
    """
    problem, least, labels, instances = setup.problem, setup.config.stress.samples, [], list[Arguments]()
    wanted = [((), None, least)] + [
        (own.point, place, own.trials.request.size) for place, own in enumerate(breaks)
    ]
    for point, place, confirming in wanted:
        drawn = filter(
            None, (setup.sample(point, "samples", row)[0] for row in range(4 * max(least, confirming)))
        )
        own = list(itertools.islice(drawn, least))
        room = _MOST_NUMBERS // sum(map(np.size, own[0])) if own else 0
        own += itertools.islice(drawn, min(max(confirming - least, 0), room))
        stem = "home" if place is None else f"break{place}"
        labels += [(f"{stem}_{row}", label_of(point), place) for row in range(len(own))]
        instances += own
    names = problem.call("features_to_show", instances) or problem.features
    values = feature_values(problem, list(map(Feature, names)), instances, np.ones(len(instances), int))
    types = (pa.string(), pa.string(), pa.int64())
    columns = {
        name: pa.array([row[place] for row in labels], types[place])
        for place, name in enumerate(SAMPLE_COLUMNS)
    }
    features = {name: own for name, own in zip(names, values.T, strict=True) if name not in columns}
    session.write_table("instances", pa.table(columns | features | instance_columns(problem, instances)))
    return {"instances": len(instances), "features": list(features), "added_features": []}


def failures_table(
    setup: StressSetup, solvers: Sequence[Solver], failures: Sequence[FailedSample], breaks: Sequence[Break]
) -> pa.Table:
    """failures.parquet. Those at a break come first, and of those each point's first."""
    broken, ranked = {found.point for found in breaks}, []
    for point, own in itertools.groupby(failures, lambda failed: failed.point):
        ranked += [((point not in broken, place), failed) for place, failed in enumerate(own)]
    calls, instances, labels, numbers = [], [], [], 0
    for _, failed in sorted(ranked, key=lambda pair: pair[0])[:MOST_FAILURES]:
        instance, seed = setup.sample(failed.point, failed.stream, failed.row)
        assert instance is not None
        calls.append((failed.solver, *failed.failure[:2], seed))
        instances.append(instance)
        labels.append(label_of(failed.point))
        if (numbers := numbers + sum(map(np.size, instance))) > _MOST_NUMBERS:
            break
    columns = instance_columns(setup.problem, instances)
    return failure_table(solvers, calls, columns, shifts=pa.array(labels, pa.string()))
