"""The tables of a comparison's folder."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from knapscape.analysis.contest import Contest
from knapscape.analysis.near_copies import joined
from knapscape.analysis.relatives import group_labels
from knapscape.analysis.standings import Standings
from knapscape.arrays import Floats
from knapscape.commands.common.failures import failure_table
from knapscape.commands.compare.calls import Calls
from knapscape.commands.compare.given import Given, instance_columns
from knapscape.commands.compare.tasks import in_order
from knapscape.commands.compare.yardsticks import gaps_of
from knapscape.files import replacing
from knapscape.io.stored import identity
from knapscape.reporting.failures import MOST_FAILURES
from knapscape.solvers.tolerance import Tolerance

COLUMNS = (
    "name",
    "set",
    "target",
    "repeat",
    "group",
    "identity",
    "best_known",
    "optimum",
    "bound",
    "yardstick",
    "yardstick_kind",
)
"""Those of instances.parquet, besides the features, the scores and the instances."""

_ROWS_A_GROUP = 500_000
_FAILED_NUMBERS = 10**7  # of the instances in failures.parquet


def groups_of(given: Given, columns: Mapping[str, pa.Array], are_shuffled: bool) -> list[str]:
    """As `group_labels`. Exact copies share a group too, in any order if the items `are_shuffled`."""
    labels = group_labels(pa.table(given.labels() | dict(columns)))
    identities = given.identities
    if are_shuffled and sum(map(np.ndim, given.instances[0])) == 1:  # one list, and perhaps single numbers
        ordered = (tuple(np.sort(value, None) for value in values) for values in given.instances)
        identities = np.array(list(map(identity, ordered)), np.uint64)
    firsts = [np.unique(keys, return_index=True, return_inverse=True) for keys in (labels, identities)]
    by_label, by_identity = (rows[inverse] for _, rows, inverse in firsts)
    groups = joined(by_label, np.arange(len(labels)), by_identity)
    is_single = np.bincount(groups)[groups] == 1
    return [
        labels[first] if single else labels[first].replace("instance", "group")
        for first, single in zip(groups.tolist(), is_single.tolist(), strict=True)
    ]


def write_results(
    folder: Path, all_calls: Sequence[Calls], given: Given, yardsticks: Floats, tolerance: Tolerance
) -> None:
    """results.parquet, with a row for each call, solver by solver."""
    labels = given.labels()

    def parts() -> Iterator[pa.Table]:
        for calls in all_calls:
            kinds, causes = (
                pa.array([cause and cause[part] for cause in calls.causes], pa.string()) for part in (0, 1)
            )
            for start in range(0, len(calls.scores), _ROWS_A_GROUP):
                own = np.arange(start, min(start + _ROWS_A_GROUP, len(calls.scores)))
                rows, orders = own // calls.runs, calls.orders(own)
                yield pa.table(
                    {
                        "name": labels["name"].take(rows),
                        "set": labels["set"].take(rows),
                        "solver": pa.repeat(calls.solver.name, len(own)),
                        "run": own % calls.runs,
                        "score": pa.array(calls.scores[own], from_pandas=True),
                        "seconds": calls.seconds[own],
                        "failure": kinds.take(calls.failures[own]),
                        "yardstick": pa.array(yardsticks[rows], from_pandas=True),
                        "gap": pa.array(
                            gaps_of(calls.scores[own], yardsticks[rows], given, tolerance), from_pandas=True
                        ),
                        "order": pa.nulls(len(own), pa.int64()) if orders is None else orders,
                        "seed": calls.seeds(own),
                        "message": causes.take(calls.failures[own]),
                    }
                )

    tables = parts()
    first = next(tables)
    with (
        replacing(folder / "results.parquet") as temporary,
        pq.ParquetWriter(temporary, first.schema) as writer,
    ):
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def failures_table(all_calls: Sequence[Calls], given: Given, root: int) -> pa.Table:
    """failures.parquet: the first failed calls of each solver, with the instances as it got them."""
    failing = [calls for calls in all_calls if calls.failures.any()]
    rows, names, instances, numbers = [], [], [], 0
    for solver, calls in enumerate(failing):
        causes, own = (
            list(calls.causes),
            np.flatnonzero(calls.failures)[: max(1, MOST_FAILURES // len(failing))],
        )
        orders = calls.orders(own)
        for place, (call, seed) in enumerate(zip(own.tolist(), calls.seeds(own).tolist(), strict=True)):
            row = call // calls.runs
            if place and numbers > _FAILED_NUMBERS:
                break
            instance, failure, numbers = (
                given.instances[row],
                causes[calls.failures[call]],
                numbers + given.sizes[row],
            )
            if orders is not None:
                instance = in_order(
                    given.problem, instance, root, int(given.identities[row]), int(orders[place])
                )
            assert failure is not None
            rows.append((solver, failure.kind, failure.cause, seed))
            names.append(given.names[row])
            instances.append(instance)
    columns, solvers = instance_columns(given.problem, instances), [calls.solver for calls in failing]
    # Every call keeps its seed, since a solver that was too slow to examine may draw from it too.
    seeds = pa.array([row[3] for row in rows], pa.int64())
    return failure_table(solvers, rows, columns, seed=seeds, name=pa.array(names, pa.string()))


def standings_table(standings: Standings, all_calls: Sequence[Calls], given: Given) -> pd.DataFrame:
    """standings.parquet: a row for each solver overall, where `set` is null, and then for each set."""
    seconds = np.column_stack([calls.by_instance(calls.seconds).mean(axis=1) for calls in all_calls])
    failures = np.column_stack(
        [np.count_nonzero(calls.by_instance(calls.failures), axis=1) for calls in all_calls]
    )
    sets = {None: np.arange(len(given)), **given.file.table.groupby("set", sort=False).indices}
    records = []
    for name, rows in sets.items():
        rest = zip(
            all_calls,
            seconds[rows].mean(axis=0),
            failures[rows].sum(axis=0),
            standings.figures(rows),
            strict=True,
        )
        for calls, mean_seconds, failed, figures in rest:
            labels = {"set": name, "solver": calls.solver.name, "instances": len(rows)}
            records.append(labels | figures | {"mean_seconds": mean_seconds, "failures": failed})
    return pd.DataFrame(records)


def pairs_table(contest: Contest) -> pd.DataFrame:
    """pairs.parquet: a row for each test."""
    columns = [
        "first",
        "second",
        "difference",
        "low",
        "high",
        "wins",
        "losses",
        "effect",
        "p_value",
        "corrected",
        "ahead",
    ]
    rows = [
        (
            *duel[:2],
            duel.difference.value,
            duel.difference.low,
            duel.difference.high,
            duel.wins,
            duel.losses,
            duel.effect,
            duel.p_value,
            duel.corrected,
            duel.ahead,
        )
        for duel in contest.duels
    ]
    return pd.DataFrame(rows, columns=columns).astype(
        {"first": "string", "second": "string", "ahead": "string"}
    )
